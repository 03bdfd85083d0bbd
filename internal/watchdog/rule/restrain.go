package rule

import (
	"strconv"
	"strings"
	"time"

	"swarph/internal/message/span"
)

// restrain holds back an action that is not safe or not allowed.
func (j judge) restrain(v Verdict) Verdict {
	withhold := func(notice Notice, why string) Verdict { return v.Because(why).Do("").Notify(notice) }
	obstacle := j.Pane.Guard(j.Record.Nudge, v.Action, j.PaneActivity, j.now)
	switch live := j.Presence == Live; {
	case j.Record.Held:
		return withhold("", "on hold until it is released")
	case j.OnlyGuests:
		return v.Do("").Notify("")
	case v.Action == "":
		return v
	case live && !j.Pane.Read:
		return v.Do("").need(NeedPane)
	case live && j.Pane.Fault != "":
		return verdict(Unknown, append([]string{j.Pane.Fault}, v.Evidence...)...)
	case live && obstacle != "":
		return withhold(NoticeUnreachable, "left alone: "+obstacle)
	case v.Action != Respawn:
		return v
	case j.BlockingGuest != "":
		return withhold(NoticeDeferred, "the respawn is deferred while "+j.BlockingGuest+" is live")
	case j.Record.BreakerOpen:
		return withhold(NoticeBreaker, "the breaker is open until the cell is released")
	case j.tripped() != "":
		return withhold(NoticeBreaker, j.tripped()).Do(OpenBreaker)
	case j.NoRespawn:
		return withhold(NoticeWithheld, "it would be respawned, but for --no-respawn")
	}
	return v
}

// Guard says why the pane must be left alone. It guards a respawn as much as
// typing, since a person or a draft would be lost with the client.
func (p Pane) Guard(last Nudge, action Action, personsFor time.Duration, now time.Time) string {
	// Our own line is no draft, but it is never given a second Enter.
	ours := p.Typed == Squeeze(last.Text) && (last.Stage != Entered || action == Respawn)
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

// Squeeze takes out the white space, as Pane.Typed has it.
func Squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func (j judge) tripped() string {
	switch recent := j.Record.Respawns; {
	case j.Record.RespawnsWithoutProgress >= breakerLimit:
		return strconv.Itoa(j.Record.RespawnsWithoutProgress) + " respawns in a row have brought no progress"
	case len(recent) >= breakerLimit && j.now.Sub(recent[len(recent)-breakerLimit]) < breakerSpan:
		return "it has been respawned " + strconv.Itoa(breakerLimit) + " times within an hour"
	}
	return ""
}
