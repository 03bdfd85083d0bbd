package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"swarph/internal/command"
	"swarph/internal/file"
)

// Plan is a launch that has been rehearsed. It holds secrets, so it is never stored or printed.
type Plan struct {
	// Renewed names the keys that a forced start takes anew from the login shell.
	Renewed []string
	// LeftOut are the directories that /add-dir gave the old client, and that the new one will lack.
	LeftOut []string

	request Request
	// swarph is the program that the pane runs.
	swarph string
	start  start
}

// Prepare runs the user's login shell, but no client, and plans a launch. It changes
// nothing, so it can be asked while the old client still runs.
func Prepare(ctx context.Context, r Request) (Plan, error) {
	const noPaneIsClosing = 0
	sources := slices.Concat(r.clientSources(), []source{r.ownSource()}, r.tmuxSources(ctx, noPaneIsClosing))
	return r.plan(ctx, r.newRestorer(ctx, sources...))
}

// Forecast says why a watchdog would refuse to bring a cell back after a crash, and why
// after a reboot. keepsRunning says that the watchdog holds the variables of a live client.
func Forecast(ctx context.Context, r Request, keepsRunning bool) (afterCrash, afterReboot error) {
	rebooted := r.newRestorer(ctx)
	_, afterReboot = r.plan(ctx, rebooted)
	if afterReboot == nil {
		return nil, nil
	}
	sources := r.sourcesAfterCrash(ctx)
	if keepsRunning {
		sources = append(r.clientSources(), sources...)
	}
	crashed := r.newRestorer(ctx, sources...)
	crashed.inCell, crashed.onlyLosses = rebooted.inCell, true
	_, afterCrash = r.plan(ctx, crashed)
	return afterCrash, afterReboot
}

func (r Request) plan(ctx context.Context, s *restorer) (Plan, error) {
	if err := r.checkRecord(); err != nil {
		return Plan{}, err
	}
	if err := s.restore(); err != nil {
		return Plan{}, err
	}
	shell, _ := s.atHome()
	workspace, leftOut, err := r.workspace()
	if err != nil {
		return Plan{}, err
	}
	args, err := r.arguments(ctx, s.env, shell.env["PATH"], workspace)
	if err != nil {
		return Plan{}, err
	}
	swarph, err := r.findSwarph()
	if err != nil {
		return Plan{}, err
	}
	isNotDispensable := func(name string) bool { return !matches(name, dispensableVariables) }
	return Plan{
		Renewed: s.renewed,
		LeftOut: leftOut,
		request: r,
		swarph:  swarph,
		start: start{
			Dir:     r.Dir,
			Args:    args,
			Env:     s.env.list(),
			Umask:   cmp.Or(r.Launch.Umask, shell.umask),
			Inherit: r.Launch.Salt == "" || r.usesRespawnCmd(),
			Wanted:  slices.DeleteFunc(notedNames(r.Launch), isNotDispensable),
		},
	}, nil
}

// findSwarph returns this program or, if an upgrade has moved it, the one on the PATH.
func (r Request) findSwarph() (string, error) {
	self, err := os.Executable()
	if err == nil && file.Exists(self) {
		return self, nil
	}
	path := parseEnvironment(r.Environ)["PATH"] + ":" + r.Launch.Path
	if found := command.Find("swarph", path); found != "swarph" {
		return found, nil
	}
	return "", errors.Join(fmt.Errorf("swarph itself is gone from %s; install it again", self), err)
}
