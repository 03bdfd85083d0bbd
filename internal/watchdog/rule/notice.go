package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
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

// These side notices are apart from the cell's state. Each is told once, for as long as it holds.
const (
	NoticeHookGone Notice = "hook-gone"
	NoticeGuest    Notice = "guest"
	// NoticeDisplaced says that another conversation has taken a dead cell's place.
	NoticeDisplaced Notice = "displaced"
)

// These are good news, told each time.
const (
	NoticeRespawned     Notice = "respawned"
	NoticeBreakerClosed Notice = "breaker-closed"
	NoticeWell          Notice = "well"
)

func (n Notice) isSide() bool {
	return n == NoticeHookGone || n == NoticeGuest || n == NoticeDisplaced
}

func (n Notice) isGood() bool {
	return n == NoticeRespawned || n == NoticeBreakerClosed || n == NoticeWell
}

// Message is a notice as it is read on a phone: who, what, since when, what swarph did,
// and what is left to do.
type Message struct {
	Notice Notice `json:"notice"`
	State  string `json:"state"`
	Text   string `json:"text"`
	// About tells one occasion for a notice from another.
	About string `json:"-"`
}

// Told is a trouble that the operator knows of.
type Told struct {
	Notice Notice    `json:"notice"`
	About  string    `json:"about,omitempty"`
	At     time.Time `json:"at"`
}

func (t Told) covers(m Message) bool { return t.Notice == m.Notice && t.About == m.About }

func (r Record) hasTold(m Message) bool {
	return slices.ContainsFunc(r.Told, func(t Told) bool { return t.covers(m) })
}

// maxOutbox bounds what a notify command that keeps failing leaves behind.
const maxOutbox = 16

// tell puts a message in the outbox, unless the operator knows of it already.
func (r *Record) tell(m Message) {
	if r.hasTold(m) {
		return
	}
	if !m.Notice.isGood() {
		r.Told = without(r.Told, func(t Told) bool { return t.Notice == m.Notice && !t.Notice.isSide() })
		r.Told = append(r.Told, Told{Notice: m.Notice, About: m.About, At: r.Clock.Wall})
	}
	if len(r.Outbox) == 0 {
		r.Sending = r.Sending.After(Sent{}) // An earlier notice's failure is not this one's.
	}
	m.About = ""
	kept := r.Outbox[max(len(r.Outbox)-maxOutbox+1, 0):]
	r.Outbox = append(slices.Clone(kept), m)
}

// Message is the verdict's notice: the evidence that decided it, and what is left to do.
// The log has the rest of the evidence.
func (v Verdict) Message() Message {
	tense := "is"
	if v.Notice == NoticeRespawned {
		tense = "was"
	}
	next := []rune(cmp.Or(v.next, v.usualNextStep()))
	if !strings.HasPrefix(string(next), "swarph") {
		next[0] = unicode.ToUpper(next[0])
	}
	text := fmt.Sprintf("%s %s %s: %s. %s", v.role, tense, v.State, cmp.Or(v.gist, v.Evidence[0]), string(next))
	return Message{Notice: v.Notice, State: v.State.String(), Text: text, About: v.About}
}

// DescribeLeftOut finishes a sentence about a cell whose new client lacks some added directories.
func DescribeLeftOut(dirs []string) string {
	return "comes back without " + strings.Join(dirs, " and ") + ", which it would have to ask you to trust again"
}

// Lacking adds to a respawn's verdict the added directories that its new client lacks.
func (v Verdict) Lacking(dirs []string) Verdict {
	if len(dirs) == 0 {
		return v
	}
	lack := "it " + DescribeLeftOut(dirs)
	v.next = lack + ". To mend that: swarph attach " + v.role + ", then /add-dir"
	return v.Because(lack)
}

func (v Verdict) usualNextStep() string {
	switch v.Notice {
	case NoticeRespawned:
		return "swarph has respawned it. To look: swarph attach " + v.role
	case NoticeStopped:
		return "To bring it back: swarph start " + v.role
	case NoticeBlocked:
		return "To answer: swarph attach " + v.role
	case NoticeThrottled, NoticeUsageLimit:
		return "swarph will see that it carries on. Nothing needs doing"
	case NoticeLongTool, NoticeUnreachable:
		// The last of the evidence says why it is worth a notice.
		return v.Evidence[len(v.Evidence)-1] + ". To look: swarph attach " + v.role
	}
	return "To see more: swarph status " + v.role
}
