package rule

import (
	"strings"
	"testing"
)

// askers are the columns of the gate's table.
var askers = []Request{
	{Action: Respawn, Origin: ByWatchdog},
	{Action: Tell, Origin: ByFleet},
	{Action: Stop, Origin: ByFleet},
	{Action: Start, Origin: ByOperator},
	{Action: Restart, Origin: ByOperator},
	{Action: Restart, Origin: ByOperator, Force: true},
	{Action: Restart, Origin: ByOperator, Force: true, All: true},
	{Action: Stop, Origin: ByOperator},
}

// answers is the gravest obstacle for each asker, and then the one that leaves the cell unprotected.
func answers(list ...change) string {
	var seen Evidence
	var policy Policy
	v, _ := decide(append(list, func(e *Evidence, p *Policy) { seen, policy = *e, *p })...)
	gravest := func(obstacles []Obstacle) string {
		if len(obstacles) == 0 {
			return "-"
		}
		return string(obstacles[0].Kind)
	}
	var row []string
	for _, request := range askers {
		row = append(row, gravest(Gate(seen, policy, v.State, request, noon)))
	}
	return strings.Join(row, " ") + " | " + gravest(v.Obstacles)
}

func TestTheGate(t *testing.T) {
	row := func(name, want string, list ...change) {
		t.Helper()
		if got := answers(list...); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
	dead := is(Lost)
	unreadable := with(func(e *Evidence) { e.Faults = []string{"x"} })
	guest := with(func(e *Evidence) { e.BlockingGuest = "a guest" })

	// respawn, fleet nudge, fleet replace, start, restart, restart --force, the same with --all, stop | protection
	row("idle", "- - - running - - - - | -", idle)
	row("working", "- mid-turn mid-turn running mid-turn - - mid-turn | -", active(0))
	row("dead", "- mid-turn - - - - - - | -", dead)
	row("held", "held held - running - - held - | held", idle, held)
	row("stopped", "stopped mid-turn - - - - stopped - | stopped", is(ExitedCleanly))
	row("replaced", "replaced replaced - replaced replaced - replaced - | replaced",
		is(ExitedCleanly), with(func(e *Evidence) { e.Record.Replaced = true }))
	row("a draft", "in-use in-use in-use running in-use - - in-use | in-use", idle, draft)
	row("a draft that is being typed", "in-use in-use in-use running in-use - - in-use | -",
		idle, draft, with(func(e *Evidence) { e.Pane.LastInput = ago(1) }))
	row("left in copy mode", "in-use in-use in-use running in-use - - in-use | in-use",
		idle, with(func(e *Evidence) { e.Pane.Obstacle = "its pane is in copy mode" }))
	row("a dialog", "in-use mid-turn mid-turn running mid-turn - - mid-turn | -",
		turned(StatusWaiting, 5), with(func(e *Evidence) { e.Pane.Dialog = true }))
	row("a person at the pane", "in-use in-use in-use running - - - - | -",
		idle, with(func(e *Evidence) { e.Pane.LastInput = ago(1) }))
	row("no prompt", "in-use in-use in-use running in-use - - in-use | no-prompt",
		idle, with(func(e *Evidence) { e.Pane.HasPrompt = false }))
	row("an unreadable pane", "unreadable unreadable unreadable running unreadable - - unreadable | unreadable",
		idle, with(func(e *Evidence) { e.Pane.Fault = "x" }))
	row("parked out of sight", "- - - running - - - - | parked",
		idle, with(func(e *Evidence) { e.Session.Unwatched = true }))
	row("suspended", "in-use mid-turn mid-turn running in-use - - in-use | suspended",
		idle, with(func(e *Evidence) { e.Session.Suspended, e.Pane.Obstacle = true, "not in the foreground" }))
	row("gone, with a fault",
		"unreadable unreadable unreadable unreadable unreadable unreadable unreadable - | unreadable",
		dead, unreadable)
	row("alive, with a fault",
		"unreadable unreadable unreadable unreadable unreadable unreadable unreadable unreadable | unreadable",
		dead, unreadable, with(func(e *Evidence) { e.ClientAlive = true }))
	row("on another host",
		"elsewhere elsewhere elsewhere elsewhere elsewhere elsewhere elsewhere elsewhere | elsewhere",
		dead, unreadable, with(func(e *Evidence) { e.Foreign = true }))
	row("starting", "starting starting starting starting starting starting starting - | starting", is(Starting))
	row("never seen", "no-session no-session no-session - - - - - | no-session",
		is(Unseen), with(func(e *Evidence) { e.Record.Client = Client{} }))
	row("only a guest", "no-session no-session no-session - no-session no-session no-session no-session | no-session",
		idle, with(func(e *Evidence) { e.OnlyGuests = true }))
	row("a guest since its death", "guest mid-turn guest guest guest - - - | guest", dead, guest)
	row("a guest from before", "- - guest running - - - - | -",
		idle, with(func(e *Evidence) { e.Guests = []Guest{{Name: "a guest"}} }))
	row("another writer",
		"other-writer mid-turn other-writer other-writer other-writer other-writer other-writer - | other-writer",
		dead, guest, with(func(e *Evidence) { e.OtherWriter = true }))
	row("an open breaker", "breaker mid-turn - - - - - - | breaker", dead, breakerOpen(5, 0))
	row("a breaker that allows a try", "- mid-turn - - - - - - | breaker", dead, breakerOpen(61, 0))
	row("--no-respawn", "unarmed mid-turn - - - - - - | -", dead, noRespawn)
	row("respawn: false", "respawn-off mid-turn - - - - - - | respawn-off",
		dead, with(func(e *Evidence) { e.Own.NoRespawn = true }))
	row("a missing key", "not-itself mid-turn - not-itself not-itself - - - | not-itself",
		dead, with(func(e *Evidence) { e.Rehearsal.Refusal = Refusal{Cause: "x", Forcible: true} }))
	row("refused at the last pass", "- mid-turn - - - - - - | not-itself",
		dead, with(func(e *Evidence) {
			e.Rehearsal.Read, e.OnlyLooking = false, true
			e.Record.Refused = Obstacle{Kind: ObstacleNotItself}
		}))
}
