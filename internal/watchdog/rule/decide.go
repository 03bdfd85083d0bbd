package rule

import (
	"fmt"

	"swarph/internal/message/span"
)

// classifyLive judges a cell that has a live session. The verdict is provisional while
// evidence that could change it has yet to be read.
func (j *judge) classifyLive() Verdict {
	v := j.byStatus()
	if need := j.missingEvidence(v); need != NeedNothing {
		return v.need(need)
	}
	return v
}

// byStatus, busy and atRest are the state table of docs/watchdog.md. In each, the first
// row that fits gives the verdict.
func (j *judge) byStatus() Verdict {
	status := j.Session.Status
	switch {
	case status == StatusWaiting:
		return j.atDialog()
	case status == "" && j.since(j.Session.Started) < slowStart:
		return verdict(Working, "it is starting")
	case status != StatusBusy && !status.AtRest():
		const unfamiliar = "the session file's status is %q; client 2.1.139 or later writes one that swarph knows"
		return verdict(Unknown, fmt.Sprintf(unfamiliar, status))
	case j.Session.StatusSince.IsZero():
		return verdict(Unknown,
			"the session file is dated in the future or not at all, so its silence cannot be measured")
	case status == StatusBusy:
		return j.busy()
	}
	return j.atRest("the turn is over")
}

// busy is the rows for a session that says it is in a turn.
func (j *judge) busy() Verdict {
	switch {
	case j.longCall().isOpen():
		return j.inTool(j.longCall())
	case j.waitsToRetry():
		return j.retrying()
	case j.waitsForHook():
		return j.inHook()
	case j.isLeadThatFailed():
		return j.atRest("the turn has failed, and only its teammates keep it busy")
	case j.since(j.life.At) <= j.Threshold:
		return verdict(Working, "busy; "+j.lastSign())
	case j.unreadTrace() != "":
		return verdict(Unknown, j.unreadTrace(), j.lastSign())
	case j.keptBusyByOthers():
		return j.atRest("the turn is over, and only its teammates keep it busy")
	case len(j.Work.Subagents) > 0:
		return j.stuckSubagent(j.Work.Subagents[0])
	case j.mayBeRespondingUnseen():
		return verdict(Unknown,
			"its pane has no room for the token count, so a long response looks like a hang; widen it", j.lastSign())
	}
	return j.stalled("busy, with no tool call open, and silent for over " + span.Format(j.Threshold))
}

// atRest is the rows for a session whose own turn is over.
func (j *judge) atRest(why string) Verdict {
	switch {
	case j.frozen():
		return j.stalled("frozen: it says it is idle, but does not echo")
	case j.failure.passes():
		return j.throttled()
	case j.failure.Error != "":
		return j.needsPerson()
	}
	return j.idle(why)
}

// quiet reports that the session's files have shown no life for a threshold.
func (j *judge) quiet() bool { return j.since(j.activity.At) > j.Threshold }

// longCall returns the call that has held the session up for too long, if there is one.
// The session's own call counts even while its subagents are at work.
func (j *judge) longCall() ToolCall {
	own, oldest := j.Turn.Open, j.openCall()
	switch {
	case j.overLimit(own), own.isMCP() && j.since(own.At) > j.Threshold:
		return own
	case j.quiet(), j.overLimit(oldest):
		return oldest
	}
	return ToolCall{}
}

func (j *judge) waitsToRetry() bool { return j.Pane.Retry > 0 && j.screen.RetryEnds.After(j.now) }

func (j *judge) waitsForHook() bool { return j.Pane.Hook != "" && j.quiet() }

// mayBeRespondingUnseen reports that the screen would not show thinking or a long Write.
// One response has a limit on its length, so this is no excuse for long.
func (j *judge) mayBeRespondingUnseen() bool {
	const mostThresholds = 4
	return j.Pane.TokensCrowdedOut && j.since(j.life.At) <= mostThresholds*j.Threshold
}

// unreadTrace says why a place where work would show could not be read, or returns "".
func (j *judge) unreadTrace() string {
	switch {
	case j.Turn.Fault != "":
		return j.Turn.Fault
	case j.Turn.Moved.IsZero() && !j.raw.Turn.Moved.IsZero():
		return "its transcript is dated in the future, so its silence cannot be measured"
	}
	return j.Work.Fault
}

// keptBusyByOthers reports a session whose own turn has ended, though it says busy: it
// has teammates, or it has failed and left subagents behind.
func (j *judge) keptBusyByOthers() bool {
	if len(j.Work.Subagents) > 0 {
		return j.failedWhileBusy()
	}
	return j.Turn.Over && j.Work.Teammates > 0
}

// failedWhileBusy reports that the turn ended in an error, and the status has not changed since.
func (j *judge) failedWhileBusy() bool { return j.Turn.Failure.At.After(j.Session.StatusSince) }

// isLeadThatFailed reports a session whose turn ended in an error, and that has only teammates at work.
func (j *judge) isLeadThatFailed() bool {
	return j.failedWhileBusy() && j.Work.Teammates > 0 && len(j.Work.Subagents) == 0
}

// frozen reports that the last line that swarph typed never showed.
func (j *judge) frozen() bool { return j.nudge.Stage == Unechoed && j.unanswered() }
