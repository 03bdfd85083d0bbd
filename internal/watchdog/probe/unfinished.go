package probe

import (
	"time"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/watchdog/rule"
)

// maxTasks bounds how many background tasks a prompt names.
const maxTasks = 20

// ownDialog is what a session waits for while a person has a menu open, such as /model's.
// In a turn, such a menu leaves the session busy.
const ownDialog = "dialog open"

// remains are what a client has left that shows what it was in the middle of.
type remains struct {
	turn rule.Turn
	// status and waitingFor are those of its session file, or "" if it has left none.
	status       rule.Status
	waitingFor   string
	conversation rule.Conversation
	transcript   string
	// born is when the client started.
	born time.Time
	// seenIdle is when the last pass saw it idle, if it did.
	seenIdle time.Time
	// lastEnd is the journal's line for the last turn that it ended.
	lastEnd hooks.Entry
}

// readUnfinished returns the work that ends, or has ended, with a client.
func readUnfinished(t remains) (u rule.Unfinished) {
	u.Turn = t.wasInTurn()
	if u.Turn {
		u.Tool = t.turn.Open.Name
	}
	delegates := rule.ToolCall{Name: u.Tool}.Delegates() // The dialog is then the subagent's.
	if t.status == rule.StatusWaiting && rule.AsksPermission(t.waitingFor) && !delegates {
		u.Fate = rule.CallNeverRan
	}
	if queued := claude.Undelivered(t.conversation.ConfigDir, t.conversation.ID); u.Turn && len(queued) > 0 {
		u.Queued = len(queued)
		u.Transcript = t.transcript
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
	if dir := t.conversation.Dir; dir != "" && !claude.ResumesIn(t.transcript, dir) {
		u.Dir = dir
	}
	return u
}

// wasInTurn trusts the transcript last, since an Escape before any response leaves no mark in it.
func (t remains) wasInTurn() bool {
	switch {
	case t.status == "":
		return !t.turn.Over && t.turn.Moved.After(t.born) && t.turn.Moved.After(t.seenIdle)
	case t.status != rule.StatusWaiting:
		return !t.status.AtRest()
	case t.turn.Failure.Error != "":
		return true // It was at the usage limit's menu.
	case t.waitingFor == ownDialog && t.turn.Open.Name == "":
		return false
	}
	return !t.turn.Over
}

// seenIdle is when the last pass saw the cell idle, or the zero time.
func seenIdle(record rule.Record, now time.Time) time.Time {
	passEnded, looked := record.Watch.Checked, record.Clock.Wall
	if record.Watch.State != rule.Idle.String() || rule.InFuture(passEnded, now) {
		return time.Time{}
	}
	// The pass may have woken the cell after its look. A later look is some other command's.
	if looked.Before(passEnded) {
		return looked
	}
	return passEnded
}

// LeftBy reads what a client left that died and was replaced between two looks. The
// conversation is "" if it had had no turn.
func (o *Cell) LeftBy(dead rule.Client) (conversation string, left rule.Unfinished) {
	t := remains{conversation: dead.Conversation, born: dead.Process.Started, seenIdle: o.seenIdle}
	began := claude.Session{ConfigDir: dead.Conversation.ConfigDir, ID: dead.Conversation.ID, Cwd: dead.Launch.Dir}
	t.turn, t.transcript = readSessionTurn(began, t.born)
	if t.turn.Fault != "" {
		return "", left
	}
	session := claude.ReadSession(dead.Conversation.ConfigDir, dead.Process.PID)
	if session.Err == nil && session.Started.Equal(dead.Process.Started) {
		t.status = rule.Status(session.Status)
		t.waitingFor = session.WaitingFor
	}
	return dead.Conversation.ID, readUnfinished(t)
}
