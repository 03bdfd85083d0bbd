// Package launch starts a cell's client again as it was, or says why it cannot.
// Capture notes how a live client was started, and Prepare turns the note into a
// script for a new pane. Neither puts a secret in a file, an error or a command line.
package launch

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"swarph/cellyaml"
	"swarph/internal/file"
	"swarph/internal/watchdog/rule"
)

// Request asks for a client.
type Request struct {
	Launch rule.Launch
	Role   cellyaml.Role
	// Dir is the cell's directory.
	Dir string
	// ConfigDir is where the conversation is. "" leaves it to the login shell.
	ConfigDir string
	// SessionID is the conversation to resume, or "" for a fresh one.
	SessionID string
	// Prompt starts a turn, unless it is "".
	Prompt string

	// Command is the registry's, to which the conversation and the prompt are appended.
	Command string
	// RespawnCmd is used when there is no Command. It is run as it is, with Variables
	// ("NAME=value") and SWARPH_PROMPT.
	RespawnCmd string
	Variables  []string

	// Live is set while the old client still runs.
	Live bool
	// FallbackRole says that no cell file names the role, so SWARPH_SELF must.
	FallbackRole bool
	// Force goes ahead where a Refusal would be.
	Force bool

	// Environ is the watchdog's own environment.
	Environ []string
	// ScriptPath is where the caller will put the script.
	ScriptPath string
	// Deadline bounds each run of the login shell.
	Deadline time.Duration
}

// Refusal says that a new client would not be the same cell. Force overrides it.
type Refusal struct {
	Role cellyaml.Role
	// Cause is what would differ, and Remedy what would remove the cause.
	Cause, Remedy string
	// Live is set when the old client still runs.
	Live bool
}

func (r *Refusal) Error() string {
	verb := "start"
	if r.Live {
		verb = "restart"
	}
	return fmt.Sprintf("%s; %s. To %s it anyway: swarph %[3]s %s --force", r.Cause, r.Remedy, verb, r.Role)
}

const giveCommand = `put "watchdog: {command: ...}" in its registered file`

func (r Request) refuse(cause, remedy string) error {
	if r.Force {
		return nil
	}
	return &Refusal{r.Role, cause, remedy, r.Live}
}

// trusted reports whether the operator said how the client is started.
func (r Request) trusted() bool { return cmp.Or(r.Command, r.RespawnCmd) != "" }

func (r Request) home() string { return parseEnvironment(r.Environ)["HOME"] }

// Check makes those of Prepare's checks that run no program. Prepare may still find
// a client that Check calls gone, on the login shell's PATH.
func Check(r Request) error {
	if err := r.checkRecord(); err != nil || r.trusted() || r.Force || r.findProgram("") != nil {
		return err
	}
	return r.programGone()
}

func (r Request) checkRecord() error {
	if _, err := os.Stat(r.Dir); err != nil {
		return fmt.Errorf("its directory cannot be used: %w", err)
	}
	switch l := r.Launch; {
	case l.Dir != "" && !file.SameDir(l.Dir, r.Dir):
		return r.refuse("its client was started in "+l.Dir+", but the cell is now in "+r.Dir, "start it there by hand")
	case r.trusted():
	case len(l.Program) == 0:
		return r.refuse("no pass saw how its client was launched", "start it by hand once, give --respawn-cmd, or "+giveCommand)
	case len(l.Obstacles) > 0:
		return r.refuse("its client "+strings.Join(l.Obstacles, ", and "), giveCommand)
	}
	return nil
}

// programGone is no Refusal, as there is nothing that Force could start.
func (r Request) programGone() error {
	cause := "no " + clientName + " is on the PATH"
	if len(r.Launch.Program) > 0 {
		cause = "its client cannot be started again: " + strings.Join(r.Launch.Program, " ") + " is gone, and " + cause
	}
	return fmt.Errorf("%s; install it, or %s", cause, giveCommand)
}
