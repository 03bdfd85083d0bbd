package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"swarph/bundles"
	"swarph/hooks"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/message/span"
)

const barePath = "PATH=/usr/bin:/bin"

func (e *examination) script(ctx context.Context) Check {
	install := e.installCommand(e.Target, bundles.ActivityMarkerName)
	path := e.Target.ScriptPath(bundles.ActivityMarker(e.Binary))
	text, err := file.Read(path, 1)
	if err != nil {
		return broken("%v", err).withFix(install)
	}
	if unix.Access(path, unix.X_OK) != nil {
		return broken("%s is not executable", path).withFix("chmod u+rwx " + command.Word(path))
	}
	binary, isOurs := bundles.BinaryOf(text)
	if !isOurs {
		return warning("%s is not this version's script", path).withFix(install)
	}
	out, err := command.Cmd{Args: []string{binary, "--version"}, Env: []string{barePath}}.Output(ctx)
	if err != nil {
		return broken("the script's binary does not run: %v", err).withFix(install)
	}
	says := strings.TrimSpace(string(out))
	if says != "swarph version "+e.Version {
		return warning("the script runs %s, which says %.80q; this is %s", binary, says, e.Version).withFix(install)
	}
	return fine("%s runs %s, version %s", path, binary, e.Version)
}

// bundleRecords has nothing to say unless a local bundle's record cannot be read.
func (e *examination) bundleRecords() []Check {
	_, err := e.Target.Local()
	if err == nil {
		return nil
	}
	advice := "install that bundle again from its directory"
	if record, ok := errors.AsType[*fs.PathError](err); ok {
		advice += ", or forget it with: rm " + command.Word(record.Path)
	}
	return []Check{warning("%v", err).withAdvice(advice)}
}

// fire runs the very command that the settings hold, as the client would. Its HOME
// is a throwaway that shares only the scripts, so no real marker or journal moves.
func (e *examination) fire(ctx context.Context) Check {
	const tempAdvice = "set TMPDIR to a directory that has room, and run doctor again"
	install := e.installCommand(e.Target, bundles.ActivityMarkerName)
	bundle := bundles.ActivityMarker(e.Binary)
	status, err := e.Target.Status(bundle)
	if err != nil {
		return unchecked("%v", err).withAdvice(mendSettingsFirst)
	}
	if status.Command == "" {
		return unchecked("the settings hold no command to fire").withFix(install)
	}

	home, err := file.Scratch(os.TempDir(), "swarph-doctor")
	if err != nil {
		return unchecked("%v", err).withAdvice(tempAdvice)
	}
	defer func() { _ = os.RemoveAll(home) }()
	cell := newThrowawayCell(home)
	if err := cell.create(filepath.Dir(e.Target.ScriptPath(bundle))); err != nil {
		return unchecked("%v", err).withAdvice(tempAdvice)
	}

	env := []string{barePath, "HOME=" + home, "TMPDIR=" + home, "CLAUDE_PROJECT_DIR=" + cell.dir}
	hook := command.Shell(status.Command, env, time.Duration(bundle.TimeoutSeconds)*time.Second)
	hook.Dir = cell.dir
	hook.Stdin = `{"hook_event_name":"PreToolUse"}` + "\n"
	out, err := hook.Output(ctx)
	switch {
	case err != nil:
		return broken("%s failed: %v", status.Command, err).withFix(install)
	case !cell.markerMoved():
		return broken("%s ran, but a throwaway cell's marker did not move", status.Command).withFix(install)
	case len(out) > 0:
		return warning("%s printed %.80q", status.Command, out).withFix(install)
	}
	return fine("the installed command moved a throwaway cell's marker, under sh with a bare PATH")
}

// throwawayCell is a cell in a HOME of its own, whose marker was last touched long ago.
type throwawayCell struct {
	home, dir, marker string
	touched           time.Time
}

func newThrowawayCell(home string) throwawayCell {
	return throwawayCell{
		home:    home,
		dir:     filepath.Join(home, "cell"),
		marker:  filepath.Join(home, "doctor-claude-active.txt"),
		touched: time.Unix(1e9, 0),
	}
}

