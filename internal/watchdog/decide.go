package watchdog

import (
	"fmt"
	"strings"
	"time"

	"swarph/internal/claude"
	"swarph/internal/message/span"
)

const (
	firstBackOff = 2 * time.Minute
	breakerLimit = 3
	breakerSpan  = time.Hour
)

// Decide gives a cell's state and what to do about it. It reads and changes nothing.
func Decide(seen Evidence, p Policy, now time.Time) Verdict {
	j := judge{Evidence: seen, Policy: p, now: now}
	j.life = newest(now, seen.Activity, seen.Work.Progress,
		Sign{seen.Session.StatusSince, "the session turned " + string(seen.Session.Status)},
		Sign{seen.Session.Started, "the session started"})
	v := j.restrain(j.classify())
	v.Life, v.Unsure = j.life, v.Unsure || v.State == Unknown
	if seen.Whereabouts != "" && v.Evidence[0] != seen.Whereabouts {
		v.Evidence = append(v.Evidence, seen.Whereabouts)
	}
	return v
}

type judge struct {
	Evidence
	Policy
	now  time.Time
	life Sign
}

// classify is the state table: the first row that fits.
func (j judge) classify() Verdict {
	status := j.Session.Status
	atRest := status == claude.Idle || status == claude.Shell
	switch {
	case len(j.Faults) > 0:
		return verdict(Unknown, j.Faults...)
	case j.Presence == Unseen && !j.life.At.IsZero() && j.now.Sub(j.life.At) <= j.Threshold:
		return verdict(Working, j.lastSign())
	case j.Presence == Unseen:
		return verdict(Unknown, "no session of its own has been seen", j.lastSign())
	case j.Presence == Exited && !j.Memory.Respawning:
		return verdict(Stopped, j.Whereabouts).notify(NoticeStopped)
	case j.Presence == Exited, j.Presence == Gone:
		return verdict(Dead, j.Whereabouts, j.lastSign()).do(Respawn)
	case j.Presence == Starting:
		return verdict(Blocked, j.Whereabouts).notify(NoticeBlocked)

	case status == claude.Waiting:
		return verdict(Blocked, strings.TrimSuffix("a dialog is open: "+j.Session.WaitingFor, ": ")).notify(NoticeBlocked)
	case !atRest && status != claude.Busy:
		return verdict(Unknown, fmt.Sprintf("the session file's status is %q; client 2.1.139 or later writes one that swarph knows", status))
	case inFuture(j.Session.StatusSince, j.now) && j.Memory.SteadySince.IsZero():
		return verdict(Unknown, "the session file is dated in the future, so its silence cannot be measured")
	case atRest && j.Failure.Error != "" && !j.Failure.passes():
		return verdict(Blocked, j.failure()+", which needs a person").notify(NoticeBlocked)

	case atRest && j.neverShowed() && !j.Pane.Read:
		return verdict(Stalled, j.lastNudge()).need(NeedPane)
	case atRest && j.neverShowed() && j.Pane.Typed == "":
		return j.stalled("frozen: it says it is idle, but does not echo")
	case atRest && j.Failure.passes():
		return j.throttled()
	case atRest:
		return j.idle()

	case j.since(j.life.At) <= j.Threshold:
		return verdict(Working, "busy; "+j.lastSign())
	case !j.Work.Read:
		return verdict(Unknown, j.lastSign()).need(NeedWork)
	case j.Work.Open.Name != "":
		return j.inTool()
	case j.Work.Fault != "":
		return verdict(Unknown, j.Work.Fault, j.lastSign())
	default:
		return j.stalled("busy, with no tool call open, and silent for over " + span.Format(j.Threshold))
	}
}

func (j judge) throttled() Verdict {
	backOff := min(firstBackOff<<min(max(j.Failure.InARow-1, 0), 16), j.Threshold)
	v := verdict(Throttled, fmt.Sprintf("%s (%d in a row); the back-off is %s", j.failure(), j.Failure.InARow, span.Format(backOff)))
	switch {
	case j.unanswered():
		return j.awaitingWake(v)
	case j.since(j.Failure.At) >= backOff:
		return v.do(Wake)
	}
	return v
}

func (j judge) idle() Verdict {
	v := verdict(Idle, "the turn is over; "+j.lastSign())
	switch {
	case j.since(j.life.At) <= j.Threshold, j.Memory.Held, j.Guest:
	case j.unanswered():
		return j.awaitingWake(v)
	case j.Pending == PendingUnread:
		return v.need(NeedPending)
	case j.Pending == WorkPending:
		return v.because("work is waiting").do(Wake)
	case j.Pending == NothingPending:
		return v.because("no work is waiting")
	case j.Pending == PendingUnknown:
		v.Unsure = true
	}
	return v
}

// awaitingWake never leads to a respawn, so it must not end in silence.
func (j judge) awaitingWake(v Verdict) Verdict {
	if j.since(j.Memory.Nudge.At) >= j.Cycle {
		v = v.notify(NoticeUnreachable)
	}
	return v.because(j.lastNudge())
}

