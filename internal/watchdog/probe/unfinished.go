package probe

import (
	"time"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/watchdog/rule"
)

// maxTasks bounds how many background tasks a prompt names.
const maxTasks = 20

// traces are what a client has left that shows what it was in the middle of.
type traces struct {
	turn rule.Turn
	// status is that of its session file, or "" if it has left none.
	status     rule.Status
	transcript string
	// born is when the client started.
	born time.Time
	// lastEnd is the journal's line for the last turn that it ended.
	lastEnd hooks.Entry
}

// readUnfinished returns the work that ends, or has ended, with a client.
func readUnfinished(t traces) (u rule.Unfinished) {
	u.Turn = !t.turn.Over && t.turn.Moved.After(t.born)
	if t.status != "" {
		u.Turn = !t.status.AtRest()
	}
	if u.Turn {
		u.Tool = t.turn.Open.Name
	}
	left, _ := claude.ReadUnfinished(t.transcript, t.born) // What cannot be read cannot be told.
	for _, task := range left.Tasks[max(len(left.Tasks)-maxTasks, 0):] {
		u.Tasks = append(u.Tasks, rule.Excerpt(task, 80))
	}
	if u.Tasks == nil && t.status == rule.StatusShell {
		u.Tasks = []string{"a background command"}
	}
	scheduled := t.lastEnd.ScheduledWakeUps
	u.WakeUp = !left.WakeUp.IsZero() || scheduled != nil && *scheduled > 0
	return u
}
