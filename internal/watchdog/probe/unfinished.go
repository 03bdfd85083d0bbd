package probe

import (
	"time"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/watchdog/rule"
)

// maxTasks bounds how many background tasks a prompt names.
const maxTasks = 20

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
	// lastEnd is the journal's line for the last turn that it ended.
	lastEnd hooks.Entry
}

// readUnfinished returns the work that ends, or has ended, with a client.
func readUnfinished(t remains) (u rule.Unfinished) {
	u.Turn = !t.turn.Over && t.turn.Moved.After(t.born)
	if t.status != "" {
		// A dialog can be open between turns too.
		betweenTurns := t.status == rule.StatusWaiting && t.turn.Over && t.turn.Failure.Error == ""
		u.Turn = !t.status.AtRest() && !betweenTurns
	}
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

// LeftBy reads what a client left that died and was replaced between two looks. The
// conversation is "" if it had had no turn.
func LeftBy(dead rule.Client) (conversation string, left rule.Unfinished) {
	t := remains{conversation: dead.Conversation, born: dead.Process.Started}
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
