package store

import (
	"cmp"
	"time"

	"swarph/internal/watchdog/rule"
)

// format1 is the record of 0.1.0.
type format1 struct {
	Clock       rule.Clock `json:"clock"`
	Checked     time.Time  `json:"checked"`
	SteadySince time.Time  `json:"steady_since"`
	Client      struct {
		Process   rule.ProcessID `json:"process"`
		Boot      string         `json:"boot"`
		Started   time.Time      `json:"started"`
		ConfigDir string         `json:"config_dir"`
		SessionID string         `json:"session_id"`
		Seen      time.Time      `json:"seen"`
		oldLaunch
		rule.Place
	} `json:"client"`
	Bystanders  []rule.ProcessID `json:"bystanders"`
	Nudge       rule.Attempt     `json:"nudge"`
	Respawning  bool             `json:"respawning"`
	Doomed      []rule.ProcessID `json:"doomed"`
	Respawns    []time.Time      `json:"respawns"`
	Fruitless   int              `json:"fruitless"`
	BreakerOpen bool             `json:"breaker_open"`
	Held        bool             `json:"held"`
	State       string           `json:"state"`
	Notified    rule.Notice      `json:"notified"`
}

func (old format1) migrate() rule.Record {
	c := old.Client
	r := rule.Record{
		Version: recordVersion, Clock: old.Clock, Bystanders: old.Bystanders, Held: old.Held,
		Client: rule.Client{
			Conversation: rule.Conversation{ID: c.SessionID, ConfigDir: c.ConfigDir, Seen: c.Seen},
			Process:      rule.Process{ProcessID: c.Process, Started: c.Started, Boot: c.Boot},
			Launch:       c.migrate(), Place: c.Place,
		},
		Respawn: rule.RespawnState{Stopping: old.Doomed},
		Breaker: rule.Breaker{RespawnsWithoutProgress: old.Fruitless},
		Watch:   rule.Watch{Checked: old.Checked, State: old.State},
	}
	if !old.SteadySince.IsZero() {
		// The size of the step was not kept, so it excuses all silence before it.
		const tenYears = 10 * 365 * 24 * time.Hour
		r.Steps = rule.Steps{{From: old.SteadySince, To: old.SteadySince, By: tenYears, Awake: old.Clock.Awake}}
	}
	for _, at := range old.Respawns {
		r.Attempts = append(r.Attempts, rule.Attempt{Kind: rule.Respawn, At: at, Origin: rule.ByWatchdog})
	}
	if nudge := old.Nudge; nudge.Text != "" {
		nudge.Kind, nudge.Origin = rule.Ping, rule.ByWatchdog
		if nudge.Text != rule.NudgeText {
			nudge.Kind, nudge.Origin = rule.Tell, rule.ByFleet
		}
		r.Attempts = append(r.Attempts, nudge)
	}
	if old.Respawning {
		r.Respawn.Phase = rule.PhaseStopping
		r.Respawn.Old = c.Process
	}
	if old.BreakerOpen {
		r.Breaker.Since = cmp.Or(old.Checked, old.Clock.Wall, time.Unix(0, 0))
	}
	if old.State == rule.Stopped.String() {
		r.Want = rule.Down
	}
	if old.Notified != "" && old.Notified != rule.NoticeRespawned {
		r.Told = []rule.Told{{Notice: old.Notified, At: old.Checked}}
	}
	return r
}
