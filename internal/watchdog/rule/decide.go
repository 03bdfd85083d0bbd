package rule

import (
	"strconv"
	"time"

	"swarph/internal/message/span"
)

// classifyLive is the state table for a cell with a live session: the first row that fits.
func (j *judge) classifyLive() Verdict {
	status := j.Session.Status
	switch {
	case status == StatusWaiting:
		return j.atDialog()
	case status == "" && j.since(j.Session.Started) < startTime:
		return verdict(Working, "it is starting")
	case !status.AtRest() && status != StatusBusy:
		return verdict(Unknown, "the session file's status is "+strconv.Quote(string(status))+"; client 2.1.139 or later writes one that swarph knows")
	case j.Session.StatusSince.IsZero():
		return verdict(Unknown, "the session file is dated in the future or not at all, so its silence cannot be measured")
	case j.nudge.At.After(j.life.At) && !j.Pane.Read:
		return verdict(Unknown).need(NeedPane)
	case status == StatusBusy:
		return j.busy()
	}
	return j.atRest("the turn is over")
}

// atRest is the rows for a session whose own turn is over.
func (j *judge) atRest(why string) Verdict {
	switch {
	case j.nudge.Stage == Unechoed && j.unanswered():
		return j.stalled("frozen: it says it is idle, but does not echo")
	case j.failure.passes():
		return j.throttled()
	case j.failure.Error != "":
		return j.needsPerson()
	}
	return j.idle(why)
}

// busy is the rows for a session that says it is in a turn.
func (j *judge) busy() Verdict {
	// The screen is watched from well before the threshold, to have something to compare.
	quiet, watchAfter := j.since(j.life.At), min(j.Threshold/2, time.Minute)
	own, onScreen := j.Turn.Open, j.lifeOnScreen()
	switch {
	case own.Name != "" && (j.overLimit(own) || own.isMCP() && j.since(own.At) > j.Threshold):
		return j.inTool(own)
	case !j.Work.Read && (quiet > j.Threshold || j.answeredAboutSubagent() || j.ToolLimit > 0 && quiet > j.ToolLimit):
		return verdict(Unknown).need(NeedWork)
	case j.openCall().Name != "" && (quiet > j.Threshold || j.overLimit(j.openCall())):
		return j.inTool(j.openCall())
	case quiet > watchAfter && j.openCall().Name == "" && !j.Pane.Read && !j.OnlyGuests:
		return verdict(Unknown).need(NeedPane)
	case j.Pane.Retry > 0 && j.screen.RetryEnds.After(j.now):
		return j.retrying()
	case quiet <= j.Threshold:
		return verdict(Working, "busy; "+j.lastSign())
	case j.since(onScreen.At) <= j.Threshold:
		j.life = onScreen
		return verdict(Working, "busy; "+j.lastSign())
	case j.Turn.Fault != "":
		return verdict(Unknown, j.Turn.Fault, j.lastSign())
	case j.Turn.Moved.IsZero() && !j.raw.Turn.Moved.IsZero():
		return verdict(Unknown, "its transcript is dated in the future, so its silence cannot be measured")
	case j.Work.Fault != "":
		return verdict(Unknown, j.Work.Fault, j.lastSign())
	case j.Turn.Over && j.Work.Teammates > 0 && len(j.Work.Subagents) == 0, j.Turn.Failure.At.After(j.Session.StatusSince) && len(j.Work.Subagents) > 0:
		return j.atRest("the turn is over, and only its teammates keep it busy")
	case j.Pane.Output != "" && !j.Pane.Watched && j.since(j.screen.Since) < MotionTime && !j.onlyAnsweredPing():
		return verdict(Unknown).need(NeedMotion)
	}
	j.life = newest(j.life, onScreen)
	if len(j.Work.Subagents) > 0 {
		return j.stuckSubagent(j.Work.Subagents[0])
	}
	return j.stalled("busy, with no tool call open, and silent for over " + span.Format(j.Threshold))
}

// startTime is how long a new client's session file may have no status.
const startTime = 30 * time.Second

// MotionTime is how long output must stand still, at the least, to count as still.
const MotionTime = 3 * time.Second
