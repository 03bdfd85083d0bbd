package probe

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/watchdog/rule"
)

// lateLine is how long after its turn's end a call's line may be written.
const lateLine = 2 * time.Second

// activity is what the hook has recorded of a session.
type activity struct {
	// own are its newest lines, those of its start and end among them.
	own     lines
	journal rule.Journal
	// markerSigns are the marker and the cursor, where the journal does not account for them.
	markerSigns []rule.Sign
	notes       []string
}

func (s *Snapshot) readActivity(sub subject, found sighting, journal *journal) activity {
	own, anyones := readOwnLines(journal, sub.cell, found)
	// A session that has written nothing here may have written under its role of before.
	client := found.client
	if client.Known() && !client.Ended.StaysDown() && !slices.ContainsFunc(own, isParents) {
		for _, line := range s.inv.Lines(client.Conversation.ID, client.Process.PID, found.born()) {
			if line.Role != sub.cell.Role {
				own = append(own, line.Entry)
			}
		}
	}
	a := activity{own: own, journal: summarize(own, found.file())}
	a.journal.GuestFailure = lastHeadlessFailure(sub.recent)
	if found.session.Live() {
		a.journal.SettingsChanged = settingsChanged(found.session.ConfigDir)
	}

	// A touch that the journal has an entry for is that entry's, a guest's included.
	// A live guest's entry may have come just after the journal was read.
	touched, err := sub.cell.Touched()
	mayBeGuests := len(found.guests) > 0 && !touched.Before(s.now().Add(-time.Second))
	markerNamed := sub.cell.NamesMarker() || s.machine.Overrides.Marker != ""
	if err != nil {
		a.notes = []string{err.Error()}
	} else if touched.After(anyones) && !mayBeGuests && (markerNamed || isOurs(sub.cell.Marker)) {
		a.markerSigns = append(a.markerSigns, rule.Sign{At: touched, What: "the marker was touched"})
	}
	cursor, err := os.Stat(sub.cell.Cursor)
	cursorNamed := sub.cell.NamesCursor() || s.machine.Overrides.Cursor != ""
	if err == nil && (cursorNamed || isOurs(sub.cell.Cursor)) {
		a.markerSigns = append(a.markerSigns, rule.Sign{At: cursor.ModTime(), What: "the cursor moved"})
	}
	return a
}

// isOurs reports whether this user owns a file. Another user with the same role has the
// same default paths in a shared temporary directory.
func isOurs(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Sys().(*syscall.Stat_t).Uid == uint32(os.Geteuid())
}

func settingsChanged(configDir string) time.Time {
	info, err := os.Stat(filepath.Join(configDir, "settings.json"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// readOwnLines reads back through the journal to the session's own last words. It also
// returns when any session last touched the marker. The lines are only roughly in order,
// since the client does not wait for PreToolUse.
func readOwnLines(journal *journal, cell hooks.Cell, found sighting) (own lines, anyones time.Time) {
	born, older, hasParents := found.born(), 0, false
	for e := range journal.entries {
		if isActivity(e) && e.Time.After(anyones) && !rule.InFuture(e.Time, time.Now()) {
			anyones = e.Time
		}
		switch {
		case e.Time.Before(born):
			older++
		case !byGuest(e, cell, found.client):
			own = append(own, e)
			hasParents = hasParents || isActivity(e) && isParents(e)
		}
		if older >= recentEntries || hasParents && len(own) >= recentEntries {
			break
		}
	}
	return own, anyones
}

// byGuest reports whether the journal shows an entry to be another session's than
// the client's. Clients before 2.1.220 give no pid, so the pane has to tell. A cell
// with no session of its own, such as a loop of "claude -p", is judged by them all.
func byGuest(e hooks.Entry, cell hooks.Cell, c rule.Client) bool {
	headless := e.Entrypoint != claude.InteractiveEntrypoint
	otherPane := c.Place.Pane != "" && e.TmuxPane != c.Place.Pane
	switch {
	case c.Known() && e.PID != 0:
		return e.PID != c.Process.PID
	case c.Known() && e.Entrypoint != "" && (headless || otherPane):
		return true
	}
	return cell.File != "" && !file.SameDir(homeOf(e, cell), cell.Dir)
}

// summarize leaves out a session's start and end, which are neither life nor progress.
func summarize(all lines, session claude.Session) rule.Journal {
	own := slices.DeleteFunc(slices.Clone(all), func(e hooks.Entry) bool { return !isActivity(e) })
	last := own.newest(isActivity)
	j := rule.Journal{
		Event:    string(last.Event),
		Tool:     last.Tool,
		Progress: own.newest(func(e hooks.Entry) bool { return e.Event != hooks.StopFailure }).Time,
		Failure:  standingFailure(own, session),
	}
	for _, e := range own {
		what := strings.TrimSpace("the hook ran on " + cmp.Or(string(e.Event), "an unknown event") + " " + e.Tool)
		j.Signs = append(j.Signs, rule.Sign{At: e.Time, What: what})
	}
	return j
}

// standingFailure is the error that ended the session's last turn. /clear, a later prompt
// or a later call puts a failure behind it.
func standingFailure(own lines, session claude.Session) rule.APIFailure {
	failed := own.newest(func(e hooks.Entry) bool { return e.Event == hooks.StopFailure && isParents(e) })
	calledSince := own.newest(isParentsCall).Time.Sub(failed.Time) >= lateLine
	if failed.SessionID != session.ID || session.Prompted.After(failed.Time) || calledSince {
		return rule.APIFailure{}
	}
	inARow := 0
	for _, e := range own {
		if endsTurn(e) && e.Event != hooks.StopFailure {
			break
		}
		if endsTurn(e) {
			inARow++
		}
	}
	if inARow == 0 {
		return rule.APIFailure{}
	}
	return rule.APIFailure{Error: cmp.Or(failed.APIError, "unknown"), At: failed.Time, InARow: inARow}
}

// lastHeadlessFailure is how the last turn of a headless session ended. Its Error is "" if that went well.
func lastHeadlessFailure(recent lines) rule.APIFailure {
	for _, e := range recent {
		if e.Entrypoint != "" && e.Entrypoint != claude.InteractiveEntrypoint && endsTurn(e) {
			return rule.APIFailure{Error: e.APIError, At: e.Time}
		}
	}
	return rule.APIFailure{}
}
