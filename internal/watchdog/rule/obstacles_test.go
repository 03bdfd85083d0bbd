package rule

import (
	"strings"
	"testing"
	"time"
)

// obstaclesTo is all that the gate puts in the way of a request.
func obstaclesTo(request Request, list ...change) []Obstacle {
	var seen Evidence
	var policy Policy
	keep := func(e *Evidence, p *Policy) { seen, policy = *e, *p }
	v, _ := decide(both(list...), keep)
	return Gate(seen, policy, v.State, request, noon)
}

func TestAnObstacleStandsOnlyWhereItApplies(t *testing.T) {
	row := func(name string, request Request, want string, list ...change) {
		t.Helper()
		var kinds []string
		for _, obstacle := range obstaclesTo(request, list...) {
			kinds = append(kinds, string(obstacle.Kind))
		}
		if got := strings.Join(kinds, " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	var (
		respawn = Request{Action: Respawn, Origin: ByWatchdog}
		tonight = Request{Action: Respawn, Origin: ByWatchdog, anyTime: true}
		tell    = Request{Action: Tell, Origin: ByFleet}
		start   = Request{Action: Start, Origin: ByOperator}
		stop    = Request{Action: Stop, Origin: ByOperator}
		stopAll = Request{Action: Stop, Origin: ByOperator, All: true}

		dead       = is(Lost)
		replaced   = with(func(e *Evidence) { e.Record.Replaced = true })
		onlyGuests = with(func(e *Evidence) { e.OnlyGuests = true })
		neverSeen  = with(func(e *Evidence) { e.Record.Client = Client{} })
		faulty     = with(func(e *Evidence) { e.Faults = []string{"x"} })
		alive      = with(func(e *Evidence) { e.ClientAlive = true })
		noPrompt   = with(func(e *Evidence) { e.Pane.HasPrompt = false })
		refused    = with(func(e *Evidence) { e.Record.Refused = Obstacle{Kind: ObstacleNotItself} })
		writer     = with(func(e *Evidence) { e.BlockingGuest, e.OtherWriter = "a guest", true })
	)

	row("stop --all passes over a replaced lane", stopAll, "replaced", idle, replaced)
	row("the fleet cannot force a replaced lane", Request{Action: Tell, Origin: ByFleet, Force: true}, "replaced",
		idle, replaced)
	row("stop --all of a stopped cell", stopAll, "", is(ExitedCleanly))
	row("the operator's respawn of a stopped cell", Request{Action: Respawn, Origin: ByOperator}, "", is(ExitedCleanly))

	row("a guest that has ended is not respawned", respawn, "no-session", dead, onlyGuests)
	row("nor is it in the way of a stop", stop, "", dead, onlyGuests)
	row("a cell that cannot be read may have a session", respawn, "unreadable", is(Unseen), neverSeen, faulty)
	row("so may one that is starting", respawn, "starting", is(Starting), neverSeen)

	row("the fleet may type into a stalled cell", tell, "")
	row("a start disturbs no turn", start, "running", active(0))
	row("a start disturbs no draft", start, "running", idle, draft)
	row("a client with no fault is not unreadable", stop, "", is(Unseen), alive)
	row("a fault does not hide that it is idle", stop, "", idle, alive, faulty)

	row("a dead cell's pane is not guarded", respawn, "", dead, draft)
	row("an unread pane does not count", stop, "", idle, with(func(e *Evidence) { e.Pane = Pane{} }))
	row("a guest needs no prompt", tonight, "no-session", onlyGuests, noPrompt)
	row("a new client has time to draw its prompt", tonight, "", turned("", 0), noPrompt)
	row("copy mode is no suspension", tonight, "in-use", with(func(e *Evidence) { e.Pane.Obstacle = "copy mode" }))
	row("a person may yet send their draft", tonight, "", draft, with(func(e *Evidence) { e.Pane.LastInput = ago(1) }))
	row("a session that has moved on is well", tonight, "", with(func(e *Evidence) { e.Pane.MovedOn = true }))
	row("a dialog has a notice of its own", tonight, "", with(func(e *Evidence) { e.Pane.Dialog = true }))
	row("copy mode lasts, prompt or not", tonight, "in-use",
		with(func(e *Evidence) { e.Pane = Pane{Read: true, Obstacle: "copy mode"} }))
	row("a freeze is no suspension", tonight, "", with(func(e *Evidence) { e.Session.Suspended = true }))

	row("--fresh --force makes no second writer", Request{Action: Start, Origin: ByOperator, Fresh: true, Force: true},
		"", dead, writer)
	row("a rehearsal outweighs the last pass's refusal", tonight, "", dead, refused)
	row("a refusal counts before any rehearsal", tonight, "not-itself",
		dead, with(func(e *Evidence) { e.Rehearsal = Rehearsal{Refusal: Refusal{Cause: "x"}} }))
}

func TestTheGuardGivesTheTrueReason(t *testing.T) {
	for want, c := range map[string]struct {
		pane   Pane
		action Action
	}{
		"the usage limit's menu is not open": {Pane{Dialog: true}, CloseMenu},
		"a dialog is open":                   {Pane{Dialog: true, HasPrompt: true}, Ping},
		"its prompt holds a draft":           {Pane{HasPrompt: true, Typed: strings.Repeat("mine", 20)}, Stop},
	} {
		if got := c.pane.Guard(Record{}, c.action, time.Minute, noon); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAWithheldRemedyEndsWithOneCommandThatFits(t *testing.T) {
	row := func(want string, list ...change) {
		t.Helper()
		v, _ := decide(list...)
		if !strings.HasSuffix(v.next, want) {
			t.Errorf("want %q at the end of %q", want, v.next)
		}
	}
	dead := is(Lost)
	frozen := nudged(Unechoed, 11)
	respawnOff := with(func(e *Evidence) { e.Own.NoRespawn = true })
	forcible := with(func(e *Evidence) { e.Rehearsal.Refusal = Refusal{Cause: "x", Forcible: true} })

	row("swarph start api", dead, respawnOff)
	row("swarph status api", frozen, respawnOff)
	row("swarph start api --force", dead, forcible)
	row("swarph restart api --force", frozen, forcible)
	row("--cell api --threshold 5m0s", dead, noRespawn, func(_ *Evidence, p *Policy) { p.Threshold = 5 * time.Minute })
}

func TestWhatIsReadBeforeARemedy(t *testing.T) {
	unreadPane := with(func(e *Evidence) { e.Pane = Pane{} })
	unrehearsed := with(func(e *Evidence) { e.Rehearsal = Rehearsal{} })
	expect(t, "a wake needs the pane", needs(NeedPane), idle, pending, unreadPane)
	expect(t, "but no rehearsal", judged(Idle).gets(Wake), idle, pending, unrehearsed)
	expect(t, "a dead cell needs no pane", judged(Dead).gets(Respawn), is(Lost), unreadPane)
}

func TestNobodyIsToldOfAnEndedGuestAsIfItWereTheCell(t *testing.T) {
	expect(t, "a guest that exited", judged(Stopped),
		is(ExitedCleanly), with(func(e *Evidence) { e.OnlyGuests = true }))
}

func TestACellInAnUnknownStateIsNotProtected(t *testing.T) {
	if v, _ := decide(turned("dreaming", 60)); v.Protected() {
		t.Errorf("it is %s, and called protected", v.State)
	}
}
