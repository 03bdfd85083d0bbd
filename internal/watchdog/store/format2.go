package store

import "swarph/internal/watchdog/rule"

// format2 is the record of 0.2.0. The fields that it does not name are as they are today.
type format2 struct {
	rule.Record
	Client struct {
		rule.Client
		Launch oldLaunch `json:"launch"`
	} `json:"client"`
	Respawn struct {
		rule.RespawnState
		Begun bool `json:"begun"`
	} `json:"respawn"`
}

func (old format2) migrate() rule.Record {
	r := old.Record
	r.Version = recordVersion
	r.Client = old.Client.Client
	r.Client.Launch = old.Client.Launch.migrate()

	r.Respawn = old.Respawn.RespawnState
	if old.Respawn.Begun {
		r.Respawn.Phase = rule.PhaseStopping
	}
	if old.Respawn.Begun && !r.Respawn.Launched.IsZero() {
		r.Respawn.Phase = rule.PhaseLaunched
		r.Respawn.LaunchedOnBoot = r.Clock.Boot
	}
	if r.Watch.CanNotify {
		r.Sending.LastCouldNotify = r.Watch.Checked
	}
	return r
}
