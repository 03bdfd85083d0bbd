package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"swarph/internal/command"
	"swarph/internal/file"
)

const label = "swarph.watchdog"

// Launchd is an agent in a user's home.
func Launchd(home string, uid int) Manager {
	driver := launchd{
		path:       filepath.Join(home, "Library/LaunchAgents", label+".plist"),
		errorLog:   filepath.Join(home, "Library/Logs", label+".log"),
		graphical:  fmt.Sprint("gui/", uid),
		background: fmt.Sprint("user/", uid),
		patience:   stopPatience + 10*time.Second,
		otherHome:  !isAccountHome(home),
	}
	return Manager{Path: driver.path, driver: driver}
}

type launchd struct {
	path, errorLog string
	// A user has two domains. The graphical one has the unlocked keychain that holds
	// a cell's login, but exists only while the user is logged in at the screen.
	graphical, background string
	// patience is how long an agent may take to end.
	patience time.Duration
	// otherHome is set when HOME is not the account's home. launchd knows a user by
	// number alone, so telling it anything would replace the agent of the real home.
	otherHome bool
}

// domain is the one that the installed file loads into.
func (l launchd) domain() string {
	text, _ := file.Read(l.path, maxFileMB)
	if strings.Contains(string(text), inBackground) {
		return l.background
	}
	return l.graphical
}

func (l launchd) bootstrap() []string { return []string{"launchctl", "bootstrap", l.domain(), l.path} }

// Restart needs two commands: kickstart fails unless the agent is loaded, and bootstrap if it is.
func (l launchd) Restart() string {
	kickstart := command.Join("launchctl", "kickstart", "-k", l.domain()+"/"+label)
	return kickstart + " || " + command.Join(l.bootstrap()...)
}

func (l launchd) Install(ctx context.Context, text string, env []string) error {
	if !l.exists(ctx, env, l.graphical) && l.exists(ctx, env, l.background) {
		text = strings.Replace(text, inLogin, inBackground, 1)
	}
	if err := write(l.path, text); err != nil {
		return err
	}
	if l.otherHome {
		return ManagerError{errors.New("HOME is not this account's home"), l.Restart()}
	}
	if err := l.unload(ctx, env); err != nil {
		return ManagerError{err, l.Restart()}
	}
	return run(ctx, env, l.bootstrap())
}

func (l launchd) Uninstall(ctx context.Context, env []string) error {
	if err := l.unload(ctx, env); err != nil {
		return fmt.Errorf("%w, so %s was kept", err, l.path)
	}
	return os.Remove(l.path)
}

// targets are the agent's names in the two domains.
func (l launchd) targets() []string {
	if l.otherHome {
		return nil
	}
	return []string{l.graphical + "/" + label, l.background + "/" + label}
}

// unload waits until the agent is in neither domain. bootout returns before that,
// and until then a bootstrap fails.
func (l launchd) unload(ctx context.Context, env []string) error {
	for _, target := range l.targets() {
		_ = run(ctx, env, []string{"launchctl", "bootout", target}) // It fails where there is nothing to do.
	}
	deadline := time.Now().Add(l.patience)
	for _, target := range l.targets() {
		for l.exists(ctx, env, target) {
			if time.Now().After(deadline) {
				return fmt.Errorf("launchd still has %s after %v", target, l.patience)
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
	return ctx.Err()
}

// exists reports whether launchd has a domain, or a service in one.
func (l launchd) exists(ctx context.Context, env []string, target string) bool {
	if l.otherHome {
		return false
	}
	_, err := query(ctx, env, "launchctl", "print", target)
	return err == nil
}

func (l launchd) ask(ctx context.Context, env []string) State {
	if !l.exists(ctx, env, l.background) {
		return State{}
	}
	state := State{Reachable: true, Lingering: LingerNotNeeded}
	for _, target := range l.targets() {
		out, err := query(ctx, env, "launchctl", "print", target)
		if err == nil {
			state.Enabled = true
			state.PID = printedPID(out)
		}
	}
	state.Running = state.PID != 0
	return state
}

// printedPID finds the line "pid = 123" that "launchctl print" has for a running service.
func printedPID(out string) int {
	for line := range strings.Lines(out) {
		number, found := strings.CutPrefix(strings.TrimSpace(line), "pid = ")
		if found {
			pid, _ := strconv.Atoi(number)
			return pid
		}
	}
	return 0
}
