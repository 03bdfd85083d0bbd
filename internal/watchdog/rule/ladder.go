package rule

import (
	"fmt"
	"strings"

	"swarph/internal/message/span"
)

// NudgeText is what a wake or a ping types. It starts with no character that switches the
// prompt's mode, and names no command, should a shell ever come to hold it.
const NudgeText = "[swarph] Watchdog check: carry on, and take any waiting work."

// stalled is the ladder: ping; a cycle later, interrupt; a cycle later, respawn.
func (j *judge) stalled(why string) Verdict {
	v := verdict(Stalled, why, j.lastSign())
	waited := ", and a whole cycle of " + span.Format(j.Cycle) + " has passed"
	interrupted := !j.escape.At.IsZero()
	switch {
	case !j.unanswered():
		return v.say(Ping, NudgeText)
	case interrupted && j.since(j.escape.At) < j.Cycle:
		return v.Because(j.lastEscape())
	case interrupted:
		return v.Because(j.lastEscape() + waited).Do(Respawn)
	case j.pingHasTimeLeft():
		return v.Because(j.lastNudge())
	case j.mayInterrupt():
		return v.Because(j.lastNudge() + waited).Because("that line is still queued").Do(Interrupt)
	}
	return v.Because(j.lastNudge() + waited).Do(Respawn)
}

// pingHasTimeLeft counts the cycle from the parent's reply, if the ping named a subagent.
func (j *judge) pingHasTimeLeft() bool {
	return j.since(j.nudge.At) < j.Cycle || j.onlyAnsweredPing() && j.since(j.Turn.Moved) < j.Cycle
}

// mayInterrupt reports that an Escape would deliver the ping, and cut no call short.
func (j *judge) mayInterrupt() bool {
	return !j.NoInterrupt && !j.Turn.Open.isOpen() && j.Pane.Queues(j.nudge.Text)
}

// stuckSubagent names the subagent in the ping, so that the parent can deal with it.
func (j *judge) stuckSubagent(agent Subagent) Verdict {
	what := fmt.Sprintf("subagent %s (%s) has been silent for %s",
		Excerpt(agent.ID, 24), Excerpt(agent.Description, 40), span.Format(j.since(agent.Moved)))
	v := j.stalled("its " + what)
	if v.Action == Ping {
		advice := "Stop it, and carry on."
		if others := len(j.Work.Subagents) - 1; others > 0 {
			advice = fmt.Sprintf("Your %d other subagent(s) are silent too. Stop them all, and carry on.", others)
		}
		return v.say(Ping, "[swarph] Watchdog check: "+what+". "+advice).about(agent.ID)
	}
	return v
}

func (j *judge) idle(why string) Verdict {
	v := verdict(Idle, why+"; "+j.lastSign())
	switch {
	case !j.mayAskForWork():
		return v
	case j.unanswered():
		return j.awaitingWake(v)
	case j.Pending == WorkPending:
		return v.Because("work is waiting").say(Wake, NudgeText)
	case j.Pending == NothingPending:
		return v.Because("no work is waiting")
	}
	v.Unsure = j.Pending == PendingUnknown
	return v
}

// mayAskForWork reports that an idle cell would be woken if work were waiting.
func (j *judge) mayAskForWork() bool {
	return j.since(j.life.At) > j.Threshold && !j.Record.Held && !j.OnlyGuests
}

// awaitingWake gives a notice after a cycle, since an unanswered wake leads to nothing more.
func (j *judge) awaitingWake(v Verdict) Verdict {
	if j.since(j.nudge.At) >= j.Cycle {
		v = v.Notify(NoticeUnreachable)
	}
	return v.Because(j.lastNudge())
}

// unanswered reports that the session has been given a wake or a ping, and has shown no
// life since.
func (j *judge) unanswered() bool {
	nudge := j.nudge
	if !nudge.At.After(j.life.At) {
		return false
	}
	if nudge.Stage == Unechoed {
		// It was not given if its text has turned up since, or a person may have cleared it.
		untouched := len(j.Pane.Typed) == nudge.Leftover && !j.Pane.LastVisit.After(nudge.At)
		return untouched || j.Pane.Fault != ""
	}
	// Nor was it given if its Enter never sent it.
	stillInPrompt := strings.Contains(j.Pane.Typed, Squeeze(nudge.Text))
	return j.since(nudge.At) < j.Cycle || !stillInPrompt
}

// overLimit reports a call that has outlasted --tool-limit, and that swarph may end.
func (j *judge) overLimit(call ToolCall) bool {
	if j.ToolLimit == 0 || j.NoInterrupt || call.At.IsZero() {
		return false
	}
	// A call with no id is a person's own "!" command.
	if call.ID == "" || call.Delegates() {
		return false
	}
	// An Escape for a subagent's call must not hit its parent's own work.
	isParents := call == j.Turn.Open || call == j.Work.Open
	parentOnlyWaits := j.Turn.Over || j.Turn.Open.Delegates()
	return (isParents || parentOnlyWaits) && j.since(call.At) > j.ToolLimit
}

func (j *judge) inTool(call ToolCall) Verdict {
	v := verdict(InTool, fmt.Sprintf("a %s call made %s has no result yet", call.Name, j.ago(call.At))).about(call.ID)
	switch {
	case j.overLimit(call):
		return j.interruptCall(v.Because("that is over the limit of "+span.Format(j.ToolLimit)), call)
	case call.At.IsZero():
		return v
	case j.since(call.At) > j.ToolCeiling:
		return j.overCeiling(v)
	case j.since(call.At) > j.Threshold && call.isMCP():
		return v.Because("its MCP server may have hung").Notify(NoticeLongTool)
	}
	return v
}

// inHook never interrupts. The client ends a hook itself, at the hook's own timeout.
func (j *judge) inHook() Verdict {
	v := verdict(InTool, "its "+j.Pane.Hook+" is still running", j.lastSign())
	if j.since(j.life.At) > j.ToolCeiling {
		return j.overCeiling(v)
	}
	return v
}

func (j *judge) overCeiling(v Verdict) Verdict {
	return v.Because("that is over the ceiling of " + span.Format(j.ToolCeiling)).Notify(NoticeLongTool)
}

// interruptCall queues a line that says why, and then sends the Escape that delivers it.
func (j *judge) interruptCall(v Verdict, call ToolCall) Verdict {
	told := last(j.Record.tried(Tell))
	escaped := last(j.Record.tried(Interrupt))
	switch {
	case told.About != call.ID:
		const line = "[swarph] A %s call has run for over the limit of %s. End it, and go on another way."
		return v.say(Interrupt, fmt.Sprintf(line, Excerpt(call.Name, 60), span.Format(j.ToolLimit)))
	case escaped.About != call.ID && j.Pane.Queues(told.Text):
		return v.Do(Interrupt)
	}
	return v.Because("the session was told " + j.ago(told.At) + ", but the call goes on").Notify(NoticeLongTool)
}
