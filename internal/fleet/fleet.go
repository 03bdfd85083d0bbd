// Package fleet is the heartbeat monitor: the census, the ping and the replacement.
//
// Replacing a working lane costs more than leaving a hung one, since its branch
// gets a second writer. So a quiet lane's artifacts are read before it is called
// silent, anything unread bars a replacement, and every verdict quotes its reads.
package fleet

import (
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

// RefusalError is a request that was understood and turned down, with nothing written.
type RefusalError struct{ error }

func (r RefusalError) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return RefusalError{fmt.Errorf(format, args...)} }
