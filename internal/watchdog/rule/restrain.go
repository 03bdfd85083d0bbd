package rule

import (
	"strconv"
	"strings"
	"time"

	"swarph/internal/message/span"
)

const (
	breakerLimit = 3
	breakerSpan  = time.Hour
	// An open breaker waits two thresholds, and doubles that twice at most.
	breakerDoublings = 2
)

// restrain holds back an action that is not safe or not allowed.
func (j *judge) restrain(v Verdict) Verdict {
	withhold := func(notice Notice, why string) Verdict { return v.Because(why).Do("").Notify(notice).about("") }
	first := v.Action
	if v.AtMenu {
		first = CloseMenu
	}
	obstacle, breaker := j.Pane.Guard(j.Record, first, j.PaneActivity, j.now), j.Record.Breaker
	nextTry := 2*j.Threshold<<min(breaker.Tries, breakerDoublings) - j.since(breaker.Since)
	switch live := j.Presence == Live; {
	case v.Need != NeedNothing:
		return v
	case j.Record.Held:
		return withhold("", "on hold until it is released")
	case j.OnlyGuests:
		return v.Do("").Notify("")
	case v.Action == "":
		return v
	case live && !j.Pane.Read:
		return v.need(NeedPane)
	case live && j.Pane.Fault != "":
		return verdict(Unknown, append([]string{j.Pane.Fault}, v.Evidence...)...)
	case live && j.Pane.MovedOn:
		return withhold("", "left alone: "+obstacle)
	case live && obstacle != "":
		return withhold(NoticeUnreachable, "left alone: "+obstacle)
	case v.Action != Respawn:
		return v

	case j.BlockingGuest != "":
		return withhold(NoticeDeferred, "the respawn is deferred while "+j.BlockingGuest+" is live")
	case breaker.Open() && nextTry > 0:
		return withhold(NoticeBreaker, "the breaker is open, and allows the next try in "+span.Format(nextTry))
	case !breaker.Open() && j.tripped() != "":
		return withhold(NoticeBreaker, j.tripped()+", so the next try is in "+span.Format(2*j.Threshold)).Do(OpenBreaker)
	case j.Own.NoRespawn:
		if !live {
			v.next = "To bring it back: swarph start " + j.Role
		}
		return withhold(NoticeWithheld, `it would be respawned, but for "respawn: false" in its registered file`)
	case j.NoRespawn:
		v.next = "To do it now: " + j.armedPass()
		return withhold(NoticeWithheld, "it would be respawned, but for --no-respawn")
	case !j.Rehearsal.Read:
		return v.need(NeedRehearsal)
	case j.Rehearsal.Refusal.Cause != "":
		return withhold(NoticeRefused, "nothing is stopped or started: "+j.refusal())
	case breaker.Open():
		return v.Because("the breaker is open, but allows one more try")
	}
	return v
}

// armedPass is the command that would come to the same verdict, with every guard, and act.
func (j *judge) armedPass() string {
	command, usual := "swarph watchdog --check --cell "+j.Role, DefaultPolicy().with(j.Own)
	if j.Threshold != usual.Threshold {
		command += " --threshold " + j.Threshold.String()
	}
	if j.Cycle != usual.Cycle {
		command += " --cycle " + j.Cycle.String()
	}
	return command
}

func (j *judge) tripped() string {
	switch recent, fruitless := j.Record.tried(Respawn), j.Record.Breaker.RespawnsWithoutProgress; {
	case fruitless >= breakerLimit:
		return strconv.Itoa(fruitless) + " respawns in a row have brought no progress"
	case len(recent) >= breakerLimit && j.since(recent[len(recent)-breakerLimit].At) < breakerSpan:
		return "it has been respawned " + strconv.Itoa(breakerLimit) + " times within an hour"
	}
	return ""
}

// unprotected is what would stand in a respawn's way, were one due now.
func (j *judge) unprotected(v Verdict) string {
	switch {
	case v.State == Unknown && j.Presence != Unseen, len(j.Faults) > 0, j.Presence == Starting:
		return v.Evidence[0]
	case j.OnlyGuests:
		return "its session is not in the cell's tmux session; to see what to do: swarph adopt --dry-run"
	case !j.Record.Client.Known():
		return "no session of its own has been seen; if it is a leftover, swarph forget " + j.Role + "; to start one: swarph start " + j.Role
	case j.Record.Held:
		return "it is on hold; to end that: swarph watchdog release " + j.Role
	case v.State == Stopped:
		return "it is stopped; to bring it back: swarph start " + j.Role
	case j.Session.Unwatched:
		return "it is parked and not open in its pane, so a hang would only be reported; to open it: swarph attach " + j.Role
	case j.Own.NoRespawn:
		return `its registered file has "respawn: false"`
	case j.BlockingGuest != "":
		return "a respawn would wait for " + j.BlockingGuest + " to end"
	case j.Record.Breaker.Open():
		return "its breaker is open; to close it: swarph watchdog release " + j.Role
	}
	return j.refusal()
}

func (j *judge) refusal() string {
	r := j.Rehearsal.Refusal
	text := strings.TrimSuffix(r.Cause+"; "+r.Advice, "; ")
	if r.Fix != "" {
		text += ". To start a new one: " + r.Fix
	}
	if r.Forcible {
		verb := "start"
		if j.Presence == Live {
			verb = "restart"
		}
		text += ". To " + verb + " it anyway: swarph " + verb + " " + j.Role + " --force"
	}
	return text
}
