package rule

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// judge is a cell's evidence, with every stamp moved onto the present clock, and what
// follows from it. The state table reads it and never changes it.
type judge struct {
	Evidence
	Policy
	now time.Time
	// raw is the evidence as it was given.
	raw *Evidence

	// nudge is the watchdog's last wake or ping, and escape the interrupt that followed it.
	nudge, escape Attempt
	// failure is the API error that ended the last turn, if one did.
	failure APIFailure
	// activity is the newest sign of life in the session's files.
	activity Sign
	// screen is what has been seen in the pane since activity.
	screen Screen
	// life is the newest sign of life of any kind.
	life Sign
}

func newJudge(seen Evidence, p Policy, now time.Time) *judge {
	j := &judge{Evidence: seen, Policy: p.with(seen.Own), now: now, raw: &seen}
	j.adjustStamps()
	j.nudge = last(j.Record.tried(Wake, Ping))
	j.escape = j.findEscape()
	j.failure = j.findFailure()
	j.activity = j.findActivity()
	j.screen = j.compareScreen()
	j.life = newest(j.activity, j.lifeOnScreen())
	return j
}

// adjustStamps moves the evidence's times onto the present clock.
func (j *judge) adjustStamps() {
	stamps := []*time.Time{
		&j.Session.Started, &j.Session.StatusSince,
		&j.Journal.Progress, &j.Journal.Failure.At, &j.Journal.SettingsChanged,
		&j.Turn.Moved, &j.Turn.Prompted, &j.Turn.Responded, &j.Turn.Failure.At,
		&j.Renewal.Credentials, &j.Renewal.Response,
	}
	calls := []*time.Time{&j.Turn.Open.At, &j.Work.Open.At}
	j.Work.Subagents = slices.Clone(j.Work.Subagents)
	for i := range j.Work.Subagents {
		agent := &j.Work.Subagents[i]
		stamps = append(stamps, &agent.Moved)
		calls = append(calls, &agent.Open.At)
	}
	for _, t := range slices.Concat(stamps, calls) {
		*t = j.adjustForClockSteps(*t)
	}

	// A call that waited at a dialog has run only since the session turned busy again.
	for _, t := range calls {
		if j.Session.Status == StatusBusy && !t.IsZero() {
			*t = later(*t, j.Session.StatusSince)
		}
	}
}

// adjustForClockSteps allows for the suspends and clock steps since a stamp was made.
// A stamp in the future becomes the zero time.
func (j *judge) adjustForClockSteps(stamp time.Time) time.Time {
	return j.Record.Steps.adjustForClockSteps(stamp, j.now)
}

func (j *judge) since(t time.Time) time.Duration { return j.now.Sub(t) }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func newest(signs ...Sign) (latest Sign) {
	for _, sign := range signs {
		if sign.At.After(latest.At) {
			latest = sign
		}
	}
	return latest
}

// newestOf is newest for signs whose times have not been adjusted.
func (j *judge) newestOf(signs []Sign) (latest Sign) {
	for _, sign := range signs {
		latest = newest(latest, Sign{j.adjustForClockSteps(sign.At), sign.What})
	}
	return latest
}

// findEscape leaves out the interrupt of a tool call, which is no step of the ladder.
func (j *judge) findEscape() Attempt {
	escape := last(j.Record.tried(Interrupt))
	if escape.About != "" || !escape.At.After(j.nudge.At) {
		return Attempt{}
	}
	return escape
}

// findFailure asks both sources: the hook may be gone, and the transcript may lag behind it.
func (j *judge) findFailure() APIFailure {
	failure := j.Turn.Failure
	if failure.Error == "" && !j.Journal.Failure.At.Before(j.Turn.Moved) {
		failure = j.Journal.Failure
	}
	if j.wasLeftBehind(failure) {
		return APIFailure{}
	}
	return failure
}

// wasLeftBehind reports an error whose wake was long overdue when a person started this
// client. They have only opened an old conversation, and have asked for no turn.
func (j *judge) wasLeftBehind(f APIFailure) bool {
	// After the clock was set back, a client's own error can look older than the client.
	// Its status, which changed with that error, then looks as old.
	overdueFrom := later(f.At, f.ResetsAt).Add(2 * j.Threshold)
	longOverdue := j.Session.Started.After(overdueFrom) && j.Session.StatusSince.After(overdueFrom)
	isLaterRespawn := func(a Attempt) bool { return a.Kind == Respawn && a.At.After(f.At) }
	respawnedSince := slices.ContainsFunc(j.Record.Attempts, isLaterRespawn)
	return f.passes() && longOverdue && !respawnedSince
}

// findActivity leaves out what is only the echo of our own remedy, which would otherwise
// send a hung cell back to the foot of the ladder for ever.
func (j *judge) findActivity() Sign {
	started := Sign{j.Session.Started, "the session started"}
	sign := newest(j.newestOf(j.MarkerSigns), j.newestOf(j.Work.Changes), started)
	for _, agent := range j.Work.Subagents {
		sign = newest(sign, Sign{agent.Moved, "a subagent's transcript moved"})
	}
	if j.onlyAnsweredPing() {
		return sign
	}
	sign = newest(sign, j.newestOf(j.Journal.Signs))
	if j.interruptedInVain() {
		return sign
	}
	turned := Sign{j.Session.StatusSince, "the session turned " + string(j.Session.Status)}
	return newest(sign, Sign{j.Turn.Moved, "the transcript moved"}, turned)
}

