package store

import (
	"encoding/json"
	"path/filepath"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/watchdog/rule"
)

const logVersion = 1

// RotateAt is the size at which the log is rotated, and so the least that is kept.
// It holds a week of 30 cells that each change state at every pass, a minute apart
// (37 MB), and go through the whole ladder of remedies every hour (20 MB).
const RotateAt = 64 << 20

// DefaultLog is where the log goes unless the operator names another file.
func DefaultLog(env hooks.Env) string { return filepath.Join(env.StateDir(), "watchdog.log") }

// Kind is why a line of the log was written.
type Kind string

// The kinds of line.
const (
	State   Kind = "state"
	Ruling  Kind = "ruling"
	Outcome Kind = "outcome"
	Hold    Kind = "hold"
	Release Kind = "release"
	Stop    Kind = "stop"
	Notice  Kind = "notice"
)

// Line is a line of the log.
type Line struct {
	Version  int           `json:"v"`
	Time     time.Time     `json:"time"`
	Role     cellyaml.Role `json:"role"`
	Kind     Kind          `json:"event"`
	State    string        `json:"state,omitempty"`
	Action   rule.Action   `json:"action,omitempty"`
	Evidence []string      `json:"evidence,omitempty"`
	Error    string        `json:"error,omitempty"`
	Origin   rule.Origin   `json:"origin,omitempty"`
	Notice   rule.Notice   `json:"notice,omitempty"`
	Message  string        `json:"message,omitempty"`
	// UnwatchedSince is the last pass before a gap.
	UnwatchedSince time.Time `json:"unwatched_since,omitzero"`
	DryRun         bool      `json:"dry_run,omitempty"`
}

// ByPass reports whether the line has a state that a pass found, and not a command.
func (l Line) ByPass() bool {
	return l.State != "" && l.Kind != Notice && (l.Origin == "" || l.Origin == rule.ByWatchdog)
}

// Append adds a line to the log.
func (f Files) Append(line Line) error {
	if f.Log == "" {
		return nil
	}
	line.Version, line.Time, line.UnwatchedSince = logVersion, line.Time.UTC(), line.UnwatchedSince.UTC()
	text, err := json.Marshal(line)
	if err != nil {
		return err
	}
	return file.AppendLongLog(f.Log, text, RotateAt)
}
