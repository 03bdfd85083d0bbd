package hooks

import (
	"errors"
	"fmt"
	"os"
	"time"

	"swarph/cellyaml"
	"swarph/internal/file"
	"swarph/internal/proc"
)

// RecordSession is the hook of session-events. It reads a SessionStart or a SessionEnd from
// stdin and journals it, and never touches a marker. Like Touch, it prints nothing, never
// panics, and leaves the deadline to its caller.
func RecordSession(env Env, stdin *os.File) { runSilently(env, stdin, recordSession) }

func recordSession(env Env, dir string, stdin *os.File) error {
	entry := newEntry(env, dir)
	// Look at the client first, since it may be on its way out.
	if client, found := proc.Find(entry.PID); found && entry.PID > 0 {
		entry.PIDStart = client.Start
		entry.Terminal = terminalOf(client)
	}
	entry.takePayload(readPayload(stdin))
	if entry.Event.IsActivity() {
		return fmt.Errorf("record-session expects a SessionStart or a SessionEnd on stdin, not %q", entry.Event)
	}

	resolver := NewResolver(env)
	cell, resolveErr := resolver.FromDir(dir)
	entry.CellFile = cell.File
	role := cell.Role
	if resolveErr != nil {
		// The directory may have moved, or its cell file broken, since the session began.
		// A start with no end reads as a crash, so the end must still be recorded.
		role = resolver.roleThatJournalled(entry)
	}
	if role == "" || env.StateDir() == "" {
		return resolveErr
	}
	return errors.Join(resolveErr, file.AppendLog(journalPath(env, role), entry.encode()))
}

func terminalOf(client proc.Process) Terminal {
	// For "no terminal", Linux has 0 and macOS has -1.
	if client.Terminal == 0 || client.Terminal == -1 {
		return TerminalAbsent
	}
	return TerminalPresent
}

// roleThatJournalled returns the role whose journal has the newest line by the same client, or "".
func (r *Resolver) roleThatJournalled(entry Entry) cellyaml.Role {
	var found cellyaml.Role
	var newest time.Time
	roles, _ := r.Known()
	for _, role := range roles {
		_ = ReadAllEvents(r.env, role, recallWindow, func(e Entry) bool {
			sameClient := e.PID == entry.PID && e.ProjectDir == entry.ProjectDir
			if sameClient && e.Time.After(newest) {
				found, newest = role, e.Time
			}
			return !sameClient
		})
	}
	return found
}
