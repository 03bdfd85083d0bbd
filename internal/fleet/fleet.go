// Package fleet is the heartbeat monitor: the census, the ping and the replacement.
//
// Replacing a working lane costs more than leaving a hung one, since its branch
// gets a second writer. So a quiet lane's artifacts are read before it is called
// silent, anything unread bars a replacement, and every verdict quotes its reads.
package fleet

import (
	"errors"
	"fmt"
	"time"

	"swarph/internal/fleet/rundir"
	"swarph/internal/watchdog"
)

// Monitor watches one run.
type Monitor struct {
	Config rundir.Config
	// Environ is the environment of git, gh and the operator's commands.
	Environ []string
	// Cells reads the cells of this machine, and acts on them.
	Cells *watchdog.Watchdog
	// Offline skips the remote and the forge, which then count as unread.
	Offline bool
	// Deadline bounds each run of git, gh or one of the operator's commands.
	Deadline time.Duration
}

// refusal is a request that was understood and turned down, with nothing written.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// asRefusal makes a refusal of any error, and leaves nil as it is.
func asRefusal(err error) error {
	if err == nil {
		return nil
	}
	return refusal{err}
}

// IsRefusal tells a request that was turned down, with nothing written, from a failure to run.
func IsRefusal(err error) bool {
	_, refused := errors.AsType[refusal](err)
	return refused
}
