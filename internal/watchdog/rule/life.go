package rule

import (
	"slices"
	"strings"
	"time"
)

// judge is the evidence, with every stamp moved onto the present clock.
type judge struct {
	Evidence
	Policy
	now time.Time
	// raw is the evidence as it was given.
	raw *Evidence

	// nudge is the watchdog's last wake or ping, and escape the interrupt that followed it.
	nudge, escape Attempt
	failure       APIFailure
	life          Sign
	screen        Screen
}

func newJudge(seen Evidence, p Policy, now time.Time) *judge {
	j := &judge{Evidence: seen, Policy: p.with(seen.Own), now: now, raw: &seen, nudge: last(seen.Record.tried(Wake, Ping)), screen: seen.Record.Screen}
	if a := last(j.Record.tried(Interrupt)); a.About == "" && a.At.After(j.nudge.At) {
		j.escape = a
	}
	j.Work.Subagents = slices.Clone(j.Work.Subagents)
	stamps := []*time.Time{
		&j.Session.Started, &j.Session.StatusSince, &j.Journal.Progress, &j.Journal.Failure.At, &j.Journal.SettingsChanged,
		&j.Turn.Moved, &j.Turn.Prompted, &j.Turn.Responded, &j.Turn.Failure.At,
		&j.Renewal.Credentials, &j.Renewal.Response,
	}
	calls := []*time.Time{&j.Turn.Open.At, &j.Work.Open.At}
	for i := range j.Work.Subagents {
		stamps, calls = append(stamps, &j.Work.Subagents[i].Moved), append(calls, &j.Work.Subagents[i].Open.At)
	}
	for _, t := range append(stamps, calls...) {
		*t = j.steady(*t)
	}
	// A call that waited at a dialog has run only since the session turned busy again.
	for _, t := range calls {
		if !t.IsZero() && t.Before(j.Session.StatusSince) && j.Session.Status == StatusBusy {
			*t = j.Session.StatusSince
		}
	}

	// The hook may be gone, and the transcript may lag behind the hook.
	if j.failure = j.Turn.Failure; j.failure.Error == "" && !j.Journal.Failure.At.Before(j.Turn.Moved) {
		j.failure = j.Journal.Failure
	}
	j.life = j.findLife()
	if j.Session.Status == StatusBusy && j.Pane.HasPrompt && !j.onlyAnsweredPing() {
		j.screen = j.readScreen()
	}
	return j
}

func (j *judge) steady(stamp time.Time) time.Time { return j.Record.Steps.steady(stamp, j.now) }

func (j *judge) since(t time.Time) time.Duration { return j.now.Sub(t) }

func newest(signs ...Sign) (latest Sign) {
	for _, sign := range signs {
		if sign.At.After(latest.At) {
			latest = sign
		}
	}
	return latest
}

// newestOf is newest for signs as the files give them.
func (j *judge) newestOf(signs []Sign) (latest Sign) {
	for _, sign := range signs {
		latest = newest(latest, Sign{j.steady(sign.At), sign.What})
	}
	return latest
}

// findLife leaves out what is only the echo of our own remedy, which would otherwise
// send a hung cell back to the foot of the ladder for ever.
func (j *judge) findLife() Sign {
	life := newest(j.newestOf(j.Outside), j.newestOf(j.Work.Changes), Sign{j.Session.Started, "the session started"})
	for _, agent := range j.Work.Subagents {
		life = newest(life, Sign{agent.Moved, "a subagent's transcript moved"})
	}
	if j.onlyAnsweredPing() {
		return life
	}
	if life = newest(life, j.newestOf(j.Journal.Signs)); j.interruptedInVain() {
		return life
	}
	return newest(life, Sign{j.Turn.Moved, "the transcript moved"}, Sign{j.Session.StatusSince, "the session turned " + string(j.Session.Status)})
}

