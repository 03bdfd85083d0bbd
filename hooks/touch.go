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

// Touch is the hook. It refreshes the marker of the session's cell, then reads
// the event from stdin and journals it. It prints nothing and never panics:
// what goes wrong is kept for Failures.
//
// A hung file system can hold it up without limit, so the caller sets a deadline.
func Touch(env Env, stdin *os.File) {
	var dir string
	defer func() {
		if p := recover(); p != nil {
			defer func() { _ = recover() }()
			recordFailure(env, dir, fmt.Errorf("panic: %v", p))
		}
	}()
	dir, err := env.StartDir()
	if err == nil {
		err = touch(env, dir, stdin)
	}
	if err != nil {
		recordFailure(env, dir, err)
	}
}

func touch(env Env, dir string, stdin *os.File) error {
	cell, err := NewResolver(env).FromDir(dir)
	if err != nil {
		return err
	}
	// The journal is evidence of its own, so it is kept when the marker fails.
	markerErr := touchMarker(cell.Marker)
	journal := journalPath(env, cell.Role)
	if journal == "" {
		return markerErr
	}
	entry := Entry{
		Time:       time.Now(),
		Entrypoint: env("CLAUDE_CODE_ENTRYPOINT"),
		TmuxSocket: tmux.SocketOf(env("TMUX")),
		TmuxPane:   env("TMUX_PANE"),
		ProjectDir: dir,
		CellFile:   cell.File,
		Marker:     cell.Marker, markerInTemp: cell.markerInTemp,
	}
	entry.PID, _ = strconv.Atoi(env("CLAUDE_PID"))
	entry.takePayload(readPayload(stdin))
	return errors.Join(markerErr, file.AppendLog(journal, entry.encode()))
}
