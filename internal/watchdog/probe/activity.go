package probe

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/watchdog/rule"
)

const (
	// recentEntries is enough to see who has been using the role lately.
	recentEntries = 16
	recentSpan    = 24 * time.Hour
	// lateLine is how long after its turn's end a call's line may be written.
	lateLine = 2 * time.Second
)

func (o *Cell) readRecent(journal *journal) {
	for e := range journal.entries {
		if dir := o.homeOf(e); dir != o.Cell.Dir && o.clock.Wall.Sub(e.Time) < recentSpan {
			o.alsoUsedFrom(dir)
		}
		if o.recent = append(o.recent, e); len(o.recent) == recentEntries {
			break
		}
	}
}

// homeOf is the directory of the cell that wrote an entry.
func (o *Cell) homeOf(e hooks.Entry) string {
	switch {
	case e.CellFile != "" && e.CellFile == o.Cell.File:
		return o.Cell.Dir
	case filepath.Base(e.CellFile) == cellyaml.Name && strings.HasPrefix(e.ProjectDir+"/", filepath.Dir(e.CellFile)+"/"):
		return filepath.Dir(e.CellFile)
	case o.Cell.File != "" && strings.HasPrefix(e.ProjectDir, o.Cell.Dir+"/"):
		return o.Cell.Dir
	}
	return cmp.Or(e.ProjectDir, o.Cell.Dir)
}

func (o *Cell) alsoUsedFrom(dir string) {
	if slices.Contains(o.OtherDirs, dir) {
		return
	}
	if file.Exists(dir) && !file.SameDir(dir, o.Cell.Dir) {
		o.OtherDirs = append(o.OtherDirs, dir)
		o.note("role %s is in use from two directories: %s and %s", o.Cell.Role, o.Cell.Dir, dir)
	}
}

// byGuest reports whether the journal shows an entry to be another session's than
// the one judged. Clients before 2.1.220 give no pid, so the pane has to tell. A cell
// with no session of its own, such as a loop of "claude -p", is judged by them all.
func (o *Cell) byGuest(e hooks.Entry) bool {
	switch c := o.client; {
	case !c.Known():
	case e.PID != 0:
		return e.PID != c.Process.PID
	case e.Entrypoint != "" && (e.Entrypoint != claude.InteractiveEntrypoint || c.Place.Pane != "" && e.TmuxPane != c.Place.Pane):
		return true
	}
	return o.Cell.File != "" && !file.SameDir(o.homeOf(e), o.Cell.Dir)
}

// born is when the session judged began. Older entries are an earlier client's.
func (o *Cell) born() time.Time {
	if o.session.live() {
		return o.session.born(o.clock)
	}
	return o.client.Process.Started
}

// readActivity reads back through the journal to the session's own last words. The
// lines are only roughly in order, since the client does not wait for PreToolUse.
func (o *Cell) readActivity(journal *journal) {
	var anyones time.Time
	born, older, parents := o.born(), 0, 0
	for e := range journal.entries {
		if e.Time.After(anyones) && !rule.InFuture(e.Time, time.Now()) {
			anyones = e.Time
		}
		if e.Time.Before(born) {
			older++
		} else if !o.byGuest(e) {
			if o.own = append(o.own, e); e.AgentID == "" {
				parents++
			}
		}
		if older >= recentEntries || parents > 0 && len(o.own) >= recentEntries {
			break
		}
	}
	o.seen.Journal = o.summarize()

	// A touch that the journal has an entry for is that entry's, a guest's included.
	// A live guest's entry may have come just after the journal was read.
	if touched, err := o.Cell.Touched(); err != nil {
		o.note("%v", err)
	} else if touched.After(anyones) && (len(o.guests) == 0 || touched.Before(o.clock.Wall.Add(-time.Second))) {
		o.seen.Outside = append(o.seen.Outside, rule.Sign{At: touched, What: "the marker was touched"})
	}
	if cursor, err := os.Stat(o.Cell.Cursor); err == nil {
		o.seen.Outside = append(o.seen.Outside, rule.Sign{At: cursor.ModTime(), What: "the cursor moved"})
	}

	// A client that is gone may have changed conversations since the last pass.
	c := &o.client.Conversation
	if e := o.newest(func(hooks.Entry) bool { return true }); o.seen.Presence != rule.Live && o.client.Known() && e.Time.After(c.Seen) && claude.ValidSessionID(e.SessionID) {
		c.ID, c.Seen = e.SessionID, e.Time
	}
}

