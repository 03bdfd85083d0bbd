package rule

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"swarph/internal/message/span"
)

// hookLag is how long after a turn's end its entry may take to reach the journal.
const hookLag = 5 * time.Second

// withNews adds what the operator should hear that is no row of the state table.
func (j *judge) withNews(v Verdict, breakerClosed bool) Verdict {
	if j.Record.Held {
		return v
	}
	v.respawnOver = j.respawnOver(v)
	v = j.withLastingUnknown(v)
	v = j.withGoodNews(v, breakerClosed)
	if j.RespawnOutcome() == Displaced {
		v.sideNotices = append(v.sideNotices, j.Record.Respawn.displacedMessage(j.Role, v.State))
	}
	if j.successorDiffersUntold() {
		const text = "%s has its conversation back, but in a client that swarph did not start, which differs in %s. " +
			"To look: swarph attach %[1]s"
		v = v.withSide(NoticeDisplaced, text, j.Role, strings.Join(j.Record.Respawn.Changed, ", "))
	}
	if j.HasOwnSession() && j.OtherWriter {
		v = v.withSide(NoticeGuest,
			"%s has two clients on one conversation. End one of them. To see both: swarph status %[1]s", j.Role)
	}
	if v.HookGone {
		v = v.withSide(NoticeHookGone, "%s took a turn %s that the hook did not record. To see why: swarph doctor",
			j.Role, j.ago(j.Turn.Moved))
	}
	v.sideNotices = append(v.sideNotices, j.guestNotices(v.State)...)
	return v
}

// successorDiffersUntold reports someone else's new client with other variables, of which
// withCarryOn has not told and will not: it lost nothing, or has had a prompt already.
func (j *judge) successorDiffersUntold() bool {
	differs := j.RespawnOutcome() == CameBack && len(j.Record.Respawn.Changed) > 0
	return differs && !j.owesCarryOn() && !j.Record.hasTold(Message{Notice: NoticeBlocked, About: aboutCarryOn})
}

func (v Verdict) withSide(notice Notice, format string, args ...any) Verdict {
	m := Message{Notice: notice, State: v.State.String(), Text: fmt.Sprintf(format, args...)}
	v.sideNotices = append(slices.Clip(v.sideNotices), m)
	return v
}

// displacedMessage tells the operator how to get the old conversation back.
func (r RespawnState) displacedMessage(role string, state State) Message {
	text := role + " has lost its client, and another conversation has taken its place. " +
		"To resume the old one: " + r.Resume
	return Message{Notice: NoticeDisplaced, State: state.String(), Text: text, About: r.Conversation}
}

func (j *judge) withLastingUnknown(v Verdict) Verdict {
	watch := j.Record.Watch
	if v.State != Unknown || watch.State != Unknown.String() || j.since(watch.Since) <= j.Threshold {
		return v
	}
	why := "swarph has been unable to tell for " + span.Format(j.since(watch.Since)) + ", and does nothing"
	v.next = why + ". To see more: swarph status " + j.Role
	return v.Because(why).Notify(NoticeUnknown)
}

func (j *judge) withGoodNews(v Verdict, breakerClosed bool) Verdict {
	cameUp := j.RespawnOutcome() == CameBack && j.Record.Respawn.Phase == PhaseLaunched
	switch {
	case cameUp:
		v.recovered = !j.Record.Breaker.Open()
		if j.Record.hasTold(Message{Notice: NoticeBlocked, About: aboutSlowStart}) {
			return v // A slow start gets one notice at most.
		}
		return v.withSide(NoticeRespawned, "%s has come up after its respawn, and is %s. To look: swarph attach %[1]s",
			j.Role, v.State)
	case breakerClosed:
		v.recovered = true
		return v.withSide(NoticeBreakerClosed,
			"%s has made progress again, so its breaker is closed. Nothing needs doing", j.Role)
	case j.wellAgain(v):
		v.recovered = true
		return v.withSide(NoticeWell, "%s is well again, and is %s. Nothing needs doing", j.Role, v.State)
	}
	return v
}

// wellAgain wants more than a turn's start, since a throttled cell starts many.
func (j *judge) wellAgain(v Verdict) bool {
	troubles := without(j.Record.Told, func(t Told) bool { return t.Notice.isSide() })
	stillTroubled := v.Notice != "" || v.Action != "" || j.Record.Breaker.Open() || j.unanswered()
	if len(troubles) == 0 || stillTroubled {
		return false
	}
	if v.State == Working {
		return j.progress().After(troubles[len(troubles)-1].At)
	}
	return v.State == Idle || v.State == InTool
}

// hookGone reports a turn that ended without a line in the journal. Once the operator
// has been told, it holds until the hook runs again.
func (j *judge) hookGone() bool {
	recorded := j.newestOf(j.Journal.Signs).At
	stillGone := func(t Told) bool { return t.Notice == NoticeHookGone && !recorded.After(t.At) }
	if slices.ContainsFunc(j.Record.Told, stillGone) {
		return true
	}
	if !j.Session.Status.AtRest() || j.Turn.Interrupted || j.OtherWriter {
		return false // No hook is due yet, an interrupted turn fires none, and the turn may be another client's.
	}
	ended := newest(Sign{At: j.Turn.Responded}, Sign{At: j.Turn.Failure.At}).At
	// The last change of the settings may have been the install.
	hookWasBound := ended.After(j.Session.Started) && ended.After(j.Journal.SettingsChanged)
	overdue := j.since(ended) > min(hookLag, j.Threshold)
	return hookWasBound && overdue && recorded.Before(ended)
}
