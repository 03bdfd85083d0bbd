package fleet

import (
	"time"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
)

// Step is something to do about a lane.
type Step int

// The steps.
const (
	ReplaceIt Step = iota
	TellItCleared
	RemindIt
	MendItsLine
	LookAtItsSession
	PingIt
	AwaitItsAnswer
	MendWhatIsUnread
)

// nextSteps is what to do about a lane that has been classed. It reads nothing.
func (l *Lane) nextSteps(config rundir.Config, now time.Time) (steps []Step) {
	switch c := l.Class; {
	case c == Hung:
		return []Step{ReplaceIt}
	case c == Moving && l.Reminded.IsZero():
		return []Step{RemindIt}
	case c == Unblocked && l.Told.IsZero():
		return []Step{TellItCleared}
	case c == Unblocked && now.Sub(l.Told) >= config.Cycle && !l.inLongCall(now):
		// It has had its time to act on the news, so a silence is now like any other.
	case c == Malformed:
		steps = []Step{MendItsLine}
	case c == NoHeartbeat:
		steps = []Step{LookAtItsSession}
	case c != HungCandidate && c != WaitingStale:
		return nil
	}
	switch {
	case !l.Stale || l.moved() || l.State == heartbeat.Standby || l.State == heartbeat.Blocked:
		return steps
	case l.Ping.Time.IsZero():
		return append(steps, PingIt)
	case now.Before(l.AnswerDue(config)):
		return append(steps, AwaitItsAnswer)
	}
	return append(steps, MendWhatIsUnread)
}