// newest returns the latest of the session's own entries that fit, or the zero Entry.
func (o *Cell) newest(fits func(hooks.Entry) bool) (latest hooks.Entry) {
	for _, e := range o.own {
		if fits(e) && e.Time.After(latest.Time) {
			latest = e
		}
	}
	return latest
}

func isParentsCall(e hooks.Entry) bool { return e.Event == hooks.PreToolUse && e.AgentID == "" }

// A subagent's events come before and after its parent's, and end no turn.
func endsTurn(e hooks.Entry) bool {
	return (e.Event == hooks.Stop || e.Event == hooks.StopFailure) && e.AgentID == ""
}

func (o *Cell) summarize() (j rule.Journal) {
	for _, e := range o.own {
		j.Signs = append(j.Signs, rule.Sign{At: e.Time, What: strings.TrimSpace("the hook ran on " + cmp.Or(string(e.Event), "an unknown event") + " " + e.Tool)})
	}
	last := o.newest(func(hooks.Entry) bool { return true })
	j.Event, j.Tool = string(last.Event), last.Tool
	failed := o.newest(func(e hooks.Entry) bool { return e.Event == hooks.StopFailure && e.AgentID == "" })
	j.Progress = o.newest(func(e hooks.Entry) bool { return e.Event != hooks.StopFailure }).Time

	// /clear, a later prompt or a later call puts a failure behind it.
	if failed.SessionID == o.session.ID && !o.session.Prompted.After(failed.Time) && o.newest(isParentsCall).Time.Sub(failed.Time) < lateLine {
		for _, e := range o.own {
			if endsTurn(e) && e.Event != hooks.StopFailure {
				break
			} else if endsTurn(e) {
				j.Failure = rule.APIFailure{Error: cmp.Or(failed.APIError, "unknown"), At: failed.Time, InARow: j.Failure.InARow + 1}
			}
		}
	}
	for _, e := range o.recent {
		if e.Entrypoint != "" && e.Entrypoint != claude.InteractiveEntrypoint && endsTurn(e) {
			j.GuestFailure = rule.APIFailure{Error: e.APIError, At: e.Time}
			break
		}
	}
	if o.session.live() {
		if settings, err := os.Stat(filepath.Join(o.session.ConfigDir, "settings.json")); err == nil {
			j.SettingsChanged = settings.ModTime()
		}
	}
	return j
}

// readTurns reads the end of the cell's transcript, and of each guest's.
func (o *Cell) readTurns() {
	o.seen.Turn, o.transcript = o.readOwnTurn()
	askQuestion(&o.seen.Turn, o.session.Session, o.transcript)

	for _, s := range o.guests {
		turn, transcript := readTurn(s.ConfigDir, s.ID, s.born(o.clock))
		if askQuestion(&turn, s.Session, transcript); transcript != "" {
			agents, _ := claude.ReadSubagents(transcript, s.born(o.clock))
			for _, agent := range agents {
				if turn.Open = cmp.Or(turn.Open, rule.ToolCall(agent.Open)); agent.Progress.After(turn.Moved) {
					turn.Moved = agent.Progress
				}
			}
		}
		o.seen.Guests = append(o.seen.Guests, rule.Guest{Name: describeGuest(s), Session: s.facts(), Turn: turn})
	}
}

func (o *Cell) readOwnTurn() (turn rule.Turn, transcript string) {
	switch c := o.client.Conversation; {
	case o.seen.OnlyGuests && o.session.live():
		return readTurn(o.session.ConfigDir, o.session.ID, o.born())
	case c.ID != "":
		return readTurn(c.ConfigDir, c.ID, o.born())
	}
	return turn, ""
}

// Unfinished returns the work that ends, or has ended, with the cell's client.
func (o *Cell) Unfinished() rule.Unfinished {
	return readUnfinished(traces{
		turn: o.seen.Turn, status: rule.Status(o.session.Status), transcript: o.transcript,
		born: o.born(), lastEnd: o.newest(endsTurn),
	})
}

// Resumable returns the conversation that a new client can resume, or "" if it has had
// no turn. It is an error if there has been a turn and the transcript cannot be read.
func (o *Cell) Resumable() (id string, err error) {
	c := o.client.Conversation
	if c.ID == "" || o.seen.Turn.Fault == "" {
		return c.ID, nil
	}
	resumable, err := claude.Resumable(c.ConfigDir, c.ID)
	if resumable {
		return c.ID, nil
	}
	if err == nil && !o.newest(func(e hooks.Entry) bool { return e.SessionID == c.ID }).Time.IsZero() {
		err = errors.New(o.seen.Turn.Fault + ", though it has had a turn")
	}
	return "", err
}
