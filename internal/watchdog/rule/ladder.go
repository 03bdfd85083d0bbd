package rule

import (
	"strings"

	"swarph/internal/message/span"
)

// NudgeText starts with no character that switches the prompt's mode, and names no
// command, should a shell ever come to hold it.
const NudgeText = "[swarph] Watchdog check: carry on, and take any waiting work."

// stalled is the ladder: ping; a cycle later, interrupt; a cycle later, respawn.
func (j *judge) stalled(why string) Verdict {
	v := verdict(Stalled, why, j.lastSign())
	waited := ", and a whole cycle of " + span.Format(j.Cycle) + " has passed"
	switch {
	case !j.unanswered():
		return v.say(Ping, NudgeText)
	case !j.escape.At.IsZero() && j.since(j.escape.At) < j.Cycle:
		return v.Because(j.lastEscape())
	case !j.escape.At.IsZero():
		return v.Because(j.lastEscape() + waited).Do(Respawn)
	case j.since(j.nudge.At) < j.Cycle, j.onlyAnsweredPing() && j.since(j.Turn.Moved) < j.Cycle:
		return v.Because(j.lastNudge())
	case !j.NoInterrupt && j.Turn.Open.Name == "" && j.Pane.Queues(j.nudge.Text):
		return v.Because(j.lastNudge() + waited).Because("that line is still queued").Do(Interrupt)
	}
	return v.Because(j.lastNudge() + waited).Do(Respawn)
}

// stuckSubagent names it in the ping, so that the parent can deal with it.
func (j *judge) stuckSubagent(agent Subagent) Verdict {
	what := "subagent " + Excerpt(agent.ID, 24) + " (" + Excerpt(agent.Description, 40) + ") has been silent for " + span.Format(j.since(agent.Moved))
	v := j.stalled("its " + what)
	if v.Action == Ping {
		return v.say(Ping, "[swarph] Watchdog check: "+what+". Stop it, and carry on.").about(agent.ID)
	}
	return v
}

func (j *judge) idle(why string) Verdict {
	v := verdict(Idle, why+"; "+j.lastSign())
	switch {
	case j.since(j.life.At) <= j.Threshold, j.Record.Held, j.OnlyGuests:
	case j.unanswered():
		return j.awaitingWake(v)
	case j.Pending == PendingUnread:
		return v.need(NeedPending)
	case j.Pending == WorkPending:
		return v.Because("work is waiting").say(Wake, NudgeText)
	case j.Pending == NothingPending:
		return v.Because("no work is waiting")
	case j.Pending == PendingUnknown:
		v.Unsure = true
	}
	return v
}

// awaitingWake never leads to a respawn, so it must not end in silence.
func (j *judge) awaitingWake(v Verdict) Verdict {
	if j.since(j.nudge.At) >= j.Cycle {
		v = v.Notify(NoticeUnreachable)
	}
	return v.Because(j.lastNudge())
}

// unanswered reports whether this silence has had its wake or ping. Text that turned
// up late, that a person may have cleared, or that its Enter never sent, was not one.
func (j *judge) unanswered() bool {
	switch n := j.nudge; {
	case !n.At.After(j.life.At):
		return false
	case n.Stage == Unechoed:
		return j.Pane.Fault != "" || len(j.Pane.Typed) == n.Leftover && !j.Pane.LastVisit.After(n.At)
	default:
		return j.since(n.At) < j.Cycle || !strings.Contains(j.Pane.Typed, Squeeze(n.Text))
	}
}

// overLimit is never true of a person's own "!" command, which has no id, nor of a
// subagent's call while the Escape would hit its parent's own work.
func (j *judge) overLimit(call ToolCall) bool {
	reachable := call == j.Turn.Open || call == j.Work.Open || j.Turn.Over || j.Turn.Open.delegates()
	return reachable && j.ToolLimit > 0 && !j.NoInterrupt && call.ID != "" && !call.delegates() && !call.At.IsZero() && j.since(call.At) > j.ToolLimit
}

func (j *judge) inTool(call ToolCall) Verdict {
	v := verdict(InTool, "a "+call.Name+" call made "+j.ago(call.At)+" has no result yet").about(call.ID)
	switch ran := j.since(call.At); {
	case j.overLimit(call):
		return j.interruptCall(v.Because("that is over the limit of "+span.Format(j.ToolLimit)), call)
	case call.At.IsZero():
	case ran > j.ToolCeiling:
		return v.Because("that is over the ceiling of " + span.Format(j.ToolCeiling)).Notify(NoticeLongTool)
	case ran > j.Threshold && call.isMCP():
		return v.Because("its MCP server may have hung").Notify(NoticeLongTool)
	}
	return v
}

// interruptCall queues a line that says why, and then sends the Escape that delivers it.
func (j *judge) interruptCall(v Verdict, call ToolCall) Verdict {
	told, escaped := last(j.Record.tried(Tell)), last(j.Record.tried(Interrupt))
	switch {
	case told.About != call.ID:
		return v.say(Interrupt, "[swarph] A "+Excerpt(call.Name, 60)+" call has run for over the limit of "+span.Format(j.ToolLimit)+". End it, and go on another way.")
	case escaped.About != call.ID && !j.Pane.Read:
		return v.need(NeedPane)
	case escaped.About != call.ID && j.Pane.Queues(told.Text):
		return v.Do(Interrupt)
	}
	return v.Because("the session was told " + j.ago(told.At) + ", but the call goes on").Notify(NoticeLongTool)
}
