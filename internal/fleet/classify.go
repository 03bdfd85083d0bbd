package fleet

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message/span"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

// Class is the census's verdict on a lane.
type Class string

// The classes, in the order in which they are tried.
const (
	Retired         Class = "RETIRED"
	Hung            Class = "HUNG"
	Malformed       Class = "MALFORMED"
	NoHeartbeat     Class = "NO-HEARTBEAT"
	Standby         Class = "STANDBY"
	Unblocked       Class = "UNBLOCKED"
	Blocked         Class = "BLOCKED"
	Waiting         Class = "WAITING"
	Active          Class = "ACTIVE"
	BlockedByDesign Class = "BLOCKED-BY-DESIGN"
	Moving          Class = "MOVING"
	WaitingStale    Class = "WAITING-STALE"
	HungCandidate   Class = "HUNG-CANDIDATE"
)

// Classes lists every class.
func Classes() []Class {
	return []Class{Retired, Hung, Malformed, NoHeartbeat, Standby, Unblocked, Blocked, Waiting, Active, BlockedByDesign, Moving, WaitingStale, HungCandidate}
}

// longCallLimit is how long a declared long call excuses a silence.
const longCallLimit = 6 * time.Hour

// Lane is the record of a lane and all that the census read of it.
type Lane struct {
	*rundir.Lane
	Beats heartbeat.Summary
	// Unread says why its heartbeat file could not be read.
	Unread error
	// State is that of its own last heartbeat. It is "" for a successor that has none.
	State heartbeat.State
	// Since is what it ages from, or the zero time if nothing is dated.
	Since time.Time
	Stale bool
	// Contradiction quotes what it has written since the row that retires it, or is "".
	Contradiction string

	// Cell is the cell of the same name on this machine, if that was looked at.
	Cell      *watchdog.Report
	Artifacts []Artifact
	Blockers  []Blocker
	// Ping is the ping that is still unanswered, if it has a Time.
	Ping rundir.Event
	// Reminded is when it was reminded in this silence, and Told when it was told that
	// these blockers have cleared. They are zero if it has not been.
	Reminded, Told time.Time
	Class          Class
	Next           []Step

	// These say how its branch and its worktree stand, if they were read.
	remoteHead, worktreeState string
}

// classify is the table of classes: the first row that fits. It reads nothing.
func (l *Lane) classify(config rundir.Config, now time.Time) Class {
	allCleared := len(l.Blockers) > 0 && !slices.ContainsFunc(l.Blockers, func(b Blocker) bool { return !b.Cleared() })
	switch {
	case l.Retired != "":
		return Retired
	case len(l.missingForHung(config, now)) == 0:
		return Hung
	case l.Beats.BadLine != 0:
		return Malformed
	case l.Beats.Text == "":
		return NoHeartbeat
	case l.State == heartbeat.Standby:
		return Standby
	case l.State.Waits() && allCleared:
		return Unblocked
	case l.State == heartbeat.Blocked:
		return Blocked
	case !l.Stale && l.State == heartbeat.Waiting:
		return Waiting
	case !l.Stale:
		return Active
	case l.inLongCall(now):
		return BlockedByDesign
	case l.moved():
		return Moving
	case l.State == heartbeat.Waiting:
		return WaitingStale
	}
	return HungCandidate
}

// missingForHung lists the evidence that is missing for a lane to be HUNG.
func (l *Lane) missingForHung(config rundir.Config, now time.Time) (missing []string) {
	switch {
	case l.Retired != "":
		return []string{"it is retired: " + l.Retired}
	case l.Unread != nil:
		return []string{l.Unread.Error()}
	case !l.Stale:
		return []string{"it is not stale"}
	case l.State == heartbeat.Standby, l.State == heartbeat.Blocked:
		return []string{"its state is " + string(l.State)}
	case l.inLongCall(now):
		return []string{"it is inside a declared long call"}
	}
	for _, a := range l.Artifacts {
		if a.Result == Moved || a.Result == Unread {
			missing = append(missing, a.String())
		}
	}
	if l.Ping.Time.IsZero() {
		missing = append(missing, "no ping is unanswered")
	} else if left := l.AnswerDue(config).Sub(now); left > 0 {
		missing = append(missing, fmt.Sprintf("the ping has gone unanswered for less than a cycle; %s is left", span.Format(left)))
	}
	return missing
}

// AnswerDue is when the ping will have gone unanswered for a cycle. Time during
// which the lane was allowed to be silent does not count.
func (l *Lane) AnswerDue(config rundir.Config) time.Time {
	allowed := config.Stale
	if l.inLongCall(l.Since) {
		allowed = max(allowed, longCallLimit)
	}
	return slices.MaxFunc([]time.Time{l.Ping.Time, l.Since.Add(allowed)}, time.Time.Compare).Add(config.Cycle)
}

func (l *Lane) inLongCall(now time.Time) bool {
	note := strings.ToLower(l.Beats.Last.Note)
	declared := l.State == heartbeat.Waiting && (strings.Contains(note, "expect silence") || strings.Contains(note, "foreground"))
	return declared && now.Sub(l.Since) <= longCallLimit && (l.Cell == nil || l.Cell.State != rule.Dead)
}

// moved reports whether an artifact moved inside the threshold.
func (l *Lane) moved() bool {
	return slices.ContainsFunc(l.Artifacts, func(a Artifact) bool { return a.Result == Moved })
}

// answers reports whether anything has changed since a ping. A push or a merge can
// bring an older commit, and a stash leaves no date, so states are compared too.
func (l *Lane) answers(ping rundir.Event) bool {
	sent := ping.Time.Truncate(time.Second)
	differs := func(then, now string) bool { return then != "" && now != "" && then != now }
	return !l.Beats.Version.Same(ping.File) || differs(ping.RemoteHead, l.remoteHead) || differs(ping.Worktree, l.worktreeState) ||
		slices.ContainsFunc(l.Artifacts, func(a Artifact) bool { return !a.Time.Before(sent) })
}
