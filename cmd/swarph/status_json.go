package main

import (
	"time"

	"swarph/cellyaml"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

type statusJSON struct {
	Cells []cellJSON `json:"cells"`
	// SecondSessions are kept apart, so that a cell's role is not in Cells twice.
	SecondSessions []cellJSON `json:"second_sessions,omitempty"`
}

type cellJSON struct {
	Role        cellyaml.Role   `json:"role"`
	State       string          `json:"state"`
	AgeSeconds  *int64          `json:"age_seconds"`
	Doing       string          `json:"doing"`
	Evidence    []string        `json:"evidence"`
	Dir         string          `json:"dir"`
	Marker      string          `json:"marker"`
	PID         int             `json:"pid,omitempty"`
	SessionID   string          `json:"session_id,omitempty"`
	Guest       bool            `json:"guest"`
	NotAdopted  bool            `json:"not_adopted,omitempty"`
	Held        bool            `json:"held"`
	BreakerOpen bool            `json:"breaker_open"`
	OtherDirs   []string        `json:"other_dirs,omitempty"`
	Checked     time.Time       `json:"checked,omitzero"`
	Protected   bool            `json:"protected"`
	Unprotected string          `json:"unprotected,omitempty"`
	Obstacles   []rule.Obstacle `json:"obstacles,omitempty"`
	ResetsAt    time.Time       `json:"resets_at,omitzero"`
	Watched     bool            `json:"watched"`
	Armed       bool            `json:"armed"`
	NoticeError string          `json:"notice_error,omitempty"`
}

func (v overview) json() statusJSON {
	out := statusJSON{Cells: []cellJSON{}}
	for _, r := range v.cells {
		out.Cells = append(out.Cells, newCellJSON(r, v.now))
	}
	for _, stray := range v.strays {
		row := newCellJSON(stray.Report, v.now)
		row.Dir = stray.Dir
		row.Protected = false
		if stray.Second {
			out.SecondSessions = append(out.SecondSessions, row)
			continue
		}
		row.NotAdopted = true
		row.NoticeError = v.strayNotices.Cause
		out.Cells = append(out.Cells, row)
	}
	return out
}

func newCellJSON(r watchdog.Report, now time.Time) cellJSON {
	return cellJSON{
		Role:        r.Cell.Role,
		State:       r.State.String(),
		AgeSeconds:  secondsSince(r.Life.At, now),
		Doing:       r.Doing,
		Evidence:    r.Evidence,
		Dir:         r.Cell.Dir,
		Marker:      r.Cell.Marker,
		PID:         r.PID,
		SessionID:   r.SessionID,
		Guest:       r.Guest,
		Held:        r.Held,
		BreakerOpen: r.BreakerOpen,
		OtherDirs:   r.OtherDirs,
		Checked:     r.Watch.Checked.UTC(),
		Protected:   r.Protected(),
		Unprotected: r.Unprotected,
		Obstacles:   r.Obstacles,
		ResetsAt:    r.ResetsAt.UTC(),
		Watched:     r.Watched,
		Armed:       isArmed(r),
		NoticeError: r.NoticeFailure.Cause,
	}
}
