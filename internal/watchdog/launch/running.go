package launch

import (
	"path/filepath"
	"slices"
	"strings"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/proc"
)

// Home names one cell of one user among a pane's arguments. It is a path in swarph's
// own directory, and the start of the path of each pipe that carries the cell's plans.
type Home string

// HomeOf returns a cell's Home.
func HomeOf(env hooks.Env, role cellyaml.Role) Home {
	return Home(filepath.Join(env.StateDir(), "watchdog", string(role)+homeSuffix))
}

const (
	homeSuffix = ".plan"
	// paneCommand is swarph's first argument in a pane. The cell's Home and a ticket follow.
	paneCommand = "pane"
)

// vacantShell is what a pane runs once its client has ended, with the cell's Home as the
// last argument. Until a person presses Enter the pane holds nothing of theirs, so the
// next client may have it.
var vacantShell = [...]string{"/bin/sh", "-c", `read -r line && exec "${SHELL:-/bin/sh}" -l`}

func (h Home) role() string { return strings.TrimSuffix(filepath.Base(string(h)), homeSuffix) }

// pipe is where the plan for one pane waits. The ticket keeps any other pane from taking it.
func (h Home) pipe(ticket string) string { return string(h) + "-" + ticket }

// IsPaneCommand reports whether swarph's arguments ask for RunPane.
func IsPaneCommand(args []string) bool {
	return len(args) == 3 && args[0] == paneCommand && strings.HasSuffix(args[1], homeSuffix)
}

func isPaneProgram(started proc.Launch) bool {
	return len(started.Args) > 0 && IsPaneCommand(started.Args[1:])
}

// RunsInPane reports whether a pane's first process is the one that swarph put there to
// run a cell's client. That is so from the pane's start until the client has ended.
func RunsInPane(started proc.Launch, env hooks.Env, role cellyaml.Role) bool {
	return HomeOf(env, role).runsClient(started)
}

func (h Home) runsClient(started proc.Launch) bool {
	return isPaneProgram(started) && started.Args[2] == string(h)
}

func (h Home) vacantArguments() []string { return append(vacantShell[:], string(h)) }

func (h Home) isVacant(started proc.Launch) bool {
	return slices.Equal(started.Args, h.vacantArguments())
}

// isInOwnPane reports whether the old client runs in a pane of swarph's.
func (r Request) isInOwnPane() bool {
	client, _ := proc.Find(r.Launch.Client.PID)
	parent, _ := proc.ReadLaunch(client.Parent)
	return r.Home.runsClient(parent)
}
