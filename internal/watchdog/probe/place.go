package probe

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
)

// Tmux is a client's server, or for a cell that has never run, the one that a plain
// "tmux" would use. One that we have to start must not inherit the session that
// swarph was run from. Without cron's SHELL, it takes the user's own.
func (m *Machine) Tmux(c rule.Client) tmux.Server {
	env := slices.DeleteFunc(slices.Clone(m.Environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "CLAUDE") || strings.HasPrefix(name, "SWARPH_") || name == "TMUX" || name == "TMUX_PANE" || variable == "SHELL=/bin/sh"
	})
	socket := cmp.Or(c.Place.Socket, tmux.SocketOf(m.Env("TMUX")), fmt.Sprintf("%s/tmux-%d/default", cmp.Or(m.Env("TMUX_TMPDIR"), "/tmp"), os.Getuid()))
	return tmux.Server{Program: m.find("tmux", c.Launch.Path), Native: c.Place.Tmux, Socket: socket, Env: env, Deadline: m.Deadline}
}

// place is the pane that a process runs in.
type place struct {
	server tmux.Server
	pane   tmux.Pane
}

// place finds the pane of the cell's tmux session that a process descends from. A
// client that runs under another client has no pane of its own.
func (o *Cell) place(ctx context.Context, pid int, configDir string) (at place, found bool, err error) {
	var lineage []int
	var c rule.Client
	for p := range o.table.Lineage(pid) {
		launch, err := proc.ReadLaunch(p.PID)
		if err != nil && p.PID == pid {
			return place{}, false, err
		}
		if tmux.IsProgram(p.Name) {
			// Where no environment can be read, the record and the journal may know the socket.
			c.Place.Tmux, c.Place.Socket = launch.Executable, cmp.Or(c.Place.Socket, o.journalledSocket(pid), o.Tmux(o.client).Socket)
			break
		}
		if p.PID != pid && o.hasSessionFile(p.PID, launch, configDir) {
			return place{}, false, nil
		}
		if lineage = append(lineage, p.PID); c.Place.Socket == "" {
			c.Place.Socket, c.Launch.Path = tmux.SocketOf(launch.Getenv("TMUX")), launch.Getenv("PATH")
		}
	}
	if c.Place.Socket == "" {
		return place{}, false, nil
	}
	at.server = o.Tmux(c)
	panes, err := o.list(ctx, at.server)
	for _, at.pane = range panes {
		if at.pane.InSession(o.Cell.TmuxSession) && slices.Contains(lineage, at.pane.PID) {
			return at, true, nil
		}
	}
	return place{}, false, err
}

func (o *Cell) journalledSocket(pid int) string {
	if i := slices.IndexFunc(o.recent, func(e hooks.Entry) bool { return e.PID == pid }); i >= 0 {
		return o.recent[i].TmuxSocket
	}
	return ""
}

func (s *Snapshot) list(ctx context.Context, server tmux.Server) ([]tmux.Pane, error) {
	return s.panes.Get(server.Socket, func() ([]tmux.Pane, error) { return server.List(ctx) })
}

// onOwnServer is place for a process that has no session file. It asks no tmux server but
// the cell's own, since another's troubles are not this cell's.
func (o *Cell) onOwnServer(ctx context.Context, pid int, launch proc.Launch) (place, bool) {
	ours := file.SameDir(tmux.SocketOf(launch.Getenv("TMUX")), o.client.Place.Socket)
	for p := range o.table.Lineage(pid) {
		ours = ours || p.ID == proc.ID(o.client.Place.Server)
	}
	if !ours {
		return place{}, false
	}
	at, found, err := o.place(ctx, pid, o.client.Conversation.ConfigDir)
	return at, o.table[pid].Alive() && !o.failed(err) && found
}
