// Package launch starts a cell's client again as it was, or says why it cannot.
//
// Capture notes how a live client was started, and Compare notes which of its variables
// are the login shell's. Prepare turns the note into a plan, and Plan.Open hands that to
// a pane that runs RunPane. None of them puts a secret in a file, an error or a command line.
package launch

import (
	"fmt"
	"os"
	"strings"
	"time"

	"swarph/cellyaml"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
)

// Request asks for a client.
type Request struct {
	Launch rule.Launch
	Role   cellyaml.Role
	Home   Home
	// Dir is the cell's directory.
	Dir string
	// FallbackRole says that no cell file names the role, so SWARPH_SELF must.
	FallbackRole bool
	// Ignores reports whether ignore_env covers a variable.
	Ignores func(name string) bool

	// ConfigDir is where the conversation is. "" leaves it to the login shell.
	ConfigDir string
	// SessionID is the conversation to resume, or "" for a new one.
	SessionID string
	// MovedTo is where /cd or a worktree has taken the conversation, or "".
	MovedTo string
	// Started is when the old client began, and Mode what its screen last showed.
	Started time.Time
	Mode    claude.SeenMode
	// Fresh is set when the operator asks for a new conversation, which owes nothing to the old one.
	Fresh bool
	// Prompt starts a turn, unless it is "".
	Prompt string

	// Command is the cell's own, to which the conversation and the prompt are appended.
	Command string
	// RespawnCmd is used when there is no Command. It is run as it is, with Variables
	// ("NAME=value"), SWARPH_PROMPT and SWARPH_PERMISSION_MODE.
	RespawnCmd string
	Variables  []string
	// Force goes ahead where a Refusal would be.
	Force bool

	// Server and Session are where the client is to run.
	Server  tmux.Server
	Session string
	// OldPane is where the old client ran. That id means something only while OldServer lives.
	OldPane   tmux.PaneID
	OldServer proc.ID

	// Environ is this process's own environment.
	Environ []string
	Memory  *Memory
	Trust   *TrustFiles
	// Looked is the time since boot at which the cell was observed. A run of the login
	// shell that began since then is shared with other cells.
	Looked time.Duration
	// Deadline bounds each program that is run.
	Deadline time.Duration
}

// Refusal says that a new client would not be the same cell. Force overrides it.
type Refusal struct {
	// Cause is what would differ, and Remedy what would remove the cause.
	Cause, Remedy string
}

func (r *Refusal) Error() string { return r.Cause + "; " + r.Remedy }

const giveCommand = `put "watchdog: {command: ...}" in its registered file`

func (r Request) refuse(cause, remedy string) error {
	if r.Force {
		return nil
	}
	return &Refusal{Cause: cause, Remedy: remedy}
}

// hasCommand reports whether the operator has said how the client is started. Such a
// command is trusted to set its own credentials and confinement.
func (r Request) hasCommand() bool { return r.Command != "" || r.RespawnCmd != "" }

func (r Request) usesRespawnCmd() bool { return r.Command == "" && r.RespawnCmd != "" }

// startsFromLogin reports whether the client gets the login shell's variables that the
// old one is not known to have had.
func (r Request) startsFromLogin() bool { return r.hasCommand() || r.Launch.Salt == "" }

func (r Request) userHome() string { return parseEnvironment(r.Environ)["HOME"] }

// Check makes those of Prepare's checks that run no program. Prepare may still find
// a client that Check calls gone, on the login shell's PATH.
func Check(r Request) error {
	if err := r.checkRecord(); err != nil {
		return err
	}
	if r.hasCommand() || r.Force || r.findProgram("") != nil {
		return nil
	}
	return r.programGone()
}

func (r Request) checkRecord() error {
	if _, err := os.Stat(r.Dir); err != nil {
		return fmt.Errorf("its directory cannot be used: %w", err)
	}
	noted := r.Launch
	switch {
	case noted.Dir != "" && !file.SameDir(noted.Dir, r.Dir):
		cause := "its client was started in " + noted.Dir + ", but the cell is now in " + r.Dir
		return r.refuse(cause, "start it there by hand")
	case r.hasCommand():
		return nil
	case len(noted.Program) == 0:
		remedy := "start it by hand once, give --respawn-cmd, or " + giveCommand
		return r.refuse("no pass saw how its client was launched", remedy)
	case len(noted.Obstacles) > 0:
		return r.refuse("its client "+strings.Join(noted.Obstacles, ", and "), giveCommand)
	}
	return nil
}

// programGone is no Refusal, as there is nothing that Force could start.
func (r Request) programGone() error {
	cause := "no " + clientName + " is on the PATH"
	if len(r.Launch.Program) > 0 {
		program := strings.Join(r.Launch.Program, " ")
		cause = "its client cannot be started again: " + program + " is gone, and " + cause
	}
	return fmt.Errorf("%s; install it, or %s", cause, giveCommand)
}
