package fleet

import (
	"slices"
	"strings"
	"time"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message/span"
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
	return []Class{
		Retired, Hung, Malformed, NoHeartbeat, Standby, Unblocked, Blocked,
		Waiting, Active, BlockedByDesign, Moving, WaitingStale, HungCandidate,
	}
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

	// Match is its session on this machine, if that was looked for.
	Match     Match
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

// isCurrent reports whether the lane has not been retired.
func (l *Lane) isCurrent() bool { return l.Retired == "" }

// mayStaySilent reports a state in which a lane owes no heartbeat.
func (l *Lane) mayStaySilent() bool {
	return l.State == heartbeat.Standby || l.State == heartbeat.Blocked
}

// classify is the table of classes: the first row that fits. It reads nothing.
func (l *Lane) classify(config rundir.Config, now time.Time) Class {
	allCleared := len(l.Blockers) > 0 && !slices.ContainsFunc(l.Blockers, func(b Blocker) bool { return !b.Cleared() })
	switch {
	case !l.isCurrent():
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
	case !l.isCurrent():
		return []string{"it is retired: " + l.Retired}
	case l.Unread != nil:
		return []string{l.Unread.Error()}
	case !l.Stale:
		return []string{"it is not stale"}
	case l.mayStaySilent():
		return []string{"its state is " + string(l.State)}
	case l.inLongCall(now):
		return []string{"it is inside a declared long call"}
	}
	for _, a := range l.Artifacts {
		if a.Result == Moved || a.Result == Unread {
			missing = append(missing, a.String())
		}
	}
	left := l.AnswerDue(config).Sub(now)
	switch {
	case l.Ping.Time.IsZero():
		missing = append(missing, "no ping is unanswered")
	case left > 0:
		missing = append(missing, "the ping has gone unanswered for less than a cycle; "+span.Format(left)+" is left")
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
	cycleBegins := l.Since.Add(allowed)
	if l.Ping.Time.After(cycleBegins) {
		cycleBegins = l.Ping.Time
	}
	return cycleBegins.Add(config.Cycle)
}

// inLongCall reports whether the lane has said that it will be silent, and that still holds.
func (l *Lane) inLongCall(now time.Time) bool {
	note := strings.ToLower(l.Beats.Last.Note)
	declared := strings.Contains(note, "expect silence") || strings.Contains(note, "foreground")
	cellDied := l.Match.Local != nil && l.Match.State == rule.Dead
	return l.State == heartbeat.Waiting && declared && !cellDied && now.Sub(l.Since) <= longCallLimit
}

// moved reports whether an artifact moved inside the threshold.
func (l *Lane) moved() bool {
	return slices.ContainsFunc(l.Artifacts, func(a Artifact) bool { return a.Result == Moved })
}

// hasAnswered reports whether anything has changed since a ping. A push or a merge can
// bring an older commit, and a stash leaves no date, so states are compared too.
func (l *Lane) hasAnswered(ping rundir.Event) bool {
	sent := ping.Time.Truncate(time.Second)
	differs := func(then, now string) bool { return then != "" && now != "" && then != now }

	wrote := !l.Beats.Version.Same(ping.File)
	pushed := differs(ping.RemoteHead, l.remoteHead)
	usedGit := differs(ping.Worktree, l.worktreeState)
	movedSince := slices.ContainsFunc(l.Artifacts, func(a Artifact) bool { return !a.Time.Before(sent) })
	return wrote || pushed || usedGit || movedSince
}
