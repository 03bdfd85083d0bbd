package history

import (
	"time"

	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

const (
	// longestSilence is the most that a running watchdog leaves between a cell's lines:
	// it writes one an hour, and a pass may be late.
	longestSilence = 75 * time.Minute
	// samePass is how far apart two things can be that one pass did.
	samePass = time.Minute
)

// story builds one cell's part of the report, one line of the log at a time.
type story struct {
	Cell
	from, to  time.Time
	incidents *incidentList
	assumed   bool
	// loggedInPeriod is set once a line from inside the period has been added.
	loggedInPeriod bool

	// lastPass is the newest line that a pass wrote.
	lastPass store.Line
	// state is the cell's present state. Time up to countedUntil is in the totals.
	state        string
	countedUntil time.Time

	// Each of these is nil if there is none.
	stateEvent    *Event    // the start of the present state, unless it is routine
	openRuling    *Event    // the ruling that awaits its outcome
	lastEvent     *Event    // the newest event that a notice can be about
	trouble       *Incident // the trouble that is not over yet
	failedNotices *Incident // the latest run of notices that could not be sent
}

func newStory(series store.Series, incidents *incidentList) *story {
	from, to := incidents.From, incidents.To
	cell := Cell{
		Series:   series,
		Time:     map[Column]time.Duration{Unwatched: to.Sub(from)},
		Remedies: map[rule.Action]int{},
	}
	return &story{Cell: cell, from: from, to: to, incidents: incidents, countedUntil: from}
}

// hasNews reports whether the period holds anything about the cell.
func (s *story) hasNews() bool {
	return s.loggedInPeriod || s.Time[Unwatched] != s.to.Sub(s.from)
}

func (s *story) add(line store.Line) {
	if !line.Time.Before(s.from) {
		s.loggedInPeriod = true
	}
	previous := s.lastPass
	if line.ByPass() {
		s.addPass(line)
	}
	switch line.Kind {
	case store.State:
		isNew := line.Action != previous.Action || line.State != previous.State
		if s.DryRun && line.Action != "" && isNew {
			s.addRuling(line, NotTaken)
		}
	case store.Ruling:
		s.openRuling = s.addRuling(line, Unrecorded)
	case store.Outcome:
		s.addOutcome(line)
	case store.Notice:
		s.addNotice(line)
	default:
		s.incidents.begin(&Event{Line: line})
	}
}

// note adds an event to the present trouble, or makes an incident of it.
func (s *story) note(e *Event) *Incident {
	s.lastEvent = e
	if s.trouble == nil {
		return s.incidents.begin(e)
	}
	s.trouble.Events = append(s.trouble.Events, e)
	return s.trouble
}

// addPass takes the state that a pass found, and any gap before it.
func (s *story) addPass(line store.Line) {
	gapBegan := line.UnwatchedSince
	unexplainedSilence := gapBegan.IsZero() && s.state != "" && line.Time.Sub(s.lastPass.Time) > longestSilence
	switch {
	case unexplainedSilence && s.DryRun:
		gapBegan = s.lastPass.Time // Every release's dry run logs at least once an hour.
	case unexplainedSilence && line.Time.After(s.from):
		s.assumed = true
	}
	if s.state != "" && !gapBegan.IsZero() && gapBegan.Before(line.Time) {
		s.enter(string(Unwatched), latest(gapBegan, s.lastPass.Time), nil)
	}
	s.enter(line.State, line.Time, line.Evidence)
	s.lastPass = line
}

// enter begins a state. A routine one is news only as the end of a trouble.
func (s *story) enter(state string, at time.Time, evidence []string) {
	if state == s.state {
		return
	}
	s.countUntil(at)
	s.state = state
	s.stateEvent = nil

	e := &Event{Line: store.Line{Time: at, Role: s.Role, DryRun: s.DryRun, Kind: store.State, State: state}}
	wasTroubled := s.lastPass.State != "" && !Routine(s.lastPass.State)
	switch {
	case state == string(Unwatched):
		s.stateEvent = e
		s.trouble = nil
		s.incidents.begin(e)
	case !Routine(state):
		e.Evidence = evidence
		s.stateEvent = e
		s.trouble = s.note(e)
	case wasTroubled:
		s.note(e)
		s.trouble = nil
	}
}

// countUntil adds the present state's time to the totals. If the clock was set back,
// the time that repeats is counted once.
func (s *story) countUntil(until time.Time) {
	if s.stateEvent != nil {
		s.stateEvent.Lasted = max(until.Sub(s.stateEvent.Time), 0)
	}
	spent := until.Sub(s.countedUntil)
	if spent <= 0 {
		return
	}
	s.countedUntil = until
	if s.state != "" {
		s.Time[columnOf(s.state)] += spent
		s.Time[Unwatched] -= spent
	}
}

func (s *story) addRuling(line store.Line, outcome Outcome) *Event {
	line.Kind = store.Ruling
	e := &Event{Line: line, Outcome: outcome}
	s.note(e)
	s.countRemedy(e, 1)
	return e
}

func (s *story) countRemedy(ruling *Event, change int) {
	if ruling.Action == "" || ruling.Time.Before(s.from) {
		return
	}
	s.Remedies[ruling.Action] += change
	if s.Remedies[ruling.Action] == 0 {
		delete(s.Remedies, ruling.Action)
	}
}

// addOutcome settles the open ruling. If the ruling's line was lost, the outcome stands for both.
func (s *story) addOutcome(line store.Line) {
	ruling := s.openRuling
	s.openRuling = nil
	if ruling == nil || line.Action != "" && line.Action != ruling.Action {
		ruling = s.addRuling(line, Unrecorded)
	}
	ruling.Error = line.Error
	if len(line.Evidence) > 0 {
		ruling.Evidence = line.Evidence
	}
	switch {
	case line.Error != "":
		ruling.Outcome = Failed
		if !ruling.Time.Before(s.from) {
			s.Failed++
		}
	case line.Action == "":
		ruling.Outcome = LeftAlone
		s.countRemedy(ruling, -1)
	default:
		ruling.Outcome = Done
	}
}

// addNotice joins a notice to the event or the trouble that it is about.
func (s *story) addNotice(line store.Line) {
	last := s.lastEvent
	switch {
	case line.Error != "":
		s.addFailedNotice(line)
	case line.Notice == rule.NoticeGuest, line.Notice == rule.NoticeHookGone:
		s.incidents.begin(&Event{Line: line}) // These are not about the cell's state.
	case last != nil && last.Notice == "" && line.Time.Sub(last.Time) < samePass:
		last.Notice = line.Notice
		last.Message = line.Message
	default:
		s.note(&Event{Line: line})
	}
}

// addFailedNotice makes one incident of failures that follow each other with the same error.
func (s *story) addFailedNotice(line store.Line) {
	e := &Event{Line: line}
	if run := s.failedNotices; run != nil {
		previous := run.Events[len(run.Events)-1]
		if previous.Error == line.Error && line.Time.Sub(previous.Time) < longestSilence {
			run.Events = append(run.Events, e)
			return
		}
	}
	s.failedNotices = s.incidents.begin(e)
}

// end carries the last state on to the last pass. A pass that finds nothing new writes
// no line, so only the record knows when that was.
func (s *story) end(record rule.Record) {
	watch := record.Watch
	if s.DryRun {
		watch = record.DryWatch
	}
	lastLine := s.lastPass.Time
	// A watchdog that has logged since this log's last line writes to another file.
	writesThisLog := watch.State == s.state && watch.Logged.Sub(lastLine) < samePass
	if !writesThisLog {
		watch = rule.Watch{Checked: lastLine}
	}

	seenUntil := latest(lastLine, watch.Checked)
	if seenUntil.Sub(lastLine) > longestSilence && seenUntil.After(s.from) {
		s.assumed = true
	}
	stopped := watch.Overdue(s.to)
	awaitsNextPass := !stopped && watch.Every > 0
	if awaitsNextPass || seenUntil.After(s.to) {
		seenUntil = s.to
	}
	if stopped && s.state != "" {
		s.enter(string(Unwatched), seenUntil, nil)
		seenUntil = s.to
	}
	s.countUntil(seenUntil)
	if s.stateEvent != nil {
		s.stateEvent.Ongoing = true
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
