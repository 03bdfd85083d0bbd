package fleet

import (
	"time"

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
func (l *Lane) nextSteps(config rundir.Config, now time.Time) []Step {
	switch l.Class {
	case Hung:
		return []Step{ReplaceIt}
	case Moving:
		if l.Reminded.IsZero() {
			return []Step{RemindIt}
		}
	case Unblocked:
		if l.Told.IsZero() {
			return []Step{TellItCleared}
		}
		// Once it has had a cycle to act on the news, its silence is like any other.
		if now.Sub(l.Told) >= config.Cycle && !l.inLongCall(now) {
			return l.stepsForSilence(config, now)
		}
	case Malformed:
		return append([]Step{MendItsLine}, l.stepsForSilence(config, now)...)
	case NoHeartbeat:
		return append([]Step{LookAtItsSession}, l.stepsForSilence(config, now)...)
	case HungCandidate, WaitingStale:
		return l.stepsForSilence(config, now)
	}
	return nil
}

// stepsForSilence is the next step towards HUNG, if the lane is silent and should not be.
func (l *Lane) stepsForSilence(config rundir.Config, now time.Time) []Step {
	switch {
	case !l.Stale || l.moved() || l.mayStaySilent():
		return nil
	case l.Ping.Time.IsZero():
		return []Step{PingIt}
	case now.Before(l.AnswerDue(config)):
		return []Step{AwaitItsAnswer}
	}
	return []Step{MendWhatIsUnread}
}
