package rule

// Ending is how a cell's client came to be gone. The zero value is a client that has not ended.
type Ending string

// These endings are a person's doing, or may be. The cell stays down.
const (
	EndedByStop   Ending = "stop"
	EndedByPerson Ending = "exit"
	// EndedUntold is a closed pane, kill-server, or an orderly end that nothing recorded.
	EndedUntold Ending = "untold"
)

// These endings are nobody's wish. The cell is dead.
const (
	EndedInRespawn   Ending = "unfinished-respawn"
	EndedByReboot    Ending = "reboot"
	EndedByCrash     Ending = "crash"
	EndedAbruptly    Ending = "abrupt"
	EndedBySignal    Ending = "signal"
	EndedWithServer  Ending = "tmux-crash"
	EndedOutOfMemory Ending = "out-of-memory"
)

// EndedInShutdown gets no verdict: the next boot will judge it.
const EndedInShutdown Ending = "shutdown"

// Traces are the facts that bear on how a client ended.
type Traces struct {
	// WantedDown is set when the record says that the cell is not meant to run.
	WantedDown bool
	// Respawning is set when swarph was replacing the client, and no new one came up.
	Respawning bool
	// NewPaneGone is set when the pane that swarph opened for that new client is gone.
	NewPaneGone bool
	// PersonLeft is set when the client's SessionEnd says so.
	PersonLeft bool
	// SystemStopping is set while the system or the user's service manager shuts down.
	SystemStopping bool
	// Earlier is what an earlier pass made of this same end, with the traces fresh.
	Earlier Ending

	EarlierBoot bool
	// LeftSessionFile is set when the file that an orderly end removes is still there.
	LeftSessionFile bool
	// EndMissing is set when the hook would have recorded its SessionEnd, and has none. A
	// later launch of the client clears away the session file that a crash leaves.
	EndMissing bool
	// HadTerminal is set when its SessionEnd ran while it still had its terminal.
	HadTerminal bool
	// ServerCrashed is set when a running watchdog saw its tmux server die without a goodbye.
	ServerCrashed bool
	// OOMKill is set when the kernel's count of out-of-memory kills rose as it went.
	OOMKill bool
}

// Ending is the table of endings: the first row that fits.
func (t Traces) Ending() Ending {
	switch {
	case t.WantedDown && t.Earlier.StaysDown():
		return t.Earlier
	case t.WantedDown:
		return EndedByStop
	case t.PersonLeft && !t.Respawning:
		return EndedByPerson
	case t.SystemStopping:
		return EndedInShutdown
	case t.NewPaneGone && !t.ServerCrashed && !t.OOMKill:
		return EndedUntold
	case t.Respawning:
		return EndedInRespawn
	case t.Earlier.Lasts():
		return t.Earlier
	case t.EarlierBoot:
		return EndedByReboot
	case t.LeftSessionFile:
		return EndedByCrash
	case t.EndMissing:
		return EndedAbruptly
	case t.HadTerminal:
		return EndedBySignal
	case t.ServerCrashed:
		return EndedWithServer
	case t.OOMKill:
		return EndedOutOfMemory
	}
	return EndedUntold
}

// StaysDown reports whether the cell is stopped, as opposed to dead.
func (e Ending) StaysDown() bool { return e == EndedByStop || e == EndedByPerson || e == EndedUntold }

// Lasts reports whether an ending is final, and so is kept in the record.
func (e Ending) Lasts() bool { return e != "" && e != EndedInShutdown && e != EndedInRespawn }

// Presence is what an ending makes of the cell.
func (e Ending) Presence() Presence {
	if e.StaysDown() {
		return ExitedCleanly
	}
	return Lost
}

// Describe finishes a sentence that begins "its client".
func (e Ending) Describe() string {
	switch e {
	case EndedByStop:
		return "was stopped, and stays down until it is started"
	case EndedByPerson:
		return "was ended from its keyboard"
	case EndedInRespawn:
		return "is gone, and its respawn did not finish"
	case EndedByReboot:
		return "ran before the machine was last started"
	case EndedByCrash:
		return "is gone, and left its session file behind"
	case EndedAbruptly:
		return "is gone, with no sign of an orderly exit"
	case EndedBySignal:
		return "was ended by a signal"
	case EndedWithServer:
		return "is gone, and its tmux server crashed"
	case EndedOutOfMemory:
		return "ended as the kernel killed a process for want of memory"
	case EndedInShutdown:
		return "is gone, and the system is shutting down"
	}
	return "exited cleanly, as it does when its pane is closed"
}

// Died reports whether the client ended at nobody's wish.
func (e Ending) Died() bool { return e != "" && !e.StaysDown() }
