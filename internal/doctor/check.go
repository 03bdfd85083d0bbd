package doctor

import "fmt"

// Status is a check's outcome.
type Status string

// The outcomes. CouldNotCheck says nothing either way.
const (
	OK            Status = "ok"
	Warning       Status = "warning"
	Broken        Status = "broken"
	CouldNotCheck Status = "could-not-check"
)

// Check is one finding. One that is not OK has a Fix, Advice or both.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Fix is a shell line that mends the fault when it is pasted.
	Fix string `json:"fix,omitempty"`
	// Advice is what a person has to do or to decide.
	Advice string `json:"advice,omitempty"`
}

func found(status Status, format string, args ...any) Check {
	return Check{Status: status, Detail: fmt.Sprintf(format, args...)}
}

func fine(format string, args ...any) Check      { return found(OK, format, args...) }
func warning(format string, args ...any) Check   { return found(Warning, format, args...) }
func broken(format string, args ...any) Check    { return found(Broken, format, args...) }
func unchecked(format string, args ...any) Check { return found(CouldNotCheck, format, args...) }

func (c Check) withFix(line string) Check {
	c.Fix = line
	return c
}

func (c Check) withAdvice(text string) Check {
	c.Advice = text
	return c
}

// orElse returns the findings, or the one check that says there are none.
func orElse(findings []Check, none Check) []Check {
	if len(findings) == 0 {
		return []Check{none}
	}
	return findings
}
