package probe

import (
	"cmp"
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
	if _, err := os.Stat(dir); err == nil && !file.SameDir(dir, o.Cell.Dir) {
		o.OtherDirs = append(o.OtherDirs, dir)
		o.note("role %s is in use from two directories: %s and %s", o.Cell.Role, o.Cell.Dir, dir)
	}
}

// byGuest reports whether the journal shows an entry to be another session's than
// the one judged. Clients before 2.1.220 give no pid, so the pane has to tell.
func (o *Cell) byGuest(e hooks.Entry) bool {
	c := o.client
	switch pid := cmp.Or(o.process.PID, c.Process.PID); {
	case e.PID != 0 && pid != 0:
		return e.PID != pid
	case e.Entrypoint != "" && e.Entrypoint != claude.InteractiveEntrypoint:
		return true
	}
	return e.Entrypoint != "" && c.Pane != "" && e.TmuxPane != c.Pane || o.Cell.File != "" && o.homeOf(e) != o.Cell.Dir
}

// readActivity reads back through the journal to the session's own last word.
func (o *Cell) readActivity(journal *journal) {
	now := time.Now()
	started := cmp.Or(o.session.Started, o.client.Started)
	var anyones time.Time
	journal.entries(func(e hooks.Entry) bool {
		if rule.InFuture(e.Time, now) {
			return true
		}
		if e.Time.After(anyones) {
			anyones = e.Time
		}
		if e.Time.Before(started) || o.byGuest(e) {
			return !e.Time.Before(started)
		}
		if o.last.Time.IsZero() {
			o.last = e
		}
		if e.Event != hooks.StopFailure && e.Time.After(o.seen.Observed.Progress) {
			o.seen.Observed.Progress = e.Time
		}
		// A subagent's events come before and after its parent's, and end no turn.
		return e.AgentID != "" || o.countFailure(e)
	})

	signs := []rule.Sign{{At: o.last.Time, What: strings.TrimSpace("the hook ran on " + cmp.Or(string(o.last.Event), "an unknown event") + " " + o.last.Tool)}}
	// A touch that the journal has an entry for is that entry's, a guest's included.
	// A live guest's entry may have come just after the journal was read.
	if touched, err := o.Cell.Touched(); err != nil {
		o.note("%v", err)
	} else if touched.After(anyones) && (len(o.guests) == 0 || touched.Before(o.clock.Wall.Add(-time.Second))) {
		signs = append(signs, rule.Sign{At: touched, What: "the marker was touched"})
	}
	if cursor, err := os.Stat(o.Cell.Cursor); err == nil {
		signs = append(signs, rule.Sign{At: cursor.ModTime(), What: "the cursor moved"})
	}
	for _, sign := range signs {
		if rule.InFuture(sign.At, now) {
			o.note("not counted, since it is dated in the future: %s", sign.What)
		}
	}
	o.seen.Activity = rule.Newest(now, signs...)
	if o.seen.Presence != rule.Live && o.last.Time.After(o.client.Seen) && o.client.Known() && claude.ValidSessionID(o.last.SessionID) {
		o.client.SessionID, o.client.Seen = o.last.SessionID, o.last.Time
	}
}

// countFailure adds an entry to the run of failed turns, and reports whether the
// run may go on further back. /clear or a later prompt puts a failure behind it.
func (o *Cell) countFailure(e hooks.Entry) bool {
	failure, session := &o.seen.Failure, o.session
	if e.Event != hooks.StopFailure || e.SessionID != session.ID || failure.InARow == 0 && session.Prompted.After(e.Time) {
		return false
	}
	if failure.InARow++; failure.InARow == 1 {
		failure.Error, failure.At = cmp.Or(e.APIError, "unknown"), e.Time
	}
	return failure.InARow < recentEntries
}
