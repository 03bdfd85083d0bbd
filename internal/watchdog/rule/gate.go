package rule

import (
	"fmt"
	"time"

	"swarph/internal/message/span"
)

// Request is something that someone wants done to a cell.
type Request struct {
	Action Action
	Origin Origin
	// Force passes over the obstacles that are Forcible.
	Force bool
	// Fresh is set when a new client would begin a new conversation.
	Fresh bool
	// All is set when the cell was not named, but chosen with --all.
	All bool
	// anyTime asks about the whole night, and not about this moment.
	anyTime bool
}

// Gate is the one answer to "may this be done to this cell?". It returns what stands in
// the way, the gravest first. The pane and the launch count only if they have been read.
func Gate(seen Evidence, p Policy, state State, request Request, now time.Time) []Obstacle {
	return gate{Evidence: seen, Request: request, policy: p.with(seen.Own), state: state, now: now}.obstacles()
}

type gate struct {
	Evidence
	Request
	policy Policy
	state  State
	now    time.Time
}

func (g gate) obstacles() (found []Obstacle) {
	checks := []func() Obstacle{
		g.replaced, g.held, g.unreadable, g.starting, g.noSession, g.stopped, g.running, g.midTurn,
		g.unreachable, g.inUse, g.otherSession, g.breaker, g.respawnOff, g.notItself, g.untrusted,
	}
	for _, check := range checks {
		obstacle := check()
		forced := obstacle.Forcible && g.Force
		if obstacle.Kind != "" && !forced {
			found = append(found, obstacle)
		}
	}
	return found
}

// startsClient reports whether the request ends with a new client.
func (g gate) startsClient() bool {
	return g.Action == Respawn || g.Action == Start || g.Action == Restart
}

func (g gate) recovers() bool { return g.Action == Respawn && g.Origin == ByWatchdog }

func (g gate) byOperator() bool { return g.Origin == ByOperator }

func (g gate) command(verb string) string { return "swarph " + verb + " " + g.Role }

func (g gate) replaced() Obstacle {
	stopsByName := g.Action == Stop && !g.All
	if !g.Record.Replaced || stopsByName {
		return Obstacle{}
	}
	return Obstacle{Kind: ObstacleReplaced, Cause: "its lane has been replaced", Forcible: g.byOperator() && !g.All}
}

// held does not bind an operator who names the cell, nor the fleet's stop of a lane that it replaces.
func (g gate) held() Obstacle {
	meant := (g.byOperator() || g.Action == Stop) && !g.All
	if !g.Record.Held || meant {
		return Obstacle{}
	}
	return Obstacle{Kind: ObstacleHeld, Cause: "it is on hold", Fix: g.command("watchdog release")}
}

// unreadable does not bind the operator's stop, which has to work whatever else is broken.
// midTurn still protects a client that cannot be read.
func (g gate) unreadable() Obstacle {
	switch {
	case len(g.Faults) == 0:
		return Obstacle{}
	case g.Foreign:
		return Obstacle{Kind: ObstacleElsewhere, Cause: g.Faults[0]}
	case g.Action == Stop && g.byOperator():
		return Obstacle{}
	}
	return Obstacle{Kind: ObstacleUnreadable, Cause: g.Faults[0]}
}

func (g gate) starting() Obstacle {
	if g.Presence != Starting || g.Action == Stop && g.byOperator() {
		return Obstacle{}
	}
	return Obstacle{Kind: ObstacleStarting, Cause: g.Whereabouts, Advice: "to look, run " + g.command("attach")}
}

func (g gate) noSession() Obstacle {
	needsOwn := !g.byOperator()
	touchesGuest := g.OnlyGuests && g.Presence == Live && g.Action != Start
	switch {
	case len(g.Faults) > 0, g.Presence == Starting:
		return Obstacle{}
	case touchesGuest, g.OnlyGuests && needsOwn:
		cause := "its only session is not the cell's own, and swarph never touches such a session"
		return Obstacle{Kind: ObstacleNoSession, Cause: cause, Advice: "to see what to do, run swarph adopt --dry-run"}
	case !g.Record.Client.Known() && needsOwn:
		return Obstacle{
			Kind: ObstacleNoSession, Cause: "no session of its own has been seen",
			Advice: "if it is a leftover, run " + g.command("forget"), Fix: g.command("start"),
		}
	}
	return Obstacle{}
}

