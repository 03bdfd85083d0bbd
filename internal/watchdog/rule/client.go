package rule

import (
	"cmp"
	"time"
)

// ProcessID names one process for as long as the machine is up.
type ProcessID struct {
	PID   int   `json:"pid"`
	Start int64 `json:"start"`
}

// Client is the cell's own session. A cell is its conversation; the process and the
// place can change under it.
type Client struct {
	Conversation Conversation `json:"conversation"`
	Process      Process      `json:"process"`
	Launch       Launch       `json:"launch"`
	Place        Place        `json:"place"`
	// Ended is how it ended, kept because the traces of that do not last.
	Ended Ending `json:"ended,omitempty"`
	// OOMKills is the kernel's count when it was last seen alive, or nil if none is kept.
	OOMKills *int64 `json:"oom_kills,omitempty"`
}

// Known reports whether a client has ever been seen.
func (c Client) Known() bool { return c.Process.PID != 0 }

// InPane is the process that was launched in the pane, which a parked conversation has left behind.
func (c Client) InPane() ProcessID { return cmp.Or(c.Place.Viewer, c.Process.ProcessID) }

// Conversation is what --resume takes.
type Conversation struct {
	ID        string `json:"id"`
	ConfigDir string `json:"config_dir"`
	// Dir is where it works, if /cd or a worktree has taken it out of the cell's directory.
	Dir string `json:"dir,omitempty"`
	// Seen is when ID was read, and so when its client was last known to be alive.
	Seen time.Time `json:"seen"`
}

// Process is the client that holds the conversation.
type Process struct {
	ProcessID
	Started time.Time `json:"started"`
	// Its pid means something only on this boot, of this host, in this pid namespace.
	Boot   string `json:"boot"`
	Host   string `json:"host,omitempty"`
	Domain string `json:"pid_domain,omitempty"`
}

// Place is the pane in which the client was last seen.
type Place struct {
	Tmux   string    `json:"tmux_program"`
	Socket string    `json:"tmux_socket"`
	Server ProcessID `json:"tmux_server"`
	Pane   string    `json:"tmux_pane"`
	// Session is the tmux session that held the pane, and where the next client is started.
	Session string `json:"tmux_session,omitempty"`
	// Job is set once the conversation is parked in the client's background service.
	// Viewer is then the client that is left in the pane.
	Job    string    `json:"job,omitempty"`
	Viewer ProcessID `json:"viewer,omitzero"`
}

// Inherited gives a cell that has never run another's launch and tmux server.
type Inherited Client

func (e Inherited) apply(r *Record) {
	place := Place{Tmux: e.Place.Tmux, Socket: e.Place.Socket, Server: e.Place.Server}
	r.Client = Client{Conversation: Conversation{ConfigDir: e.Conversation.ConfigDir}, Launch: e.Launch, Place: place}
	r.Client.Launch.Dir = ""
}

// Disowned is the operator's word that a client on another host, or in another pid
// namespace, is gone.
type Disowned struct{ At time.Time }

func (e Disowned) apply(r *Record) {
	r.Client.Process, r.Client.Place.Server = Process{Started: e.At}, ProcessID{}
	r.Client.Ended = ""
}
