package rule

import (
	"fmt"
	"time"
)

const (
	// The breaker opens after breakerLimit respawns in a row that brought no progress,
	// or that many within breakerSpan.
	breakerLimit = 3
	breakerSpan  = time.Hour
	// An open breaker waits two thresholds, and doubles that wait at most this often.
	breakerDoublings = 2
)

// Breaker slows the respawns of a cell that they do not help.
type Breaker struct {
	RespawnsWithoutProgress int `json:"respawns_without_progress,omitempty"`
	// Since is when it opened or last allowed a try. It is zero while it is closed.
	Since time.Time `json:"open_since,omitzero"`
	Tries int       `json:"tries,omitempty"`
}

// Open reports whether respawns are being held back.
func (b Breaker) Open() bool { return !b.Since.IsZero() }

// BreakerOpened holds the respawns back.
type BreakerOpened struct{ At time.Time }

func (e BreakerOpened) apply(r *Record) { r.Breaker.Since = e.At }

// noteProgress closes the breaker on progress since the last respawn, or since it opened.
func (r *Record) noteProgress(at time.Time) {
	if at.After(last(r.tried(Respawn)).At) && at.After(r.Breaker.Since) {
		r.Breaker = Breaker{}
	}
}

// nextTry is when an open breaker allows one more respawn.
func (b Breaker) nextTry(threshold time.Duration) time.Time {
	wait := doubled(2*threshold, b.Tries, breakerDoublings)
	return b.Since.Add(wait)
}

// downByReboot reports that the cell's client ended with an earlier boot, and that no
// respawn has been tried since. A reboot is no fault of the cell's, so the breaker
// neither counts that respawn nor holds it back.
func (r Record) downByReboot() bool {
	return r.Client.Process.Boot != r.Clock.Boot && r.Respawn.LaunchedOnBoot != r.Clock.Boot
}

// tripped says why a closed breaker has to open, or returns "".
func (r Record) tripped(now time.Time) string {
	recent := r.tried(Respawn)
	switch {
	case r.Breaker.Open(), r.downByReboot():
		return ""
	case r.Breaker.RespawnsWithoutProgress >= breakerLimit:
		return fmt.Sprintf("%d respawns in a row have brought no progress", r.Breaker.RespawnsWithoutProgress)
	case len(recent) >= breakerLimit && now.Sub(recent[len(recent)-breakerLimit].At) < breakerSpan:
		return fmt.Sprintf("it has been respawned %d times within an hour", breakerLimit)
	}
	return ""
}
