// Package rundir reads and appends to a fleet's run directory: the registry, the
// queue, the escalations and the monitor's own log. Nothing in it is ever
// rewritten or tidied. It decides nothing about a lane's health.
package rundir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"swarph/internal/file"
)

// Name is a lane's name.
type Name string

const nameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-"

// ParseName checks that s matches [a-z][a-z0-9-]*.
func ParseName(s string) (Name, error) {
	startsWithLetter := s != "" && 'a' <= s[0] && s[0] <= 'z'
	if !startsWithLetter || strings.Trim(s, nameCharacters) != "" {
		const rule = "use lower-case letters, digits and hyphens, starting with a letter"
		return "", fmt.Errorf("%.80q is not a lane name: %s", s, rule)
	}
	return Name(s), nil
}

// Dir is the absolute path of a run directory.
type Dir string

// recordLimitMB bounds the registry, the queue and the two logs.
const recordLimitMB = 64

func (d Dir) path(names ...string) string { return filepath.Join(string(d), filepath.Join(names...)) }

// Heartbeats is the directory of heartbeat files.
func (d Dir) Heartbeats() string { return d.path("heartbeats") }

// Heartbeat is the heartbeat file with a lane's name. See Lane.File.
func (d Dir) Heartbeat(lane Name) string { return d.path("heartbeats", string(lane)+".md") }

// Brief is a lane's brief.
func (d Dir) Brief(lane Name) string { return d.path("briefs", string(lane)+".md") }

// Report is a lane's report file.
func (d Dir) Report(lane Name) string { return d.path("reports", string(lane)+".md") }

// Holds reports whether a real path is one of the run's own files.
func (d Dir) Holds(path string) bool {
	root, _ := filepath.EvalSymlinks(string(d))
	relative, inside := strings.CutPrefix(path, root+"/")
	entry, _, _ := strings.Cut(relative, "/")
	own := []string{"heartbeats", "briefs", "reports", registryFile, queueFile, escalationsFile, monitorFile}
	return inside && slices.Contains(own, entry)
}

// HeartbeatFiles lists a directory's heartbeat files. A missing one has none.
func HeartbeatFiles(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		name := entry.Name()
		hidden := name[0] == '_' || name[0] == '.'
		if strings.HasSuffix(name, ".md") && !hidden {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}

// Source is a line of a record, for quoting as it stands.
type Source struct {
	File string
	Line int
	Text string
}

func (s Source) String() string {
	return fmt.Sprintf("%s:%d: %.500s", s.File, s.Line, strings.ReplaceAll(s.Text, "\x00", ""))
}

// lines reads a record. A missing one is empty.
func (d Dir) lines(name string) ([]Source, error) {
	text, err := file.ReadText(d.path(name), recordLimitMB)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return splitLines(name, text), err
}

func splitLines(name, text string) (lines []Source) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for line := range strings.Lines(text) {
		lines = append(lines, Source{File: name, Line: len(lines) + 1, Text: strings.TrimSpace(line)})
	}
	return lines
}

// Lock keeps other runs of swarph from coming between a check and the write that
// depends on it. It locks the directory itself, and so leaves no file.
func (d Dir) Lock(ctx context.Context) (unlock func(), err error) {
	const patience = 5 * time.Minute
	_, err = os.Stat(string(d)) // file.Lock would make a file in place of a missing directory.
	if err == nil {
		unlock, err = file.Lock(ctx, string(d), patience)
	}
	if err != nil {
		return nil, fmt.Errorf("the run directory cannot be locked: %w", err)
	}
	return unlock, nil
}
