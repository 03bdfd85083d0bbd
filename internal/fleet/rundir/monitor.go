package rundir

import (
	"encoding/json"
	"fmt"
	"time"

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
	Announced EventKind = "announcement"
)

// Event is a line of the monitor's own log, the one file of a run that is swarph's.
type Event struct {
	Version int       `json:"v"`
	Time    time.Time `json:"time"`
	Kind    EventKind `json:"event"`
	Lane    Name      `json:"lane"`
	// The rest is a ping's: how it went, and how things stood just before.
	Via        string            `json:"via,omitempty"`
	File       heartbeat.Version `json:"heartbeat_file,omitzero"`
	RemoteHead string            `json:"remote_head,omitempty"`
	Worktree   string            `json:"worktree,omitempty"`
}

// Record appends an event.
func (d Dir) Record(e Event) error {
	e.Version, e.Time = monitorVersion, e.Time.UTC()
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return file.AppendText(d.path(monitorFile), "", string(line)+"\n")
}

// Latest returns each lane's latest event of a kind. A torn line is passed over:
// at worst, a lane is pinged again.
func (d Dir) Latest(kind EventKind) (map[Name]Event, error) {
	lines, err := d.lines(monitorFile)
	latest := map[Name]Event{}
	for _, source := range lines {
		var e Event
		torn := json.Unmarshal([]byte(source.Text), &e) != nil
		if e.Version > monitorVersion {
			return nil, fmt.Errorf("%s:%d is in format %d, from a newer swarph", d.path(monitorFile), source.Line, e.Version)
		}
		if !torn && e.Kind == kind {
			latest[e.Lane] = e
		}
	}
	return latest, err
}
