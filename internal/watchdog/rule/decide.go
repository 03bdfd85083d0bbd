package rule

import (
	"strconv"
	"strings"
	"time"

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
	j.life = Newest(now, seen.Activity, seen.Work.Progress,
		Sign{seen.Session.StatusSince, "the session turned " + string(seen.Session.Status)},
		Sign{seen.Session.Started, "the session started"})
	v := j.restrain(j.classify())
	v.Life, v.Doing, v.Unsure = j.life, j.doing(v.State), v.Unsure || v.State == Unknown
	if seen.Whereabouts != "" && v.Evidence[0] != seen.Whereabouts {
		v.Evidence = append(v.Evidence, seen.Whereabouts)
	}
	v.Evidence = append(v.Evidence, seen.Notes...)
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
	atRest := status == StatusIdle || status == StatusShell
	switch {
	case len(j.Faults) > 0:
		return verdict(Unknown, j.Faults...)
	case j.Presence == Unseen && !j.life.At.IsZero() && j.now.Sub(j.life.At) <= j.Threshold:
		return verdict(Working, j.lastSign())
	case j.Presence == Unseen:
		return verdict(Unknown, "no session of its own has been seen", j.lastSign())
	case j.Presence == ExitedCleanly && !j.Record.Respawning:
		return verdict(Stopped, j.Whereabouts).Notify(NoticeStopped)
	case j.Presence == ExitedCleanly, j.Presence == Lost:
		return verdict(Dead, j.Whereabouts, j.lastSign()).Do(Respawn)
	case j.Presence == Starting:
		return verdict(Blocked, j.Whereabouts).Notify(NoticeBlocked)

	case status == StatusWaiting:
		return verdict(Blocked, strings.TrimSuffix("a dialog is open: "+j.Session.WaitingFor, ": ")).Notify(NoticeBlocked)
	case !atRest && status != StatusBusy:
		return verdict(Unknown, "the session file's status is "+strconv.Quote(string(status))+"; client 2.1.139 or later writes one that swarph knows")
	case InFuture(j.Session.StatusSince, j.now) && j.Record.SteadySince.IsZero():
		return verdict(Unknown, "the session file is dated in the future, so its silence cannot be measured")
	case atRest && j.Failure.Error != "" && !j.Failure.passes():
		return verdict(Blocked, j.failure()+", which needs a person").Notify(NoticeBlocked)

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
	v := verdict(Throttled, j.failure()+" ("+strconv.Itoa(j.Failure.InARow)+" in a row); the back-off is "+span.Format(backOff))
	switch {
	case j.unanswered():
		return j.awaitingWake(v)
	case j.since(j.Failure.At) >= backOff:
		return v.Do(Wake)
	}
	return v
}

func (j judge) idle() Verdict {
	v := verdict(Idle, "the turn is over; "+j.lastSign())
	switch {
	case j.since(j.life.At) <= j.Threshold, j.Record.Held, j.OnlyGuests:
	case j.unanswered():
		return j.awaitingWake(v)
	case j.Pending == PendingUnread:
		return v.need(NeedPending)
	case j.Pending == WorkPending:
		return v.Because("work is waiting").Do(Wake)
	case j.Pending == NothingPending:
		return v.Because("no work is waiting")
	case j.Pending == PendingUnknown:
		v.Unsure = true
	}
	return v
}

// awaitingWake never leads to a respawn, so it must not end in silence.
func (j judge) awaitingWake(v Verdict) Verdict {
	if j.since(j.Record.Nudge.At) >= j.Cycle {
		v = v.Notify(NoticeUnreachable)
	}
	return v.Because(j.lastNudge())
}

func (j judge) inTool() Verdict {
	v := verdict(InTool, "a "+j.Work.Open.Name+" call made "+j.ago(j.Work.Open.At)+" has no result yet")
	if j.since(j.Work.Open.At) > j.ToolCeiling {
		return v.Because("that is over the ceiling of " + span.Format(j.ToolCeiling)).Notify(NoticeLongTool)
	}
	return v
}

func (j judge) stalled(why string) Verdict {
	v := verdict(Stalled, why, j.lastSign())
	switch {
	case j.neverShowed() && !j.Pane.Read:
		return v.need(NeedPane)
	case !j.unanswered():
		return v.Do(Ping)
	case j.since(j.Record.Nudge.At) < j.Cycle:
		return v.Because(j.lastNudge())
	}
	return v.Because(j.lastNudge() + ", and a whole cycle of " + span.Format(j.Cycle) + " has passed").Do(Respawn)
}

// neverShowed reports whether our text went unechoed, with no sign of life since.
func (j judge) neverShowed() bool {
	return j.Record.Nudge.Stage == Unechoed && j.unanswered()
}

// unanswered reports whether this silence has had its wake or ping. Text that
// turned up late, or that a person may have cleared, was not one.
func (j judge) unanswered() bool {
	nudge := j.Record.Nudge
	thawed := j.Pane.Typed != "" || j.Pane.LastVisit.After(nudge.At)
	return !nudge.At.IsZero() && !j.life.At.After(nudge.At) && (nudge.Stage == Entered || nudge.Stage == Unechoed && !thawed)
}

// since is the time since t that counts: none before a suspend or a clock jump.
func (j judge) since(t time.Time) time.Duration {
	return min(j.now.Sub(t), j.now.Sub(j.Record.SteadySince))
}
