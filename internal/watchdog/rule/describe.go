package rule

import (
	"cmp"
	"time"

	"swarph/internal/message/span"
)

func (j judge) ago(t time.Time) string { return span.Format(j.now.Sub(t)) + " ago" }

func (j judge) lastSign() string {
	text := "no sign of life on record"
	if !j.life.At.IsZero() {
		text = "last sign of life " + j.ago(j.life.At) + ": " + j.life.What
	}
	if j.Presence == Live && j.Record.SteadySince.After(j.life.At) {
		text += "; silence counts from " + j.ago(j.Record.SteadySince) + ", after a suspend or a clock jump"
	}
	return text
}

func (j judge) failure() string {
	return "its last turn ended " + j.ago(j.Failure.At) + " with " + j.Failure.Error
}

func (j judge) lastNudge() string {
	if j.Record.Nudge.Stage == Unechoed {
		return "text typed " + j.ago(j.Record.Nudge.At) + " never showed in its prompt"
	}
	return "a line typed " + j.ago(j.Record.Nudge.At) + " has had no answer"
}

func (j judge) doing(state State) string {
	switch session := j.Session; {
	case state == Unknown, state == Stopped, state == Dead:
		return ""
	case state == InTool:
		return j.Work.Open.Name
	case j.Presence == Starting:
		return "starting"
	case session.Status == StatusWaiting:
		return cmp.Or(session.WaitingFor, "dialog")
	case j.Failure.Error != "" && session.Status != StatusBusy:
		return j.Failure.Error
	case session.Status == StatusShell:
		return "background command"
	case session.Status == StatusIdle:
		return "at the prompt"
	case state == Working && j.LastTool != "":
		return j.LastTool
	case session.Status == StatusBusy:
		return "waiting for the model"
	}
	return j.LastEvent
}
