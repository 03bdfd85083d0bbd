package watchdog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
)

const (
	respawnPrompt = "[swarph] The watchdog restarted this session. Check what was in flight, then carry on."
	startPatience = 30 * time.Second
	// settleTime is how long a client must stay up, or away, for that to be believed.
	settleTime = 1500 * time.Millisecond

	// launcher runs the script in $1 through the login shell, which tmux names in
	// SHELL. A shell is left afterwards, so that the client's last words stay on
	// screen and its exit never takes the tmux session with it.
	launcher = `SWARPH_LAUNCH=$1 "$SHELL" -l -c 'exec /bin/sh "$SWARPH_LAUNCH"'; exec "$SHELL" -l`
)

func (o *observation) launchScript() string { return o.stateFile(o.cell.Role, ".launch.sh") }

// respawn stops the old client and starts a new one on the same conversation. It
// stops nothing that it does not know how to start again.
func (o *observation) respawn(ctx context.Context, v Verdict) error {
	role, memory := o.cell.Role, &o.seen.Memory
	script, err := o.script(v)
	if err != nil {
		return err
	}
	memory.Respawning = true
	if err := errors.Join(o.writeState(role, ".launch.sh", []byte(script)), o.save(role, *memory)); err != nil {
		return err
	}
	if err := o.stop(); err != nil {
		return err
	}

	// A loop in the old pane, or a person, may start a client as soon as one ends.
	time.Sleep(settleTime)
	switch after := o.Watchdog.survey().observe(ctx, role); {
	case after.seen.Presence == Live:
		*memory = after.seen.Memory
		memory.launching(time.Now().Round(0))
		return nil
	case len(after.seen.Faults) > 0:
		return errors.New("no new client was started: " + after.seen.Faults[0])
	case after.seen.Person != "":
		return errors.New("no new client was started, as " + after.seen.Person + " has come")
	}

	memory.launching(time.Now().Round(0))
	if err := o.save(role, *memory); err != nil {
		return err
	}
	server := o.tmux(memory.Client)
	if _, err := os.Stat(server.Native); err == nil && !memory.Client.Server.Alive() {
		server.Program = server.Native // The user's tmux may be unable to attach to another's server.
	}
	if err := server.Open(ctx, o.cell.TmuxSession, o.cell.Dir, []string{"/bin/sh", "-c", launcher, "sh", o.launchScript()}); err != nil {
		return err
	}
	return o.confirmStart(ctx)
}

// script is what the new pane runs. It is a file, because launch flags can be
// longer than a tmux command may be.
func (o *observation) script(v Verdict) (string, error) {
	c := o.seen.Memory.Client
	if _, err := os.Stat(o.cell.Dir); err != nil {
		return "", err
	}
	if !file.SameDir(c.Dir, o.cell.Dir) {
		return "", fmt.Errorf("its client was started in %s, but the cell is now in %s; start it there by hand", c.Dir, o.cell.Dir)
	}
	prompt := respawnPrompt
	if queued := claude.Undelivered(c.ConfigDir, c.SessionID, nudgeText); len(queued) > 0 {
		prompt += fmt.Sprintf("\n\nThese messages were queued and never reached you:\n\n%.16000s", strings.Join(queued, "\n\n"))
	}
	var variables, args []string
	if c.Path != "" {
		variables = append(variables, "PATH="+c.Path)
	}
	if c.ConfigDir != claude.DefaultConfigDir(o.Env.Home()) {
		variables = append(variables, "CLAUDE_CONFIG_DIR="+c.ConfigDir)
	}
	if o.cell.File == "" {
		variables = append(variables, string(hooks.SourceSelfVariable)+"="+string(o.cell.Role))
	}
	switch {
	case o.Commands.Respawn != "":
		variables, args = slices.Concat(variables, o.variables(v), []string{"SWARPH_PROMPT=" + prompt}), []string{"/bin/sh", "-c", o.Commands.Respawn}
	case len(c.Program) == 0:
		return "", errors.New("no pass saw how its client was launched; start it by hand once, or give --respawn-cmd")
	default:
		if _, err := os.Stat(c.Program[0]); err != nil {
			return "", fmt.Errorf("its client cannot be started again: %w", err)
		}
		resumable, err := claude.Resumable(c.ConfigDir, c.SessionID)
		if err != nil {
			return "", err
		}
		// The prompt goes first, or a flag with many values would swallow it.
		args = append(slices.Clone(c.Program), prompt)
		if resumable {
			args = append(args, "--resume", c.SessionID)
		}
		args = append(args, c.Flags...)
	}
	lines := []string{"cd " + command.Quote(o.cell.Dir) + " || exit", "unset SWARPH_LAUNCH"}
	for _, variable := range variables {
		lines = append(lines, "export "+command.Quote(variable))
	}
	return strings.Join(append(lines, "exec "+command.Join(args...)), "\n") + "\n", nil
}

// confirmStart waits until a new client is the cell's own and stays so.
func (o *observation) confirmStart(ctx context.Context) error {
	presence, since := Starting, time.Now()
	for deadline := since.Add(startPatience); time.Now().Before(deadline); time.Sleep(2 * pollInterval) {
		now := o.Watchdog.survey().observe(ctx, o.cell.Role)
		if now.seen.Presence != presence {
			presence, since = now.seen.Presence, time.Now()
		}
		switch stayed := time.Since(since); {
		case presence == Live && stayed > settleTime:
			o.seen.Memory = now.seen.Memory
			return nil
		case presence == Gone && stayed > 2*settleTime:
			return fmt.Errorf("the new client ended at once; its pane in tmux session %q shows why", o.cell.TmuxSession)
		}
	}
	return fmt.Errorf("the new client has not come up after %v; look in tmux session %q", startPatience, o.cell.TmuxSession)
}