func (c throwawayCell) create(scriptsDir string) error {
	return errors.Join(
		os.Mkdir(c.dir, 0o700),
		os.WriteFile(filepath.Join(c.dir, "cell.yaml"), []byte("role: doctor\n"), 0o600),
		os.Mkdir(filepath.Join(c.home, ".swarph"), 0o700),
		os.Symlink(scriptsDir, filepath.Join(c.home, ".swarph", "hooks")),
		os.WriteFile(c.marker, nil, 0o600),
		os.Chtimes(c.marker, c.touched, c.touched),
	)
}

func (c throwawayCell) markerMoved() bool {
	info, err := os.Stat(c.marker)
	return err == nil && info.ModTime().After(c.touched)
}

func (e *examination) clientVersion(ctx context.Context) Check {
	const update = "update Claude Code, as with: claude update"
	const tryByHand = `see that "claude --version" works`
	out, err := command.Cmd{Args: []string{"claude", "--version"}, Env: e.Cells.Machine.Environ}.Output(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return unchecked("claude is not on PATH").withAdvice("run doctor from the shell in which you start claude")
	}
	if err != nil {
		return unchecked("%v", err).withAdvice(tryByHand)
	}
	version := make([]int, 3)
	if _, err := fmt.Sscanf(string(out), "%d.%d.%d", &version[0], &version[1], &version[2]); err != nil {
		return unchecked("claude --version printed %.80q", out).withAdvice(tryByHand)
	}

	name := strings.Fields(string(out))[0]
	switch {
	case slices.Compare(version, []int{2, 1, 78}) < 0:
		return broken("Claude Code %s does not know StopFailure, which needs 2.1.78", name).withAdvice(update)
	case slices.Compare(version, []int{2, 1, 139}) < 0:
		const text = "Claude Code %s runs the hook, but the watchdog needs 2.1.139"
		return found(gravityFor(e.toWatch()), text, name).withAdvice(update)
	}
	return fine("Claude Code %s", name)
}

func (e *examination) hookErrors() Check {
	journals := filepath.Join(e.env.StateDir(), "activity")
	for _, dir := range []string{e.env.StateDir(), journals} {
		if err := unix.Access(dir, unix.W_OK); err != nil && !os.IsNotExist(err) {
			return mendAccess(broken("the hook cannot write to %s: %v", dir, err), dir, err)
		}
	}

	advice := "read " + filepath.Join(e.env.StateDir(), "hook-errors.log")
	failures, err := hooks.Failures(e.env, time.Now().Add(-recentSpan))
	if err != nil {
		return unchecked("%v", err).withAdvice(advice)
	}
	if len(failures) == 0 {
		return fine("none in the last day")
	}
	last := failures[0]
	latest := span.Format(time.Since(last.Time)) + " ago"
	if last.Dir != "" {
		latest += " in " + last.Dir
	}
	return warning("%d in the last day; the latest, %s: %s", len(failures), latest, last.Cause).withAdvice(advice)
}

// hookRan faults only a hook that has had a reason to run since its settings last changed.
func (e *examination) hookRan() (faults []Check) {
	ran, waiting := 0, 0
	for i, r := range e.resolved {
		if !r.Live {
			continue
		}
		settings, err := os.Stat(e.clients[i].settings)
		changedSinceTurn := err == nil && !settings.ModTime().Before(r.Life.At)
		switch {
		case r.HookGone && !changedSinceTurn:
			check := found(e.gravity(r), "%s has taken a turn that the hook did not record", r.Cell.Role)
			advice := fmt.Sprintf("if no other check gives the cause, try: swarph restart %s --when-idle", r.Cell.Role)
			faults = append(faults, check.withAdvice(advice))
		case r.HookRan:
			ran++
		default:
			waiting++
		}
	}
	return orElse(faults, fine("it has run for %d live session(s), and %d have not taken a turn yet", ran, waiting))
}
