package watchdog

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
)

const (
	// recentEntries is enough to see who has been using the role lately.
	recentEntries = 16
	recentSpan    = 24 * time.Hour
)

func (o *observation) readRecent() {
	o.failed(hooks.ReadJournal(o.Env, o.cell.Role, file.WholeLog, func(e hooks.Entry) bool {
		o.recent = append(o.recent, e)
		if dir := o.homeOf(e); dir != o.cell.Dir && o.clock.Wall.Sub(e.Time) < recentSpan {
			o.alsoUsedFrom(dir)
		}
		return len(o.recent) < recentEntries
	}))
}

// homeOf is the directory of the cell that wrote an entry.
func (o *observation) homeOf(e hooks.Entry) string {
	switch {
	case e.CellFile != "" && e.CellFile == o.cell.File:
		return o.cell.Dir
	case filepath.Base(e.CellFile) == cellyaml.Name && strings.HasPrefix(e.ProjectDir+"/", filepath.Dir(e.CellFile)+"/"):
		return filepath.Dir(e.CellFile)
	case o.cell.File != "" && strings.HasPrefix(e.ProjectDir, o.cell.Dir+"/"):
		return o.cell.Dir
	}
	return cmp.Or(e.ProjectDir, o.cell.Dir)
}

func (o *observation) alsoUsedFrom(dir string) {
	if slices.Contains(o.otherDirs, dir) {
		return
	}
	if _, err := os.Stat(dir); err == nil && !file.SameDir(dir, o.cell.Dir) {
		o.otherDirs = append(o.otherDirs, dir)
		o.note("role %s is in use from two directories: %s and %s", o.cell.Role, o.cell.Dir, dir)
	}
}

// byGuest reports whether the journal shows an entry to be another session's than
// the one judged. Clients before 2.1.220 give no pid, so the pane has to tell.
func (o *observation) byGuest(e hooks.Entry) bool {
	c := o.seen.Memory.Client
	switch pid := cmp.Or(o.process.PID, c.Process.PID); {
	case e.PID != 0 && pid != 0:
		return e.PID != pid
	case e.Entrypoint != "" && e.Entrypoint != claude.InteractiveEntrypoint:
		return true
	}
	return e.Entrypoint != "" && c.Pane != "" && e.TmuxPane != string(c.Pane) || o.cell.File != "" && o.homeOf(e) != o.cell.Dir
}

// readActivity reads back through the journal to the session's own last word.
func (o *observation) readActivity(touched time.Time) {
	now, memory := time.Now(), &o.seen.Memory
	started := cmp.Or(o.seen.Session.Started, memory.Client.Started)
	var anyones time.Time
	o.failed(hooks.ReadJournal(o.Env, o.cell.Role, file.WholeLog, func(e hooks.Entry) bool {
		if inFuture(e.Time, now) {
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
		if e.Event != hooks.StopFailure {
			memory.progressed(e.Time)
		}
		// A subagent's events come before and after its parent's, and end no turn.
		return e.AgentID != "" || o.countFailure(e)
	}))

	signs := []Sign{{o.last.Time, strings.TrimSpace("the hook ran on " + cmp.Or(string(o.last.Event), "an unknown event") + " " + o.last.Tool)}}
	// A touch that the journal has an entry for is that entry's, a guest's included.
	if touched.After(anyones) {
		signs = append(signs, Sign{touched, "the marker was touched"})
	}
	if cursor, err := os.Stat(o.cell.Cursor); err == nil {
		signs = append(signs, Sign{cursor.ModTime(), "the cursor moved"})
	}
	for _, sign := range signs {
		if inFuture(sign.At, now) {
			o.note("not counted, since it is dated in the future: %s", sign.What)
		}
	}
	o.seen.Activity = newest(now, signs...)
	if o.seen.Presence != Live && o.last.Time.After(memory.Client.Seen) && memory.Client.known() && claude.ValidSessionID(o.last.SessionID) {
		memory.Client.SessionID, memory.Client.Seen = o.last.SessionID, o.last.Time
	}
}

// countFailure adds an entry to the run of failed turns, and reports whether the
// run may go on further back. /clear or a later prompt puts a failure behind it.
func (o *observation) countFailure(e hooks.Entry) bool {
	failure, session := &o.seen.Failure, o.seen.Session
	if e.Event != hooks.StopFailure || e.SessionID != session.ID || failure.InARow == 0 && session.Prompted.After(e.Time) {
		return false
	}
	if failure.InARow++; failure.InARow == 1 {
		failure.Error, failure.At = cmp.Or(e.APIError, "unknown"), e.Time
	}
	return failure.InARow < recentEntries
}