func (g gate) stopped() Obstacle {
	wouldUndoIt := g.recovers() || g.Action == Restart && g.All
	if g.state != Stopped || !wouldUndoIt {
		return Obstacle{}
	}
	return Obstacle{Kind: ObstacleStopped, Cause: "it is stopped", Fix: g.command("start")}
}

func (g gate) running() Obstacle {
	if g.Action != Start || !g.HasOwnSession() {
		return Obstacle{}
	}
	return Obstacle{Kind: ObstacleRunning, Cause: "it is already running"}
}

// midTurn protects a turn from the operator and the fleet. The watchdog has its state table for that.
func (g gate) midTurn() Obstacle {
	quiet := g.state == Idle || g.state == Stalled
	switch {
	case g.Origin == ByFleet && !quiet && (g.Action == Tell || g.HasOwnSession()):
		return Obstacle{Kind: ObstacleMidTurn, Cause: "it is " + g.state.String()}
	case !g.byOperator(), g.Action == Start:
		return Obstacle{}
	case g.HasOwnSession() && !g.Session.Status.AtRest():
		cause := fmt.Sprintf("it is in the middle of a turn (%s)", g.state)
		return Obstacle{Kind: ObstacleMidTurn, Cause: cause, Forcible: true}
	case !g.HasOwnSession() && g.ClientAlive && len(g.Faults) > 0:
		cause := "it may be in the middle of a turn: " + g.Faults[0]
		return Obstacle{Kind: ObstacleUnreadable, Cause: cause, Forcible: true}
	}
	return Obstacle{}
}

// unreachable is what would keep every key from a live client, however long it hung.
func (g gate) unreachable() Obstacle {
	if !g.anyTime || !g.HasOwnSession() {
		return Obstacle{}
	}
	unreadable, advice := g.Pane.Unreadable()
	hasHadTimeToDraw := g.Session.Status != ""
	switch {
	case g.Session.Unwatched:
		cause := "it is parked and not open in its pane, so a hang would only be reported"
		return Obstacle{Kind: ObstacleParked, Cause: cause, Fix: g.command("attach")}
	case g.Session.Suspended && g.Pane.Obstacle != "":
		resume := "to let it go on, run " + g.command("attach") + " and then fg"
		return Obstacle{Kind: ObstacleSuspended, Cause: "its client is suspended, as by Ctrl-Z", Advice: resume}
	case g.Pane.Fault != "":
		return Obstacle{Kind: ObstacleUnreadable, Cause: g.Pane.Fault}
	case g.Rehearsal.Unreadable != "":
		cause := g.Rehearsal.Unreadable + ", so a hang would only be reported"
		return Obstacle{Kind: ObstacleUnreadable, Cause: cause, Advice: "see that git status works in its directory"}
	case unreadable != "" && hasHadTimeToDraw:
		cause := unreadable + ", so a hang would only be reported"
		return Obstacle{Kind: ObstacleNoPrompt, Cause: cause, Advice: advice}
	}
	return g.leftInUse()
}

// leftInUse is a draft, copy mode or the like that a person has walked away from.
func (g gate) leftInUse() Obstacle {
	personIsThere := g.now.Sub(g.Pane.LastInput) < g.policy.PaneActivity
	showsPrompt := g.Pane.HasPrompt && !g.Pane.Dialog
	if personIsThere || g.Pane.MovedOn || !showsPrompt && g.Pane.Obstacle == "" {
		return Obstacle{}
	}
	why := g.Pane.Guard(g.Record, Ping, 0, g.now)
	if why == "" {
		return Obstacle{}
	}
	cause := why + ", so a hang would only be reported"
	return Obstacle{Kind: ObstacleInUse, Cause: cause, Advice: "to see to that, run " + g.command("attach")}
}

