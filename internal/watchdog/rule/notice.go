package rule

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"swarph/internal/message/span"
)

// Notice is a kind of news for the operator.
type Notice string

// These are troubles. Each is told once, until the cell is well again.
const (
	NoticeStopped     Notice = "stopped"
	NoticeBlocked     Notice = "blocked"
	NoticeThrottled   Notice = "throttled"
	NoticeUsageLimit  Notice = "usage-limit"
	NoticeLongTool    Notice = "long-tool"
	NoticeUnknown     Notice = "unknown"
	NoticeUnreachable Notice = "unreachable"
	NoticeDeferred    Notice = "deferred"
	NoticeWithheld    Notice = "would-respawn"
	NoticeRefused     Notice = "refused"
	NoticeBreaker     Notice = "breaker-open"
	NoticeFailed      Notice = "failed"
)

// These are aside from the cell's state. Each is told once, for as long as it holds.
const (
	NoticeHookGone Notice = "hook-gone"
	NoticeGuest    Notice = "guest"
)

// These are good news, told each time.
const (
	NoticeRespawned     Notice = "respawned"
	NoticeBreakerClosed Notice = "breaker-closed"
	NoticeWell          Notice = "well"
)

func (n Notice) isAside() bool { return n == NoticeHookGone || n == NoticeGuest }

func (n Notice) isGood() bool {
	return n == NoticeRespawned || n == NoticeBreakerClosed || n == NoticeWell
}

// Message is a notice as it is read on a phone: who, what, since when, what swarph did,
// and what is left to do.
type Message struct {
	Notice Notice `json:"notice"`
	State  string `json:"state"`
	Text   string `json:"text"`
	About  string `json:"-"`
}

// Told is a trouble that the operator knows of.
type Told struct {
	Notice Notice    `json:"notice"`
	About  string    `json:"about,omitempty"`
	At     time.Time `json:"at"`
}

// maxOutbox bounds what a notify command that keeps failing leaves behind.
const maxOutbox = 16

func (r *Record) tell(m Message) {
	if slices.ContainsFunc(r.Told, func(t Told) bool { return t.Notice == m.Notice && t.About == m.About }) {
		return
	}
	if !m.Notice.isGood() {
		r.Told = without(r.Told, func(t Told) bool { return t.Notice == m.Notice && !t.Notice.isAside() })
		r.Told = append(r.Told, Told{m.Notice, m.About, r.Clock.Wall})
	}
	m.About = ""
	r.Outbox = append(slices.Clone(r.Outbox[max(len(r.Outbox)-maxOutbox+1, 0):]), m)
}

func (v Verdict) message() Message {
	is, next := " is ", "To look: swarph attach "+v.role
	switch v.Notice {
	case NoticeRespawned:
		is, next = " was ", "swarph has respawned it. "+next
	case NoticeStopped:
		next = "To bring it back: swarph start " + v.role
	case NoticeBlocked:
		next = "To answer: swarph attach " + v.role
	case NoticeThrottled, NoticeUsageLimit:
		next = "swarph will see that it carries on. Nothing needs doing"
	case NoticeUnknown, NoticeDeferred, NoticeFailed:
		next = "To see more: swarph status " + v.role
	case NoticeWithheld:
		next = cmp.Or(v.next, next)
	case NoticeBreaker:
		next = "To try at once: swarph watchdog release " + v.role
	case NoticeRefused:
		next = "" // A refusal ends with its own way out.
	}
	text := v.role + is + v.State.String() + ": " + strings.Join(v.Evidence, "; ")
	return Message{v.Notice, v.State.String(), strings.TrimSuffix(text+". "+next, ". "), v.About}
}

// withNews adds what the operator should hear that is no row of the state table.
func (j *judge) withNews(v Verdict, breakerClosed bool) Verdict {
	add := func(notice Notice, about, text string) {
		v.asides = append(v.asides, Message{notice, v.State.String(), text, about})
	}
	begun := j.Record.Respawn.Begun && j.Presence == Live
	cameUp := begun && j.Record.Client.Process.ProcessID != j.Record.Respawn.Old || j.CameAndWent
	v.respawnOver = cameUp || begun && v.State != Stalled && v.State != Unknown
	if j.Record.Held {
		return v
	}
	if w := j.Record.Watch; v.State == Unknown && w.State == Unknown.String() && j.since(w.Since) > j.Threshold {
		v = v.Because("swarph has been unable to tell for " + span.Format(j.since(w.Since)) + ", and does nothing").Notify(NoticeUnknown)
	}
	switch {
	case cameUp:
		v.recovered = !j.Record.Breaker.Open()
		add(NoticeRespawned, "", j.Role+" has come up after its respawn, and is "+v.State.String()+". To look: swarph attach "+j.Role)
	case breakerClosed:
		v.recovered = true
		add(NoticeBreakerClosed, "", j.Role+" has made progress again, so its breaker is closed. Nothing needs doing")
	case j.wellAgain(v):
		v.recovered = true
		add(NoticeWell, "", j.Role+" is well again, and is "+v.State.String()+". Nothing needs doing")
	}
	if v.HookGone {
		add(NoticeHookGone, "", j.Role+" took a turn "+j.ago(j.Turn.Moved)+" that the hook did not record; its settings may have been rewritten. To see: swarph doctor")
	}
	v.asides = append(v.asides, j.guestNotices(v.State)...)
	return v
}

// wellAgain wants more than a turn's start, since a throttled cell starts many.
func (j *judge) wellAgain(v Verdict) bool {
	troubles := without(j.Record.Told, func(t Told) bool { return t.Notice.isAside() })
	if len(troubles) == 0 || v.Notice != "" || v.Action != "" || j.Record.Breaker.Open() || j.unanswered() {
		return false
	}
	return v.State == Idle || v.State == InTool || v.State == Working && j.progress().After(troubles[len(troubles)-1].At)
}

// hookLag is how long after a turn's end its entry may take to reach the journal.
const hookLag = 5 * time.Second

// hookGone leaves out an interrupted turn, which fires no hook, and one from before
// the settings last changed, which may have been the install. Once told, it holds
// until the hook runs again.
func (j *judge) hookGone() bool {
	ended, recorded := newest(Sign{At: j.Turn.Responded}, Sign{At: j.Turn.Failure.At}).At, j.newestOf(j.Journal.Signs).At
	if slices.ContainsFunc(j.Record.Told, func(t Told) bool { return t.Notice == NoticeHookGone && !recorded.After(t.At) }) {
		return true
	}
	return j.Session.Status.AtRest() && !j.Turn.Interrupted && j.since(ended) > min(hookLag, j.Threshold) &&
		ended.After(j.Session.Started) && ended.After(j.Journal.SettingsChanged) && recorded.Before(ended)
}
