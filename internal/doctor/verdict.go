package doctor

import (
	"fmt"
	"strings"
)

// Diagnosis is all that an examination found.
type Diagnosis struct {
	// Verdict sums the checks up in one line.
	Verdict string `json:"verdict"`
	// Sound is set when no check is Broken.
	Sound  bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

func (e *examination) diagnose(checks []Check) Diagnosis {
	counts := map[Status]int{}
	for _, check := range checks {
		counts[check.Status]++
	}
	sentences := []string{e.headline(counts[Broken])}
	if n := counts[Warning]; n > 0 {
		sentences = append(sentences, count(n, "warning")+".")
	}
	if n := counts[CouldNotCheck]; n > 0 {
		sentences = append(sentences, count(n, "check")+" could not be made.")
	}
	return Diagnosis{Verdict: strings.Join(sentences, " "), Sound: counts[Broken] == 0, Checks: checks}
}

func (e *examination) headline(faults int) string {
	recoverable := len(e.toRespawn())
	switch {
	case faults > 0 && len(e.registered) == 0:
		return "Broken: " + count(faults, "fault") + " to mend."
	case faults > 0:
		return "Not protected: " + count(faults, "fault") + " to mend."
	case len(e.registered) == 0:
		return "The hook works. No cell is registered, so the watchdog protects no session."
	case recoverable == 0:
		return "The hook works. No registered cell is meant to be recovered."
	case recoverable < len(e.registered):
		const text = "Protected: %d of %d cells would be recovered tonight, and the others are not meant to be."
		return fmt.Sprintf(text, recoverable, len(e.registered))
	}
	return "Protected: " + count(recoverable, "cell") + " would be recovered tonight."
}

// count writes "1 cell" or "2 cells".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
