package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"swarph/internal/file"
	"swarph/internal/message"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/adopt"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
)

func (c *call) attachCommand() *node {
	return &node{
		Command: cli.Command{
			Name: "attach", Usage: "go to a cell's pane",
			Action: func(ctx *cli.Context) error { return c.attach(ctx.Context, ctx.Args().First()) },
		},
		args: "ROLE", takesRoles: true,
		about:   "Inside the cell's tmux server it switches your client. Anywhere else it attaches a new one.",
		example: "swarph attach researcher",
	}
}

// attach ends by becoming tmux.
func (c *call) attach(ctx context.Context, name string) error {
	role, err := parseRole(name)
	if err != nil {
		return err
	}
	w, err := c.readyWatchdog()
	if err != nil {
		return err
	}
	if err := c.checkKnown(role); err != nil {
		return err
	}
	reports, err := w.Status(ctx, role)
	if err != nil {
		return err
	}
	report := reports[0]
	server := w.Machine.Tmux(report.Client)
	panes, err := server.List(ctx)
	if err != nil {
		return err
	}
	pane := c.paneOf(report, panes)
	if pane == "" {
		return c.noPane(report)
	}
	return c.becomeTmux(server, string(pane))
}

func (c *call) becomeTmux(server tmux.Server, pane string) error {
	verb := "attach-session"
	if file.SameDir(tmux.SocketOf(c.env("TMUX")), server.Socket) {
		verb = "switch-client"
	} else if !isTerminal(c.stdin) {
		return errors.New("attach needs a terminal")
	}
	// Only the server's own version of tmux is sure to talk to it.
	program, err := exec.LookPath(server.Native)
	if err != nil {
		program, err = exec.LookPath(server.Program)
	}
	if err != nil {
		return err
	}
	args := []string{
		program, "-S", server.Socket,
		"select-window", "-t", pane, ";",
		"select-pane", "-t", pane, ";",
		verb, "-t", pane,
	}
	return fmt.Errorf("%s: %w", program, syscall.Exec(program, args, c.environ))
}

// paneOf finds the pane that shows a cell: its client, a client that is still coming up,
// or what a dead one left on the screen. It is "" if there is none.
func (c *call) paneOf(r watchdog.Report, panes []tmux.Pane) tmux.PaneID {
	if r.State == rule.Stopped {
		return ""
	}
	if !r.Live {
		for _, pane := range panes {
			started, _ := proc.ReadLaunch(pane.PID)
			if launch.RunsInPane(started, c.env, r.Cell.Role) {
				return pane.ID
			}
		}
	}
	place := r.Client.Place
	stillThere := slices.ContainsFunc(panes, func(pane tmux.Pane) bool { return string(pane.ID) == place.Pane })
	// A new server gives out the same pane ids again.
	sameServer := proc.ID(place.Server).Alive()
	parkedOutOfSight := place.Job != "" && !proc.ID(place.Viewer).Alive()
	if stillThere && sameServer && !parkedOutOfSight {
		return tmux.PaneID(place.Pane)
	}
	return ""
}

func (c *call) noPane(r watchdog.Report) error {
	next := "to start it: swarph start " + string(r.Cell.Role)
	didNotResolve := r.Cell.Marker == ""
	switch {
	case didNotResolve || r.RecordErr != nil || r.SpecErr != nil:
		next = "" // The evidence names a damaged file, which keeps it from starting too.
	case r.Guest:
		next = "to make a cell of its session: swarph adopt"
	case r.Live && r.Client.Place.Job != "":
		client := adopt.ClientCommand(c.env, r.Client.Conversation.ConfigDir)
		next = "to open it here: " + client + " attach " + r.Client.Place.Job
	case r.Unsure && r.Client.Known():
		next = "to see more: swarph status " + string(r.Cell.Role)
	}
	return message.WithHint(fmt.Errorf("%s has no pane; it is %s: %s", r.Cell.Role, r.State, r.Evidence[0]), next)
}