// interruptedInVain reports that the turn is the one that our Escape began, and that it
// has had no response either.
func (j *judge) interruptedInVain() bool {
	if j.escape.At.IsZero() || j.Session.Status != StatusBusy {
		return false
	}
	t := j.Turn
	deliversNudge := t.Ours && t.Prompted.After(j.nudge.At)
	followsEscape := t.Prompted.Sub(j.escape.At) < j.Cycle && !InFuture(t.Responded, j.escape.At)
	noResponse := !t.Over && t.Responded.Before(t.Prompted) && !InFuture(t.Moved, t.Prompted)
	noHook := !j.newestOf(j.Journal.Signs).At.After(j.nudge.At)
	return deliversNudge && followsEscape && noResponse && noHook
}

// answeredAboutSubagent reports that the parent's last turn was its reply to our ping.
func (j *judge) answeredAboutSubagent() bool {
	pingedAboutSubagent := j.nudge.Kind == Ping && j.nudge.About != ""
	return pingedAboutSubagent && j.Session.Status == StatusBusy && j.Turn.Ours && j.Turn.Over
}

// onlyAnsweredPing reports that the parent has replied, but the subagent that the ping
// named is still as it was.
func (j *judge) onlyAnsweredPing() bool {
	stillStuck := func(a Subagent) bool { return a.ID == j.nudge.About && a.Moved.Before(j.nudge.At) }
	return j.answeredAboutSubagent() && slices.ContainsFunc(j.Work.Subagents, stillStuck)
}

// screenCounts reports whether what the screen shows can be the session's own work.
func (j *judge) screenCounts() bool { return j.Session.Status == StatusBusy && !j.onlyAnsweredPing() }

// compareScreen adds this look at the pane to the earlier looks in the same silence.
func (j *judge) compareScreen() Screen {
	old := j.Record.Screen
	if !j.screenCounts() || !j.Pane.HasPrompt {
		return old
	}
	s := Screen{Output: j.Pane.Output, Tokens: j.Pane.Tokens, Since: j.now, Retry: j.Pane.Retry}

	// Our own keys change the screen, so a look from before them cannot be compared.
	if old.Since.After(later(j.activity.At, last(j.Record.Attempts).At)) {
		s.Grew, s.RetryEnds = old.Grew, old.RetryEnds
		// In a narrow pane the count comes and goes, as the timer beside it changes width.
		s.Tokens = cmp.Or(s.Tokens, old.Tokens)
		if s.Output == old.Output && s.Tokens == old.Tokens {
			s.Since = old.Since
		}
		if j.Pane.ShowsMoreThan(old.Output, old.Tokens) {
			s.Grew = j.now
		}
	}
	if j.Pane.Grew {
		s.Grew = j.now
	}

	// An announcement that stays the same is a frozen one, and its wait runs out.
	announcedAnew := s.Retry != old.Retry || s.RetryEnds.IsZero()
	switch {
	case s.Retry == 0 && s.RetryEnds.After(j.now):
		s.RetryEnds = j.now
	case s.Retry != 0 && announcedAnew:
		s.RetryEnds = j.now.Add(s.Retry)
	}
	return s
}

// lifeOnScreen can only spare a session. It is no progress, and causes no action.
func (j *judge) lifeOnScreen() Sign {
	if !j.screenCounts() {
		return Sign{}
	}
	grew := Sign{j.screen.Grew, "its response grew on screen"}
	switch {
	case j.waitsToRetry():
		return grew
	case j.screen.RetryEnds.After(j.now): // The screen could not be read this time.
		return Sign{j.now, "it was last seen waiting to retry"}
	}
	return newest(grew, Sign{j.screen.RetryEnds, "its wait to retry ended"})
}

// progress is when the cell last showed that it works: by a response from the model,
// or by resting for a threshold after its start without an error.
func (j *judge) progress() time.Time {
	at := later(j.Journal.Progress, j.Turn.Responded)
	rested := j.Session.Started.Add(j.Threshold)
	if j.Session.Status.AtRest() && j.failure.Error == "" && rested.Before(j.now) {
		return later(at, rested)
	}
	return at
}

// openCall is the oldest call that has no result. A call that hands work to a
// subagent is judged by the subagent's own transcript.
func (j *judge) openCall() (oldest ToolCall) {
	calls := []ToolCall{j.Work.Open}
	if !j.Turn.Open.Delegates() || len(j.Work.Subagents) == 0 {
		calls = append(calls, j.Turn.Open)
	}
	for _, agent := range j.Work.Subagents {
		calls = append(calls, agent.Open)
	}
	for _, call := range calls {
		if call.isOpen() && (!oldest.isOpen() || call.At.Before(oldest.At)) {
			oldest = call
		}
	}
	return oldest
}

func (c ToolCall) isOpen() bool { return c.Name != "" }

// Delegates reports whether the call hands its work to a subagent.
func (c ToolCall) Delegates() bool { return c.Name == "Agent" || c.Name == "Task" }

func (c ToolCall) isMCP() bool { return strings.HasPrefix(c.Name, "mcp__") }