// inUse is the guard, which a remedy asks again before each key and signal.
func (g gate) inUse() Obstacle {
	if g.anyTime || !g.HasOwnSession() || !g.Pane.Read || g.Action == Start {
		return Obstacle{}
	}
	if g.Pane.Fault != "" {
		return Obstacle{Kind: ObstacleUnreadable, Cause: g.Pane.Fault, Forcible: g.byOperator()}
	}
	why := g.Pane.Guard(g.Record, g.Action, g.policy.InputGrace(g.Origin), g.now)
	if why == "" {
		return Obstacle{}
	}
	return Obstacle{Kind: ObstacleInUse, Cause: "left alone: " + why, Forcible: g.byOperator()}
}

// otherSession keeps a new client from working beside another. Nothing forces a second writer.
func (g gate) otherSession() Obstacle {
	retiresLane := g.Action == Stop && g.Origin == ByFleet
	switch {
	case retiresLane && len(g.Guests) > 0:
		return Obstacle{Kind: ObstacleGuest, Cause: g.Guests[0].Name + " is live, and a guest is never stopped"}
	case g.BlockingGuest == "", !g.startsClient() && !retiresLane:
		return Obstacle{}
	case g.OtherWriter && !g.Fresh:
		return Obstacle{
			Kind: ObstacleOtherWriter, Cause: g.BlockingGuest + " is live, and there must not be two writers",
			Advice: "end one of them",
		}
	}
	cause := "a new client has to wait while " + g.BlockingGuest + " is live"
	return Obstacle{Kind: ObstacleGuest, Cause: cause, Forcible: g.byOperator()}
}

func (g gate) breaker() Obstacle {
	wait := g.Record.Breaker.nextTry(g.policy.Threshold).Sub(g.now)
	allowsTry := wait <= 0 || g.Record.downByReboot()
	if !g.recovers() || !g.Record.Breaker.Open() || allowsTry && !g.anyTime {
		return Obstacle{}
	}
	cause := "its breaker is open, and allows the next try in " + span.Format(max(wait, 0))
	return Obstacle{Kind: ObstacleBreaker, Cause: cause, Fix: g.command("watchdog release")}
}

func (g gate) respawnOff() Obstacle {
	switch {
	case !g.recovers():
		return Obstacle{}
	case g.Own.NoRespawn:
		obstacle := Obstacle{Kind: ObstacleRespawnOff, Cause: `its settings have "respawn: false"`}
		if g.Presence != Live {
			obstacle.Fix = g.command("start")
		}
		return obstacle
	case g.policy.NoRespawn && !g.anyTime:
		return Obstacle{Kind: ObstacleUnarmed, Cause: "it would be respawned, but for --no-respawn", Fix: g.armedPass()}
	}
	return Obstacle{}
}

// armedPass is the command that would come to the same verdict, with every guard, and act.
func (g gate) armedPass() string {
	command := "swarph watchdog --check --cell " + g.Role
	usual := DefaultPolicy().with(g.Own)
	if g.policy.Threshold != usual.Threshold {
		command += " --threshold " + g.policy.Threshold.String()
	}
	if g.policy.Cycle != usual.Cycle {
		command += " --cycle " + g.policy.Cycle.String()
	}
	return command
}

func (g gate) notItself() Obstacle {
	refusal := g.Rehearsal.Refusal
	switch {
	case !g.startsClient():
		return Obstacle{}
	case refusal.Cause == "" && g.anyTime && !g.Rehearsal.Read:
		return g.Record.Refused // The last pass ran the login shell, and so knows more than this look.
	case refusal.Cause == "":
		return Obstacle{}
	}
	return refusal.Obstacle()
}

// untrusted bars no start. A client at that dialog is one key from carrying on.
func (g gate) untrusted() Obstacle {
	question := g.TrustQuestion
	if !g.anyTime || question.Cause == "" {
		return Obstacle{}
	}
	return Obstacle{Kind: ObstacleUntrusted, Cause: question.Cause, Advice: question.Advice}
}
