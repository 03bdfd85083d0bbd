package launch

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"

	"swarph/internal/proc"
	"swarph/internal/tmux"
)

// A source is somewhere that an old client's value may still be. No source has to be
// trusted, since a value is taken only if it has the noted hash.
type source func(name string) (value string, found bool)

// lazily makes a source of an environment that is read when it is first needed.
func lazily(read func() environment) source {
	once := sync.OnceValue(read)
	return func(name string) (string, bool) {
		value, found := once()[name]
		return value, found
	}
}

// clientSources last as long as the old client, or the watchdog that read it.
func (r Request) clientSources() []source {
	return []source{
		lazily(func() environment { return r.Memory.held(r.Role).env }),
		lazily(func() environment { return environmentOf(r.Launch.Client.PID) }),
	}
}

// ownSource is the environment of this process, such as the shell that "swarph start" was typed in.
func (r Request) ownSource() source {
	return lazily(func() environment { return parseEnvironment(r.Environ) })
}

// tmuxSources last until the tmux server ends. They are the first process of the old
// client's pane, which in a pane of swarph's keeps the client's whole environment, and
// the server itself. The pane whose first process is closing, if any, is taken to be gone.
func (r Request) tmuxSources(ctx context.Context, closing int) []source {
	panes := sync.OnceValue(func() []tmux.Pane {
		listed, _ := r.Server.List(ctx) // A server that cannot be asked has nothing to give.
		return slices.DeleteFunc(listed, func(pane tmux.Pane) bool { return pane.PID == closing })
	})
	inPane := func(isWanted func(tmux.Pane) bool) source {
		return lazily(func() environment {
			for _, pane := range panes() {
				if isWanted(pane) {
					return environmentOf(pane.PID)
				}
			}
			return nil
		})
	}
	inServer := func(name string) (string, bool) {
		if len(panes()) == 0 {
			return "", false
		}
		value, found := r.Server.Getenv(ctx, name)
		if !hadValue(r.Launch, name, value) {
			value = strings.ReplaceAll(value, `\$`, "$") // tmux 3.4 escapes a dollar in what it prints.
		}
		return value, found
	}
	isOld := func(pane tmux.Pane) bool { return pane.ID == r.OldPane }
	return []source{inPane(isOld), inPane(r.isVacant), inServer}
}

// sourcesAfterCrash are those that outlast the live client, short of a watchdog's memory.
func (r Request) sourcesAfterCrash(ctx context.Context) []source {
	sources := r.tmuxSources(ctx, r.Launch.Client.PID)
	// The vacant pane will have the client's variables. macOS hides those of its /bin/sh.
	if r.isInOwnPane() && runtime.GOOS == "linux" {
		return append(r.clientSources(), sources...)
	}
	return sources
}

// isVacant reports whether a pane is swarph's own for this cell, and its client has ended.
func (r Request) isVacant(pane tmux.Pane) bool {
	started, _ := proc.ReadLaunch(pane.PID)
	return r.Home.isVacant(started)
}
