package history

import (
	"slices"
	"strings"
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

// story is one cell's part of the report, as its lines come in.
type story struct {
	Cell
	from, to time.Time
	events   []Event
	assumed  bool

	// last is the newest line that a pass wrote.
	last store.Line
	// state has held since since. spell is its event, and ruling the one that awaits
	// an outcome; each is -1 if there is none.
	state         string
	since         time.Time
	spell, ruling int
}

func newStory(series store.Series, from, to time.Time) *story {
	cell := Cell{Series: series, Time: map[Column]time.Duration{Unwatched: to.Sub(from)}, Remedies: map[rule.Action]int{}}
	return &story{Cell: cell, from: from, to: to, spell: -1, ruling: -1}
}

func (s *story) note(e Event) int {
	s.events = append(s.events, e)
	return len(s.events) - 1
}

func (s *story) add(line store.Line) {
	before := s.last
	if line.ByPass() {
		s.see(line)
	}
	switch line.Kind {
	case store.State:
		if s.DryRun && line.Action != "" && (line.Action != before.Action || line.State != before.State) {
			line.Kind = store.Ruling
			s.note(Event{Line: line, Outcome: NotTaken})
		}
	case store.Ruling:
		s.ruling = s.note(Event{Line: line, Outcome: Unrecorded})
	case store.Outcome:
		s.settle(line)
	case store.Notice:
		s.notice(line)
	default:
		s.note(Event{Line: line})
	}
}

// see takes the state that a pass found, and any gap before it.
func (s *story) see(line store.Line) {
	gap := line.UnwatchedSince
	if silent := gap.IsZero() && s.state != "" && line.Time.Sub(s.last.Time) > longestSilence; silent && s.DryRun {
		gap = s.last.Time
	} else if silent && line.Time.After(s.from) {
		s.assumed = true
	}
	if !gap.IsZero() && gap.Before(line.Time) && s.state != "" {
		s.unwatched(latest(gap, s.last.Time))
	}
	s.enter(line)
	s.last = line
}

func (s *story) unwatched(at time.Time) {
	s.enter(store.Line{Time: at, Role: s.Role, DryRun: s.DryRun, State: string(Unwatched)})
}

// enter begins a state. A routine one is news only as the end of a trouble.
func (s *story) enter(line store.Line) {
	if line.State == s.state {
		return
	}
	s.count(line.Time)
	wasTroubled := s.last.State != "" && !Routine(s.last.State)
	s.state, s.since, s.spell = line.State, line.Time, -1
	e := Event{Line: store.Line{Time: line.Time, Role: s.Role, DryRun: s.DryRun, Kind: store.State, State: line.State}}
	if !Routine(line.State) {
		e.Evidence = line.Evidence
		s.spell = s.note(e)
	} else if wasTroubled {
		s.note(e)
	}
}

// count ends the present state.
func (s *story) count(until time.Time) {
	if s.spell >= 0 {
		s.events[s.spell].Lasted = until.Sub(s.since)
	}
	if spent := until.Sub(latest(s.since, s.from)); s.state != "" && spent > 0 {
		s.Time[columnOf(s.state)] += spent
		s.Time[Unwatched] -= spent
	}
}

// settle gives the open ruling its outcome. If that was lost, the outcome stands for both.
func (s *story) settle(line store.Line) {
	if s.ruling < 0 || line.Action != "" && line.Action != s.events[s.ruling].Action {
		line.Kind = store.Ruling
		s.ruling = s.note(Event{Line: line})
	}
	e := &s.events[s.ruling]
	if s.ruling, e.Error = -1, line.Error; len(line.Evidence) > 0 {
		e.Evidence = line.Evidence
	}
	switch {
	case line.Error != "":
		e.Outcome = Failed
	case line.Action == "":
		e.Outcome = LeftAlone
	default:
		e.Outcome = Done
	}
}

// notice joins a notice to the event that it only repeats.
func (s *story) notice(line store.Line) {
	if n := len(s.events); n > 0 {
		e := &s.events[n-1]
		repeats := len(e.Evidence) > 0 && strings.Contains(line.Message, e.Evidence[0]) || line.Notice == rule.NoticeWell && Routine(e.State)
		if repeats && e.Notice == "" && line.Time.Sub(e.Time) < samePass {
			e.Notice, e.Message = line.Notice, line.Message
			return
		}
	}
	s.note(Event{Line: line})
}

// end carries the last state on to the last pass, which only the record knows of,
// and drops what was over before the period began.
func (s *story) end(record rule.Record) {
	watch, seen := record.Watch, s.last.Time
	if s.DryRun {
		watch = record.DryWatch
	}
	// A watchdog that has logged since this log's last line writes to another file.
	if watch.State == s.state && watch.Logged.Sub(seen) < samePass {
		seen = latest(seen, watch.Checked)
	} else {
		watch = rule.Watch{Checked: seen}
	}
	s.assumed = s.assumed || seen.Sub(s.last.Time) > longestSilence && seen.After(s.from)
	running := !watch.Overdue(s.to)
	if running && watch.Every > 0 || seen.After(s.to) {
		seen = s.to // The time until its next pass is no gap.
	}
	if !running && s.state != "" {
		s.unwatched(seen)
		seen = s.to
	}
	if s.count(seen); s.spell >= 0 {
		s.events[s.spell].Ongoing = true
	}
	s.events = slices.DeleteFunc(s.events, func(e Event) bool { return e.Time.Add(e.Lasted).Before(s.from) })
	for _, e := range s.events {
		if e.Kind == store.Ruling && e.Outcome != LeftAlone && e.Action != "" {
			s.Remedies[e.Action]++
		}
		if e.Outcome == Failed {
			s.Failed++
		}
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
