package hooks

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"swarph/internal/file"
	"swarph/internal/tmux"
)

// Touch is the hook of activity-marker. It refreshes the marker of the session's cell,
// then reads the event from stdin and journals it. It prints nothing and never panics:
// what goes wrong is kept for Failures.
//
// A hung file system can hold it up without limit, so the caller sets a deadline.
func Touch(env Env, stdin *os.File) { runSilently(env, stdin, touch) }

// runSilently runs a hook in the session's directory, and logs its error or its panic.
func runSilently(env Env, stdin *os.File, hook func(env Env, dir string, stdin *os.File) error) {
	var dir string
	defer func() {
		if cause := recover(); cause != nil {
			defer func() { _ = recover() }()
			recordFailure(env, dir, fmt.Errorf("panic: %v", cause))
		}
	}()
	dir, err := env.StartDir()
	if err == nil {
		err = hook(env, dir, stdin)
	}
	if err != nil {
		recordFailure(env, dir, err)
	}
}

func touch(env Env, dir string, stdin *os.File) error {
	resolver := NewResolver(env)
	cell, err := resolver.FromDir(dir)
	if err != nil {
		return err
	}
	// The journal is evidence of its own, so it is kept when the marker fails.
	markerErr := resolver.CheckMarker(cell)
	if markerErr == nil {
		markerErr = touchMarker(cell.Marker)
	}
	journal := journalPath(env, cell.Role)
	if journal == "" {
		return markerErr
	}
	entry := newEntry(env, dir)
	entry.CellFile = cell.File
	entry.Marker = cell.Marker
	entry.markerInTemp = cell.markerInTemp
	entry.takePayload(readPayload(stdin))
	return errors.Join(markerErr, file.AppendLog(journal, entry.encode()))
}

// newEntry starts an entry with what the client puts in a hook's environment.
func newEntry(env Env, dir string) Entry {
	pid, _ := strconv.Atoi(env("CLAUDE_PID"))
	return Entry{
		Time:       time.Now(),
		PID:        pid,
		Entrypoint: env("CLAUDE_CODE_ENTRYPOINT"),
		TmuxSocket: tmux.SocketOf(env("TMUX")),
		TmuxPane:   env("TMUX_PANE"),
		ProjectDir: dir,
	}
}
