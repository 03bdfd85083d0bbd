package watchdog

import "swarph/internal/watchdog/rule"

// Outcome sums a result up. The numbers are the watchdog's exit codes.
type Outcome int

// The outcomes, from the mildest.
const (
	NothingToDo Outcome = 0
	Woke        Outcome = 1
	Respawned   Outcome = 2
	Unsure      Outcome = 3
	CouldNotAct Outcome = 4
	BreakerOpen Outcome = 6
)

// Outcome sums the result up.
func (r Result) Outcome() Outcome {
	switch {
	case r.Held && r.Err == nil:
		return NothingToDo
	case r.BreakerOpen || r.Action == rule.OpenBreaker:
		return BreakerOpen
	case r.Err != nil:
		return CouldNotAct
	case r.Unsure:
		return Unsure
	case r.Action == rule.Respawn || r.Notice == rule.NoticeWithheld:
		return Respawned
	case r.Action != "":
		return Woke
	}
	return NothingToDo
}

// Worst sums a pass up.
func Worst(results []Result) (worst Outcome) {
	for _, r := range results {
		worst = max(worst, r.Outcome())
	}
	return worst
}
