package rule

import "time"

// Record is what the watchdog keeps of a cell between passes. Only Apply changes it.
type Record struct {
	Version int `json:"v"`
	// Clock is the reading at the last pass, and Checked the last that was no dry run.
	Clock   Clock     `json:"clock,omitzero"`
	Checked time.Time `json:"checked,omitzero"`
	// SteadySince is when a suspend or a clock jump was last noticed.
	SteadySince time.Time `json:"steady_since,omitzero"`

	Client Client `json:"client,omitzero"`
	// Bystanders ran beside Client in its tmux session. They stay guests when it goes.
	Bystanders []ProcessID `json:"bystanders,omitempty"`
	Nudge      Nudge       `json:"nudge,omitzero"`

	// Respawning is set from the ruling until a new client has come up, so that
	// the next pass finishes what a killed one began.
	Respawning bool `json:"respawning,omitempty"`
	// Stopping are the processes that the respawn has set out to stop.
	Stopping                []ProcessID `json:"doomed,omitempty"`
	Respawns                []time.Time `json:"respawns,omitempty"`
	RespawnsWithoutProgress int         `json:"fruitless,omitempty"`
	BreakerOpen             bool        `json:"breaker_open,omitempty"`
	Held                    bool        `json:"held,omitempty"`

	// State is the last one logged, and Notified the last notice given.
	State    string `json:"state,omitempty"`
	Notified Notice `json:"notified,omitempty"`
}

// Clock is one reading of the machine's clocks.
type Clock struct {
	Boot string    `json:"boot"`
	Wall time.Time `json:"wall"`
	// Awake is the time since boot, less any spent suspended. Nothing sets it.
	Awake time.Duration `json:"awake_ns"`
	// SinceBoot counts the time spent suspended too.
	SinceBoot time.Duration `json:"-"`
}

// ProcessID names one process for as long as the machine is up.
type ProcessID struct {
	PID   int   `json:"pid"`
	Start int64 `json:"start"`
}

// Client is the cell's own session. Of its environment, only PATH is kept.
type Client struct {
	Process ProcessID `json:"process"`
	Boot    string    `json:"boot"`
	Started time.Time `json:"started"`
	Dir     string    `json:"dir"`

	Tmux   string    `json:"tmux_program"`
	Socket string    `json:"tmux_socket"`
	Server ProcessID `json:"tmux_server"`
	Pane   string    `json:"tmux_pane"`

	ConfigDir string `json:"config_dir"`
	SessionID string `json:"session_id"`
	// Seen is when SessionID was read.
	Seen time.Time `json:"seen"`

	Program []string `json:"program"`
	Flags   []string `json:"flags"`
	Path    string   `json:"path"`
}

// Known reports whether a client has ever been seen.
func (c Client) Known() bool { return c.Process.PID != 0 }

// Nudge is the last line typed into the cell.
type Nudge struct {
	At    time.Time `json:"at"`
	Text  string    `json:"text"`
	Stage Stage     `json:"stage"`
}

// Stage is how far a nudge got.
type Stage string

// The stages. A nudge that is only intended does not count as a ping.
const (
	Intended Stage = "intended"
	Unechoed Stage = "unechoed"
	Entered  Stage = "entered"
)
