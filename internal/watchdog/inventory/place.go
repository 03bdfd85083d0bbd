package inventory

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"swarph/internal/command"
	"swarph/internal/tmux"
)

// Address is what is known of how to reach a tmux server. Any field may be "".
type Address struct {
	Socket string
	// Native is the program that the server runs.
	Native string
	// Path is a client's PATH, which may reach tmux where cron's does not.
	Path string
}

// Tmux returns the server at an address. With no socket, that is the one that a plain
// "tmux" would use.
func (m Machine) Tmux(at Address) tmux.Server {
	usual := fmt.Sprintf("%s/tmux-%d/default", cmp.Or(m.Env("TMUX_TMPDIR"), "/tmp"), os.Getuid())
	return tmux.Server{
		Program:  command.Find("tmux", m.Env("PATH")+":"+at.Path),
		Native:   at.Native,
		Socket:   cmp.Or(at.Socket, tmux.SocketOf(m.Env("TMUX")), usual),
		Env:      slices.DeleteFunc(slices.Clone(m.Environ), belongsToCaller),
		Deadline: m.Deadline,
	}
}

// belongsToCaller picks the variables that a server which swarph has to start must not
// inherit: those of the session that swarph was run from, and cron's SHELL.
func belongsToCaller(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	ofSession := strings.HasPrefix(name, "CLAUDE") || strings.HasPrefix(name, "SWARPH_")
	return ofSession || name == "TMUX" || name == "TMUX_PANE" || variable == "SHELL=/bin/sh"
}

// Place is the pane that a process runs in. The zero Place is none.
type Place struct {
	Server tmux.Server
	// Panes has the pane once for each tmux session that holds it, as a rule one.
	Panes []tmux.Pane
}

// Found reports whether there is a pane.
func (p Place) Found() bool { return len(p.Panes) > 0 }

// InSession reports whether a tmux session of this name holds the pane.
func (p Place) InSession(name string) bool {
	return slices.ContainsFunc(p.Panes, func(pane tmux.Pane) bool { return pane.InSession(name) })
}

// Pane returns the pane as the first of the named tmux sessions holds it, or else as any does.
func (p Place) Pane(preferred ...string) tmux.Pane {
	for _, name := range preferred {
		for _, pane := range p.Panes {
			if pane.InSession(name) {
				return pane
			}
		}
	}
	if !p.Found() {
		return tmux.Pane{}
	}
	return p.Panes[0]
}

// Place finds the pane that a process descends from. One that runs under a client, such
// as a client that a tool started, has no pane of its own.
func (inv *Inventory) Place(ctx context.Context, pid int) (Place, error) {
	return inv.PlaceOn(ctx, pid, "")
}

// PlaceOn is Place with a socket to try if no process's environment names one.
func (inv *Inventory) PlaceOn(ctx context.Context, pid int, socket string) (Place, error) {
	_, listed := inv.Table[pid]
	if !listed {
		return Place{}, fmt.Errorf("a client (pid %d) started during this look, so its pane is not known yet", pid)
	}
	lineage, at, inTmux := inv.climbToServer(pid)
	if !inTmux {
		return Place{}, nil
	}
	if at.Socket != "" && !filepath.IsAbs(at.Socket) {
		return Place{}, fmt.Errorf(`it was started with the relative socket %q; give "tmux -S" a full path`, at.Socket)
	}
	at.Socket = cmp.Or(at.Socket, socket)
	server := inv.machine.Tmux(at)
	panes, err := inv.list(ctx, server)
	if err != nil {
		return Place{}, err
	}
	// The pane's own process is the server's child.
	return Place{Server: server, Panes: panes.byPID[lineage[len(lineage)-1]]}, nil
}

// climbToServer returns a process and its ancestors below its tmux server, and that
// server's address. It gives up at another client.
func (inv *Inventory) climbToServer(pid int) (lineage []int, at Address, found bool) {
	variable := ""
	for p := range inv.Table.Lineage(pid) {
		launch := inv.launches[p.PID]
		// $TMUX is "socket,server pid,session".
		isServer := tmux.IsProgram(p.Name) || strings.HasPrefix(variable, at.Socket+","+strconv.Itoa(p.PID)+",")
		switch {
		case p.PID != pid && isServer:
			at.Native = launch.Executable
			return lineage, at, true
		case p.PID != pid && inv.HasSessionFile(p.PID):
			return nil, Address{}, false
		case at.Socket == "":
			variable = launch.Getenv("TMUX")
			at.Socket = tmux.SocketOf(variable)
			at.Path = launch.Getenv("PATH")
		}
		lineage = append(lineage, p.PID)
	}
	return nil, Address{}, false
}

// listing is a server's panes, by the pid of each one's own process.
type listing struct {
	all   []tmux.Pane
	byPID map[int][]tmux.Pane
}

// Panes returns every pane of a server, and none if it is not running.
func (inv *Inventory) Panes(ctx context.Context, server tmux.Server) ([]tmux.Pane, error) {
	panes, err := inv.list(ctx, server)
	return panes.all, err
}

func (inv *Inventory) list(ctx context.Context, server tmux.Server) (*listing, error) {
	return inv.servers.Get(server.Socket, func() (*listing, error) {
		panes, err := server.List(ctx)
		byPID := map[int][]tmux.Pane{}
		for _, pane := range panes {
			byPID[pane.PID] = append(byPID[pane.PID], pane)
		}
		return &listing{all: panes, byPID: byPID}, err
	})
}
