package rule

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"swarph/internal/message/span"
)

func (j *judge) ago(t time.Time) string { return span.Format(j.since(t)) + " ago" }

func (j *judge) lastSign() string {
	if j.life.At.IsZero() {
		return "no sign of life on record"
	}
	text := "last sign of life " + j.ago(j.life.At) + ": " + j.life.What
	steps := j.Record.Steps
	if len(steps) > 0 && !steps[len(steps)-1].To.Before(j.life.At) {
		text += " (not counting a suspend or a clock jump)"
	}
	return text
}

func (j *judge) lastFailure() string {
	return "its last turn failed " + j.ago(j.failure.At) + ": " + j.failure.words()
}

func (j *judge) lastNudge() string {
	switch {
	case j.nudge.Stage == Unechoed:
		return "text typed " + j.ago(j.nudge.At) + " never showed in its prompt"
	case j.onlyAnsweredPing():
		return "its parent answered a line typed " + j.ago(j.nudge.At) + ", but nothing has moved"
	}
	return "a line typed " + j.ago(j.nudge.At) + " has had no answer"
}

func (j *judge) lastEscape() string {
	return "an interrupt " + j.ago(j.escape.At) + " has brought no response"
}

// asks ends the sentence "it has waited 40m".
func asks(s Session, tool, question string) string {
	switch {
	case question != "":
		return `for an answer to "` + Excerpt(question, 200) + `"`
	case AsksPermission(s.WaitingFor) && tool != "":
		return "for permission to run " + tool
	}
	return strings.TrimSuffix("at a dialog: "+s.WaitingFor, ": ")
}

// Excerpt makes the model's text fit to be typed: one short line, with no character
// that would have the client open a list of files or commands.
func Excerpt(text string, most int) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsGraphic(r) || unicode.IsSpace(r) || strings.ContainsRune("@/\\`$;&|<>", r)
	})
	line := []rune(strings.Join(words, " "))
	if len(line) > most {
		return string(line[:most]) + "..."
	}
	return string(line)
}

// context is what is worth telling, but did not decide the verdict.
func (j *judge) context(v Verdict) (context []string) {
	if j.Whereabouts != "" && v.Evidence[0] != j.Whereabouts {
		context = append(context, j.Whereabouts)
	}
	for _, guest := range j.Guests {
		context = append(context, guest.Name+" is "+string(guest.Status))
	}
	for _, sign := range slices.Concat(j.MarkerSigns, j.Journal.Signs) {
		if j.adjustForClockSteps(sign.At).IsZero() {
			context = append(context, "not counted, since it is dated in the future: "+sign.What)
		}
	}
	return append(context, j.Notes...)
}

// doing says in a few words what the session is at.
func (j *judge) doing(state State) string {
	status := j.Session.Status
	switch {
	case state == Unknown, state == Stopped, state == Dead:
		return ""
	case j.Presence == Starting:
		return "starting"
	case j.Presence == Unseen:
		return cmp.Or(j.Journal.Tool, j.Journal.Event)
	case state == Throttled && status == StatusBusy:
		return "waiting to retry"
	case state == Throttled && !j.failure.ResetsAt.IsZero():
		return "usage limit"
	case status == StatusWaiting:
		return cmp.Or(j.Session.WaitingFor, "dialog")
	case j.failure.Error != "" && status.AtRest():
		return j.failure.words()
	case status == StatusShell:
		return "background command"
	case state == Idle:
		return "at the prompt"
	case j.openCall().isOpen():
		return j.openCall().Name
	case j.Pane.Hook != "":
		return j.Pane.Hook
	case len(j.Work.Subagents) > 0, j.Turn.Over && j.Turn.Responded.After(j.Session.StatusSince):
		return "waiting for a subagent"
	}
	return "waiting for the model"
}

// AsksPermission reports whether the dialog that a session waits at is a permission prompt.
func AsksPermission(waitingFor string) bool { return strings.Contains(waitingFor, "permission") }