func (j judge) inTool() Verdict {
	v := verdict(InTool, fmt.Sprintf("a %s call made %s has no result yet", j.Work.Open.Name, j.ago(j.Work.Open.At)))
	if j.since(j.Work.Open.At) > j.ToolCeiling {
		return v.because("that is over the ceiling of " + span.Format(j.ToolCeiling)).notify(NoticeLongTool)
	}
	return v
}

func (j judge) stalled(why string) Verdict {
	v := verdict(Stalled, why, j.lastSign())
	switch {
	case j.neverShowed() && !j.Pane.Read:
		return v.need(NeedPane)
	case !j.unanswered():
		return v.do(Ping)
	case j.since(j.Memory.Nudge.At) < j.Cycle:
		return v.because(j.lastNudge())
	}
	return v.because(j.lastNudge() + ", and a whole cycle of " + span.Format(j.Cycle) + " has passed").do(Respawn)
}

// restrain holds back an action that is not safe or not allowed.
func (j judge) restrain(v Verdict) Verdict {
	withhold := func(notice Notice, why string) Verdict { return v.because(why).do("").notify(notice) }
	obstacle := j.Pane.obstacle(j.Memory.Nudge, v.Action, j.PaneActivity, j.now)
	switch live := j.Presence == Live; {
	case j.Memory.Held:
		return withhold("", "on hold until it is released")
	case j.Guest:
		return v.do("").notify("")
	case v.Action == "":
		return v
	case live && !j.Pane.Read:
		return v.do("").need(NeedPane)
	case live && j.Pane.Fault != "":
		return verdict(Unknown, append([]string{j.Pane.Fault}, v.Evidence...)...)
	case live && obstacle != "":
		return withhold(NoticeUnreachable, "left alone: "+obstacle)
	case v.Action != Respawn:
		return v
	case j.Person != "":
		return withhold(NoticeDeferred, "the respawn is deferred while "+j.Person+" is live")
	case j.Memory.BreakerOpen:
		return withhold(NoticeBreaker, "the breaker is open until the cell is released")
	case j.tripped() != "":
		return withhold(NoticeBreaker, j.tripped()).do(OpenBreaker)
	case j.NoRespawn:
		return withhold(NoticeWithheld, "it would be respawned, but for --no-respawn")
	}
	return v
}

// obstacle says why the pane must be left alone. It guards a respawn as much as
// typing, since a person or a draft would be lost with the client.
func (p Pane) obstacle(last Nudge, action Action, personsFor time.Duration, now time.Time) string {
	// Our own line is no draft, but it is never given a second Enter.
	ours := p.Typed == squeeze(last.Text) && (last.Stage != Entered || action == Respawn)
	switch {
	case p.Obstacle != "":
		return p.Obstacle
	case now.Sub(p.LastInput) < personsFor:
		return "a person used its tmux session " + span.Format(now.Sub(p.LastInput)) + " ago"
	case p.Typed != "" && !ours:
		return "its prompt holds a draft"
	}
	return ""
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func (j judge) tripped() string {
	switch recent := j.Memory.Respawns; {
	case j.Memory.Fruitless >= breakerLimit:
		return fmt.Sprintf("%d respawns in a row have brought no progress", j.Memory.Fruitless)
	case len(recent) >= breakerLimit && j.now.Sub(recent[len(recent)-breakerLimit]) < breakerSpan:
		return fmt.Sprintf("it has been respawned %d times within an hour", breakerLimit)
	}
	return ""
}

// neverShowed reports whether our text went unechoed, with no sign of life since.
func (j judge) neverShowed() bool {
	return j.Memory.Nudge.Stage == Unechoed && j.unanswered()
}

// unanswered reports whether this silence has had its wake or ping. Text that
// turned up late, or that a person may have cleared, was not one.
func (j judge) unanswered() bool {
	nudge := j.Memory.Nudge
	thawed := j.Pane.Typed != "" || j.Pane.LastVisit.After(nudge.At)
	return !nudge.At.IsZero() && !j.life.At.After(nudge.At) && (nudge.Stage == Entered || nudge.Stage == Unechoed && !thawed)
}

// since is the time since t that counts: none before a suspend or a clock jump.
func (j judge) since(t time.Time) time.Duration {
	return min(j.now.Sub(t), j.now.Sub(j.Memory.SteadySince))
}

func (j judge) ago(t time.Time) string { return span.Format(j.now.Sub(t)) + " ago" }

func (j judge) lastSign() string {
	text := "no sign of life on record"
	if !j.life.At.IsZero() {
		text = "last sign of life " + j.ago(j.life.At) + ": " + j.life.What
	}
	if j.Presence == Live && j.Memory.SteadySince.After(j.life.At) {
		text += "; silence counts from " + j.ago(j.Memory.SteadySince) + ", after a suspend or a clock jump"
	}
	return text
}

func (j judge) failure() string {
	return "its last turn ended " + j.ago(j.Failure.At) + " with " + j.Failure.Error
}

func (j judge) lastNudge() string {
	if j.Memory.Nudge.Stage == Unechoed {
		return "text typed " + j.ago(j.Memory.Nudge.At) + " never showed in its prompt"
	}
	return "a line typed " + j.ago(j.Memory.Nudge.At) + " has had no answer"
}
