package watchdog

import (
	"time"

	"swarph/internal/proc"
	"swarph/internal/tmux"
)

// Memory is what the watchdog keeps of a cell between passes.
type Memory struct {
	Version int `json:"v"`
	// Clock is the reading at the last pass, and Checked the last that was no dry run.
	Clock   proc.Clock `json:"clock,omitzero"`
	Checked time.Time  `json:"checked,omitzero"`
	// SteadySince is when a suspend or a clock jump was last noticed.
	SteadySince time.Time `json:"steady_since,omitzero"`

	Client Client `json:"client,omitzero"`
	// Bystanders ran beside Client in its tmux session. They stay guests when it goes.
	Bystanders []proc.ID `json:"bystanders,omitempty"`
	Nudge      Nudge     `json:"nudge,omitzero"`

	// Respawning is set from the ruling until a new client has come up, so that
	// the next pass finishes what a killed one began.
	Respawning bool `json:"respawning,omitempty"`
	// Doomed are the processes that the respawn has set out to stop.
	Doomed   []proc.ID   `json:"doomed,omitempty"`
	Respawns []time.Time `json:"respawns,omitempty"`
	// Fruitless counts respawns since the cell last made progress.
	Fruitless   int  `json:"fruitless,omitempty"`
	BreakerOpen bool `json:"breaker_open,omitempty"`
	Held        bool `json:"held,omitempty"`

	// State is the last one logged, and Notified the last notice given.
	State    string `json:"state,omitempty"`
	Notified Notice `json:"notified,omitempty"`
}

// Client is the cell's own session. Of its environment, only PATH is kept.
type Client struct {
	Process proc.ID   `json:"process"`
	Boot    string    `json:"boot"`
	Started time.Time `json:"started"`
	Dir     string    `json:"dir"`

	Tmux   string      `json:"tmux_program"`
	Socket string      `json:"tmux_socket"`
	Server proc.ID     `json:"tmux_server"`
	Pane   tmux.PaneID `json:"tmux_pane"`

	ConfigDir string `json:"config_dir"`
	SessionID string `json:"session_id"`
	// Seen is when SessionID was read.
	Seen time.Time `json:"seen"`

	Program []string `json:"program"`
	Flags   []string `json:"flags"`
	Path    string   `json:"path"`
}

func (c Client) known() bool { return c.Process.PID != 0 }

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

// tick notes a new reading of the clocks. When the wall clock and the time awake
// have not moved together, the machine slept or its clock was set, and no stamp
// from before can be compared with now: the silence starts over, ping and all.
func (m *Memory) tick(now proc.Clock) {
	unsteady := now.SinceBoot-now.Awake > clockSlack
	if m.Clock.Boot == now.Boot {
		unsteady = (now.Wall.Sub(m.Clock.Wall) - (now.Awake - m.Clock.Awake)).Abs() > clockSlack
	}
	if unsteady {
		m.SteadySince, m.Nudge.At = now.Wall, time.Time{}
	}
	m.Clock = now
}

// meet notes the cell's own client. A new one owes no answer to the old one's ping.
func (m *Memory) meet(c Client, live bool) {
	if c.Process != m.Client.Process || c.Boot != m.Client.Boot {
		m.Nudge = Nudge{}
		if live {
			m.Respawning, m.Doomed = false, nil
		}
	}
	m.Client = c
}

// progressed notes that the cell's own client made a tool call or ended a turn.
func (m *Memory) progressed(at time.Time) {
	if n := len(m.Respawns); n > 0 && at.After(m.Respawns[n-1]) {
		m.Fruitless = 0
	}
}

// launching counts a respawn towards the breaker.
func (m *Memory) launching(at time.Time) {
	m.Respawns = append(m.Respawns[max(len(m.Respawns)-breakerLimit+1, 0):], at)
	m.Fruitless++
	m.Doomed = nil
}