// interruptedInVain reports that the turn is the one that our Escape began, and that it
// has had no response either.
func (j *judge) interruptedInVain() bool {
	t := j.Turn
	begunByEscape := t.Ours && t.Prompted.After(j.nudge.At) && t.Prompted.Sub(j.escape.At) < j.Cycle && !InFuture(t.Responded, j.escape.At)
	silent := !t.Over && t.Responded.Before(t.Prompted) && !InFuture(t.Moved, t.Prompted) && !j.newestOf(j.Journal.Signs).At.After(j.nudge.At)
	return !j.escape.At.IsZero() && j.Session.Status == StatusBusy && begunByEscape && silent
}

// answeredAboutSubagent reports that the parent's last turn was its reply to our ping.
func (j *judge) answeredAboutSubagent() bool {
	return j.nudge.Kind == Ping && j.nudge.About != "" && j.Session.Status == StatusBusy && j.Turn.Ours && j.Turn.Over
}

// onlyAnsweredPing reports that the subagent that the ping named is still as it was.
func (j *judge) onlyAnsweredPing() bool {
	return j.answeredAboutSubagent() &&
		slices.ContainsFunc(j.Work.Subagents, func(a Subagent) bool { return a.ID == j.nudge.About && a.Moved.Before(j.nudge.At) })
}

// readScreen compares the pane with the last look in this silence. One from before
// an attempt of ours is no good, since our own keys change the screen.
func (j *judge) readScreen() Screen {
	old, s := j.Record.Screen, Screen{Output: j.Pane.Output, Since: j.now, Retry: j.Pane.Retry}
	if old.Since.After(j.life.At) && old.Since.After(last(j.Record.Attempts).At) {
		if s.Grew, s.RetryEnds = old.Grew, old.RetryEnds; s.Output == old.Output {
			s.Since = old.Since
		} else if s.Output != "" {
			s.Grew = j.now
		}
	}
	if j.Pane.Grew {
		s.Grew = j.now
	}
	switch {
	case s.Retry == 0 && s.RetryEnds.After(j.now):
		s.RetryEnds = j.now
	case s.Retry != 0 && (s.Retry != old.Retry || s.RetryEnds.IsZero()):
		// An announcement that stays the same is a frozen one, and runs out.
		s.RetryEnds = j.now.Add(s.Retry)
	}
	return s
}

// lifeOnScreen may only ever spare a session: it is no progress, and causes no action.
func (j *judge) lifeOnScreen() Sign {
	if j.onlyAnsweredPing() {
		return Sign{}
	}
	return newest(Sign{j.screen.Grew, "its output grew on screen"}, Sign{j.screen.RetryEnds, "its wait to retry ended"})
}

// progress is when the cell last showed that it works: by a response from the model,
// or by resting for a threshold without coming to grief.
func (j *judge) progress() time.Time {
	at := newest(Sign{At: j.Journal.Progress}, Sign{At: j.Turn.Responded}).At
	if rested := j.Session.Started.Add(j.Threshold); j.Session.Status.AtRest() && j.failure.Error == "" && rested.Before(j.now) && rested.After(at) {
		return rested
	}
	return at
}

// openCall is the oldest call that has no result. A call that hands work to a
// subagent is judged by the subagent's own transcript.
func (j *judge) openCall() (oldest ToolCall) {
	calls := []ToolCall{j.Work.Open}
	if !j.Turn.Open.delegates() || len(j.Work.Subagents) == 0 {
		calls = append(calls, j.Turn.Open)
	}
	for _, agent := range j.Work.Subagents {
		calls = append(calls, agent.Open)
	}
	for _, call := range calls {
		if call.Name != "" && (oldest.Name == "" || call.At.Before(oldest.At)) {
			oldest = call
		}
	}
	return oldest
}

func (c ToolCall) delegates() bool { return c.Name == "Agent" || c.Name == "Task" }

func (c ToolCall) isMCP() bool { return strings.HasPrefix(c.Name, "mcp__") }
