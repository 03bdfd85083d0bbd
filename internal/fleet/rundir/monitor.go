package rundir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"

	"swarph/internal/file"
	"swarph/internal/fleet/heartbeat"
)

const (
	monitorFile    = "monitor.jsonl"
	monitorVersion = 1
)

// EventKind is something the monitor did.
type EventKind string

// The kinds of event.
const (
	Pinged    EventKind = "ping"
	Reminded  EventKind = "reminder"
	Unblocked EventKind = "unblocked"
	Announced EventKind = "announcement"
)

// Event is a line of the monitor's own log, the one file of a run that is swarph's.
type Event struct {
	Version int       `json:"v"`
	Time    time.Time `json:"time"`
	Kind    EventKind `json:"event"`
	Lane    Name      `json:"lane"`
	// Via is how a message went, and Occasion what it was about, unless it is a ping.
	Via      string `json:"via,omitempty"`
	Occasion string `json:"occasion,omitempty"`
	// File, RemoteHead and Worktree are how things stood just before a message.
	File       heartbeat.Version `json:"heartbeat_file,omitzero"`
	RemoteHead string            `json:"remote_head,omitempty"`
	Worktree   string            `json:"worktree,omitempty"`
}

// Record appends an event.
func (d Dir) Record(e Event) error {
	e.Version = monitorVersion
	e.Time = e.Time.UTC()
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return file.AppendText(d.path(monitorFile), "", string(line)+"\n")
}

// CanRecord fails if the log's permissions or its file system would make Record fail.
func (d Dir) CanRecord() error {
	err := unix.Access(d.path(monitorFile), unix.W_OK)
	if errors.Is(err, fs.ErrNotExist) {
		err = unix.Access(string(d), unix.W_OK)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", d.path(monitorFile), err)
	}
	return nil
}

// Events is each lane's latest event of each kind.
type Events map[Name]map[EventKind]Event

// Events reads the log. A torn line is passed over: at worst, a message is sent again.
func (d Dir) Events() (Events, error) {
	lines, err := d.lines(monitorFile)
	latest := Events{}
	for _, source := range lines {
		var e Event
		torn := json.Unmarshal([]byte(source.Text), &e) != nil
		if e.Version > monitorVersion {
			path := d.path(monitorFile)
			return nil, fmt.Errorf("%s:%d is in format %d, from a newer swarph", path, source.Line, e.Version)
		}
		if torn {
			continue
		}
		if latest[e.Lane] == nil {
			latest[e.Lane] = map[EventKind]Event{}
		}
		latest[e.Lane][e.Kind] = e
	}
	return latest, err
}
