package doctor

import (
	"context"
	"errors"
	"fmt"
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
	"swarph/internal/message"
	"swarph/internal/message/span"
)

const barePath = "PATH=/usr/bin:/bin"

func (e examination) script(ctx context.Context) Check {
	path := e.Target.ScriptPath(bundles.ActivityMarker(e.Binary))
	text, err := file.Read(path, 1)
	if err != nil {
		return found(Broken, e.reinstall(), "%v", err)
	}
	binary, ours := bundles.BinaryOf(text)
	switch {
	case unix.Access(path, unix.X_OK) != nil:
		return found(Broken, "chmod u+rwx "+command.Word(path), "%s is not executable", path)
	case !ours:
		return found(Warning, e.reinstall(), "%s is not this version's script", path)
	}
	out, err := command.Cmd{Args: []string{binary, "--version"}, Env: []string{barePath}}.Output(ctx)
	if err != nil {
		return found(Broken, e.reinstall(), "the script's binary does not run: %v", err)
	}
	if got := strings.TrimSpace(string(out)); got != "swarph version "+e.Version {
		return found(Warning, e.reinstall(), "the script runs %s, which says %.80q; this is %s", binary, got, e.Version)
	}
	return fine("%s runs %s, version %s", path, binary, e.Version)
}

// bundleRecords has nothing to say unless a local bundle's record cannot be read.
func (e examination) bundleRecords() []Check {
	if _, err := e.Target.Local(); err != nil {
		fix := "ls -l " + command.Word(filepath.Join(e.env.StateDir(), "bundles"))
		if _, remove, garbled := strings.Cut(message.Hint(err), "forget it: "); garbled {
			fix = remove + "  # then install the bundle again from its directory"
		}
		return []Check{found(Warning, fix, "%v", err)}
	}
	return nil
}

// fire runs the very command that the settings hold, as the client would. Its HOME
// is a throwaway that shares only the scripts, so no real marker or journal moves.
func (e examination) fire(ctx context.Context) Check {
	marker := bundles.ActivityMarker(e.Binary)
	status, err := e.Target.Status(marker)
	if err != nil || status.Command == "" {
		return found(CouldNotCheck, e.reinstall(), "the settings hold no command to fire")
	}
	home, err := file.Scratch(os.TempDir(), "swarph-doctor")
	if err != nil {
		return found(CouldNotCheck, "TMPDIR=/tmp swarph doctor", "%v", err)
	}
	defer func() { _ = os.RemoveAll(home) }()
	cell, touched, longAgo := filepath.Join(home, "cell"), filepath.Join(home, "doctor-claude-active.txt"), time.Unix(1e9, 0)
	if err := errors.Join(
		os.Mkdir(cell, 0o700), os.WriteFile(cell+"/cell.yaml", []byte("role: doctor\n"), 0o600),
		os.Mkdir(home+"/.swarph", 0o700), os.Symlink(filepath.Dir(e.Target.ScriptPath(marker)), home+"/.swarph/hooks"),
		os.WriteFile(touched, nil, 0o600), os.Chtimes(touched, longAgo, longAgo),
	); err != nil {
		return found(CouldNotCheck, "TMPDIR=/tmp swarph doctor", "%v", err)
	}

	hook := command.Shell(status.Command, []string{barePath, "HOME=" + home, "TMPDIR=" + home, "CLAUDE_PROJECT_DIR=" + cell}, time.Duration(marker.TimeoutSeconds)*time.Second)
	hook.Dir, hook.Stdin = cell, `{"hook_event_name":"PreToolUse"}`+"\n"
	out, err := hook.Output(ctx)
	switch info, statErr := os.Stat(touched); {
	case err != nil:
		return found(Broken, e.reinstall(), "%s failed: %v", status.Command, err)
	case statErr != nil || !info.ModTime().After(longAgo):
		return found(Broken, e.reinstall(), "%s ran, but a throwaway cell's marker did not move", status.Command)
	case len(out) > 0:
		return found(Warning, e.reinstall(), "%s printed %.80q", status.Command, out)
	}
	return fine("the installed command moved a throwaway cell's marker, under sh with a bare PATH")
}

func (e examination) client(ctx context.Context) Check {
	const update = "claude update"
	out, err := command.Cmd{Args: []string{"claude", "--version"}, Env: e.Cells.Environ}.Output(ctx)
	version := make([]int, 3)
	if errors.Is(err, exec.ErrNotFound) {
		return found(CouldNotCheck, `"${SHELL:-sh}" -lic 'swarph doctor'  # with your login shell's PATH`, "claude is not on PATH")
	} else if err != nil {
		return found(CouldNotCheck, "claude --version", "%v", err)
	}
	if _, err := fmt.Sscanf(string(out), "%d.%d.%d", &version[0], &version[1], &version[2]); err != nil {
		return found(CouldNotCheck, "claude --version", "claude --version printed %.80q", out)
	}
	switch name := strings.Fields(string(out))[0]; {
	case slices.Compare(version, []int{2, 1, 78}) < 0:
		return found(Broken, update, "Claude Code %s does not know StopFailure, which needs 2.1.78", name)
	case slices.Compare(version, []int{2, 1, 139}) < 0:
		return found(Warning, update, "Claude Code %s runs the hook, but the watchdog needs 2.1.139", name)
	default:
		return fine("Claude Code %s", name)
	}
}

func (e examination) hookErrors() Check {
	state := e.env.StateDir()
	for _, dir := range []string{state, filepath.Join(state, "activity")} {
		if err := unix.Access(dir, unix.W_OK); err != nil && !os.IsNotExist(err) {
			return found(Broken, "chmod u+rwx "+command.Word(dir), "the hook cannot write to %s: %v", dir, err)
		}
	}
	read := "tail " + command.Word(filepath.Join(state, "hook-errors.log"))
	switch failures, err := hooks.Failures(e.env, time.Now().Add(-recentSpan)); {
	case err != nil:
		return found(CouldNotCheck, read, "%v", err)
	case len(failures) > 0:
		last := failures[0]
		return found(Warning, read, "%d in the last day; the latest, %s ago in %s: %s", len(failures), span.Format(time.Since(last.Time)), last.Dir, last.Cause)
	}
	return fine("none in the last day")
}
