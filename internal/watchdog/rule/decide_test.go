package rule

import (
	"cmp"
	"maps"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(minutes int) time.Time { return noon.Add(-time.Duration(minutes) * time.Minute) }

type change func(*Evidence, *Policy)

type changes = []change

func with(f func(*Evidence)) change { return func(e *Evidence, _ *Policy) { f(e) } }

func both(list ...change) change {
	return func(e *Evidence, p *Policy) {
		for _, apply := range list {
			apply(e, p)
		}
	}
}

func is(p Presence) change {
	return with(func(e *Evidence) { e.Presence, e.Session = p, Session{} })
}

func turned(status Status, minutes int) change {
	return with(func(e *Evidence) { e.Session.Status, e.Session.StatusSince = status, ago(minutes) })
}

func active(minutes int) change {
	return with(func(e *Evidence) {
		e.Journal.Signs = []Sign{{ago(minutes), "hook"}}
		e.Journal.Progress = ago(minutes)
	})
}

func failed(cause string, minutes, inARow int) change {
	return both(turned(StatusIdle, minutes), active(minutes), with(func(e *Evidence) {
		e.Journal.Progress = ago(minutes + 1)
		e.Journal.Failure = APIFailure{Error: cause, At: ago(minutes), InARow: inARow}
	}))
}

func limitedUntil(minutes int) change {
	return both(turned(StatusIdle, 600), active(600), with(func(e *Evidence) {
		e.Turn.Failure = APIFailure{Error: "rate_limit", At: ago(600), InARow: 1, ResetsAt: ago(minutes)}
	}))
}

func tried(a Attempt, minutes int) change {
	a.At, a.Origin = ago(minutes), cmp.Or(a.Origin, ByWatchdog)
	return with(func(e *Evidence) { e.Record.Apply(Attempted(a)) })
}

func nudged(stage Stage, minutes int) change {
	return tried(Attempt{Kind: Ping, Text: NudgeText, Stage: stage}, minutes)
}

func typed(text string) change { return with(func(e *Evidence) { e.Pane.Typed = Squeeze(text) }) }

func inCall(name string, minutes int) change {
	return with(func(e *Evidence) { e.Turn.Open = ToolCall{"id", name, ago(minutes)} })
}

func respawned(withoutProgress int, minutes ...int) change {
	return func(e *Evidence, p *Policy) {
		for _, m := range minutes {
			tried(Attempt{Kind: Respawn}, m)(e, p)
		}
		e.Record.Breaker.RespawnsWithoutProgress = withoutProgress
	}
}

func breakerOpen(minutes, tries int) change {
	return with(func(e *Evidence) { e.Record.Breaker.Since, e.Record.Breaker.Tries = ago(minutes), tries })
}

func subagent(id string, minutes int, call string) change {
	return with(func(e *Evidence) {
		open := ToolCall{ID: id, Name: call, At: ago(minutes)}
		e.Work.Subagents = append(e.Work.Subagents, Subagent{ID: id, Moved: ago(minutes), Open: open})
	})
}

// shows is output that was "a" at the last look.
func shows(now string) change {
	return with(func(e *Evidence) { e.Record.Screen, e.Pane.Output = Screen{Output: "a", Since: ago(20)}, now })
}

func stepped(by time.Duration, minutes int) change {
	return with(func(e *Evidence) {
		e.Record.Steps = append(e.Record.Steps, Step{From: ago(minutes + 1).Add(-by), To: ago(minutes), By: by})
	})
}

// decide starts from a session that has been busy and silent for an hour, with
// everything read and nothing in the way.
func decide(list ...change) (Verdict, Record) {
	seen := Evidence{
		Role: "api", Presence: Live, Whereabouts: "here", Session: Session{Status: StatusBusy, StatusSince: ago(60)},
		Record:    Record{Clock: Clock{Wall: noon}, Client: Client{Process: Process{ProcessID: ProcessID{PID: 1}}}},
		Work:      Work{Read: true},
		Pane:      Pane{Read: true, HasPrompt: true},
		Pending:   NothingPending,
		Renewal:   Renewal{Read: true},
		Rehearsal: Rehearsal{Read: true},
	}
	policy := DefaultPolicy()
	both(list...)(&seen, &policy)
	return Decide(seen, policy, noon), seen.Record
}

var (
	idle        = turned(StatusIdle, 60)
	pending     = with(func(e *Evidence) { e.Pending = WorkPending })
	draft       = typed("mine")
	ourText     = typed(NudgeText)
	queued      = with(func(e *Evidence) { e.Pane.Queued = Squeeze(NudgeText) })
	held        = with(func(e *Evidence) { e.Record.Held = true })
	noRespawn   = change(func(_ *Evidence, p *Policy) { p.NoRespawn = true })
	noInterrupt = change(func(_ *Evidence, p *Policy) { p.NoInterrupt = true })
	toolLimit   = change(func(_ *Evidence, p *Policy) { p.ToolLimit = 10 * time.Minute })
	menu        = both(turned(StatusWaiting, 600), with(func(e *Evidence) {
		e.Pane = Pane{Read: true, Dialog: true, LimitMenu: true}
	}))
	turnOver  = with(func(e *Evidence) { e.Turn.Over = true })
	stillBusy = both(turned(StatusBusy, 700), turnOver)
	teammate  = with(func(e *Evidence) { e.Work.Teammates = 1 })
	loggedOut = failed("authentication_failed", 60, 1)
	// escaped is a ping, and an Escape that delivered it ten minutes ago.
	escaped = both(nudged(Entered, 21), tried(Attempt{Kind: Interrupt, Stage: Entered}, 10), turned(StatusBusy, 10),
		with(func(e *Evidence) { e.Turn = Turn{Moved: ago(10), Prompted: ago(10), Ours: true} }))
	// parentAnswered is a ping about subagent a, to which the parent replied ten minutes ago.
	parentAnswered = both(subagent("a", 60, ""),
		tried(Attempt{Kind: Ping, Text: "x", Stage: Entered, About: "a"}, 11), active(10),
		with(func(e *Evidence) {
			e.Turn = Turn{Moved: ago(10), Prompted: ago(11), Responded: ago(10), Ours: true, Over: true}
		}))
)

type outcome struct {
	State  State
	Action Action
	Notice Notice
	Need   Need
}

func judged(state State) outcome { return outcome{State: state} }

func needs(need Need) outcome { return outcome{Need: need} }

func (o outcome) gets(action Action) outcome {
	o.Action = action
	return o
}

func (o outcome) tells(notice Notice) outcome {
	o.Notice = notice
	return o
}

// expect is one row of the state table.
func expect(t *testing.T, name string, want outcome, list ...change) {
	t.Helper()
	v, _ := decide(list...)
	if v.Need != NeedNothing {
		v.State, v.Notice, v.Evidence = Unknown, "", []string{"provisional"}
	}
	got := outcome{v.State, v.Action, v.Notice, v.Need}
	if got != want || v.Evidence[0] == "" {
		t.Errorf("%s: got %+v, want %+v: %q", name, got, want, v.Evidence)
	}
}

func TestDecide(t *testing.T) {
	expect(t, "a failed probe", judged(Unknown), is(Lost), with(func(e *Evidence) { e.Faults = []string{"x"} }))
	expect(t, "never seen", judged(Unknown), is(Unseen), active(31))
	expect(t, "never seen, fresh marker", judged(Working), is(Unseen), active(29))
	expect(t, "never seen, future marker", judged(Unknown), is(Unseen), active(-5))
	expect(t, "a status we do not know", judged(Unknown), turned("dreaming", 60))
	expect(t, "a session from the future", judged(Unknown), turned(StatusBusy, -60))
	expect(t, "a transcript from the future", judged(Unknown), with(func(e *Evidence) { e.Turn.Moved = ago(-1) }))
	expect(t, "unreadable transcript", judged(Unknown), with(func(e *Evidence) { e.Turn.Fault = "x" }))
	expect(t, "unreadable worktree", judged(Unknown), with(func(e *Evidence) { e.Work.Fault = "x" }))
	expect(t, "unreadable pane", judged(Unknown), with(func(e *Evidence) { e.Pane.Fault = "x" }))
	expect(t, "work not read yet", needs(NeedWork), with(func(e *Evidence) { e.Work.Read = false }))
	expect(t, "pane not read yet", needs(NeedPane), with(func(e *Evidence) { e.Pane = Pane{} }))
	expect(t, "pending not asked yet", needs(NeedPending), idle, with(func(e *Evidence) { e.Pending = PendingUnread }))
	expect(t, "launch not rehearsed yet", needs(NeedRehearsal),
		is(Lost), with(func(e *Evidence) { e.Rehearsal.Read = false }))
	expect(t, "a clean exit", judged(Stopped).tells(NoticeStopped), is(ExitedCleanly))
	expect(t, "stopped, and then a reboot", judged(Stopped),
		is(Lost), with(func(e *Evidence) { e.Record.Want = Down }))
	expect(t, "killed, with fresh marker", judged(Dead).gets(Respawn), is(Lost), active(0))
	expect(t, "not come up", judged(Blocked).tells(NoticeBlocked), is(Starting))
	expect(t, "a dialog", judged(Blocked).tells(NoticeBlocked), turned(StatusWaiting, 600), pending)
	expect(t, "idle for a week", judged(Idle), turned(StatusShell, 10000))
	expect(t, "idle, work waiting", judged(Idle).gets(Wake), idle, pending)
	expect(t, "idle only briefly", judged(Idle), turned(StatusIdle, 29), pending)
	expect(t, "idle, already woken", judged(Idle), idle, pending, nudged(Entered, 9))
	expect(t, "idle, and deaf to a wake", judged(Idle).tells(NoticeUnreachable), idle, pending, nudged(Entered, 40))
	expect(t, "idle, pending unknown", judged(Idle), idle, with(func(e *Evidence) { e.Pending = PendingUnknown }))
	expect(t, "busy only with teammates", judged(Idle), turnOver, teammate)
	expect(t, "recent tool call", judged(Working), active(29))
	expect(t, "new turn after a long idle", judged(Working), turned(StatusBusy, 1))
	expect(t, "worktree progress", judged(Working), with(func(e *Evidence) { e.Work.Changes = []Sign{{ago(5), "x"}} }))
	expect(t, "its own longer threshold", judged(Working), with(func(e *Evidence) { e.Own.Threshold = 2 * time.Hour }))
	expect(t, "a long tool call", judged(InTool), inCall("Bash", 60))
	expect(t, "over the ceiling", judged(InTool).tells(NoticeLongTool), inCall("Bash", 361), turned(StatusBusy, 400))
	expect(t, "a young MCP call", judged(Working), inCall("mcp__a", 29), active(29))
	expect(t, "an MCP call", judged(InTool).tells(NoticeLongTool), inCall("mcp__a", 31))
	expect(t, "over the limit", judged(InTool).gets(Interrupt), inCall("Bash", 11), active(1), toolLimit)
	expect(t, "the limit, --no-interrupt", judged(InTool), inCall("Bash", 60), toolLimit, noInterrupt)
	expect(t, "approved only just now", judged(Working), inCall("mcp__a", 480), turned(StatusBusy, 1), toolLimit)
	expect(t, "a subagent's, over the limit", judged(InTool).gets(Interrupt),
		subagent("a", 20, "Bash"), turnOver, toolLimit)
	expect(t, "but its parent is at work", judged(Working), subagent("a", 20, "Bash"), toolLimit)
	expect(t, "a client that is starting", judged(Working),
		with(func(e *Evidence) { e.Session = Session{Started: noon} }))
	expect(t, "the limit is tried once", judged(InTool).tells(NoticeLongTool),
		inCall("Bash", 60), toolLimit, tried(Attempt{Kind: Tell, About: "id", Stage: Entered}, 5))
}

func TestTheLadder(t *testing.T) {
	expect(t, "silent", judged(Stalled).gets(Ping))
	expect(t, "silent, future marker", judged(Stalled).gets(Ping), active(-5))
	expect(t, "pinged", judged(Stalled), nudged(Entered, 9), queued)
	expect(t, "queued for a cycle", judged(Stalled).gets(Interrupt), nudged(Entered, 10), queued)
	expect(t, "not seen queued", judged(Stalled).gets(Respawn), nudged(Entered, 10))
	expect(t, "--no-interrupt", judged(Stalled).gets(Respawn), nudged(Entered, 10), queued, noInterrupt)
	expect(t, "--no-respawn still pings", judged(Stalled).gets(Ping), noRespawn)
	expect(t, "and interrupts", judged(Stalled).gets(Interrupt), nudged(Entered, 10), queued, noRespawn)
	expect(t, "interrupted in vain", judged(Stalled).gets(Respawn), escaped)
	expect(t, "interrupted, and answered", judged(Working),
		escaped, with(func(e *Evidence) { e.Turn.Responded = ago(9) }))
	expect(t, "interrupted, and streaming", judged(Working),
		escaped, with(func(e *Evidence) { e.Pane.Output, e.Pane.Watched, e.Pane.Grew = "x", true, true }))
	expect(t, "a line of ours, hours later", judged(Working),
		nudged(Entered, 611), tried(Attempt{Kind: Interrupt, Stage: Entered}, 600), turned(StatusBusy, 0),
		with(func(e *Evidence) { e.Turn = Turn{Moved: noon, Prompted: noon, Ours: true} }))
	expect(t, "a person's prompt since", judged(Working), escaped, with(func(e *Evidence) { e.Turn.Ours = false }))
	expect(t, "a ping only intended", judged(Stalled).gets(Ping), nudged(Intended, 20))
	expect(t, "the fleet's ping is no rung", judged(Stalled).gets(Ping),
		tried(Attempt{Kind: Tell, Origin: ByFleet, Text: "heartbeat now", Stage: Entered}, 20))
	expect(t, "answered, silent again", judged(Stalled).gets(Ping), nudged(Entered, 50), active(40))
	expect(t, "its Enter never came", judged(Stalled).gets(Ping), nudged(Entered, 10), ourText)
	expect(t, "frozen while idle", judged(Stalled).gets(Respawn), idle, nudged(Unechoed, 10))
	expect(t, "frozen, then thawed", judged(Idle).gets(Wake), idle, pending, nudged(Unechoed, 10), ourText)
	expect(t, "frozen, then visited", judged(Idle),
		idle, nudged(Unechoed, 20), with(func(e *Evidence) { e.Pane.LastVisit = ago(15) }))
	expect(t, "a hung subagent", judged(Stalled).gets(Ping), subagent("a", 60, ""))
	expect(t, "one in the foreground", judged(Stalled).gets(Ping), subagent("a", 60, ""), inCall("Agent", 61))
	expect(t, "its parent only answers", judged(Stalled).gets(Respawn), parentAnswered)
	expect(t, "its parent is still at it", judged(Working),
		parentAnswered, with(func(e *Evidence) { e.Turn.Over = false }))
	expect(t, "its parent has only just ended", judged(Stalled),
		parentAnswered, with(func(e *Evidence) { e.Turn.Moved = ago(1) }))
	expect(t, "another is working", judged(Working), parentAnswered, subagent("b", 5, ""))
	expect(t, "another is in a call", judged(InTool), parentAnswered, subagent("b", 50, "Bash"))
}

func TestWithTheDefaultsAHangEndsWithinTheHour(t *testing.T) {
	taken := map[Action]int{}
	for minute := 0; minute < 60 && taken[Respawn] == 0; minute++ {
		list := changes{turned(StatusBusy, minute)}
		if at, pinged := taken[Ping]; pinged {
			list = append(list, nudged(Entered, minute-at), queued)
		}
		if at, interrupted := taken[Interrupt]; interrupted {
			list = append(list, tried(Attempt{Kind: Interrupt, Stage: Entered}, minute-at))
		}
		if v, _ := decide(list...); v.Action != "" {
			taken[v.Action] = minute
		}
	}
	if want := (map[Action]int{Ping: 31, Interrupt: 41, Respawn: 51}); !maps.Equal(taken, want) {
		t.Errorf("got %v, want %v", taken, want)
	}
}

func TestTheScreenOnlyEverSpares(t *testing.T) {
	retry := func(announced time.Duration, ends int) change {
		return with(func(e *Evidence) {
			e.Record.Screen, e.Pane.Retry = Screen{Since: ago(50), Retry: announced, RetryEnds: ago(ends)}, time.Hour
		})
	}
	expect(t, "output has grown", judged(Working), shows("b"))
	expect(t, "output stands still", judged(Stalled).gets(Ping), shows("a"))
	expect(t, "output has gone", judged(Stalled).gets(Ping), shows(""))
	expect(t, "nothing to compare with", needs(NeedMotion), with(func(e *Evidence) { e.Pane.Output = "a" }))
	expect(t, "our own keys moved it", needs(NeedMotion), shows("b"), nudged(Entered, 5))
	expect(t, "no pane, and not yet due", judged(Working), active(20), with(func(e *Evidence) { e.Pane.Fault = "x" }))
	expect(t, "waiting to retry", judged(Throttled).tells(NoticeThrottled), retry(0, 0))
	expect(t, "the wait has just passed", judged(Working), retry(time.Hour, 5))
	expect(t, "frozen as it announced it", judged(Stalled).gets(Ping), retry(time.Hour, 31))
}

func TestWaits(t *testing.T) {
	renewed := func(credentials, response int) change {
		return with(func(e *Evidence) { e.Renewal = Renewal{true, ago(credentials), ago(response)} })
	}
	wokenByResponse := both(tried(Attempt{Kind: Wake, Stage: Entered, About: byResponse}, 21),
		failed("authentication_failed", 20, 2),
		with(func(e *Evidence) { e.Journal.Progress = ago(90) }))
	expect(t, "throttled, too soon", judged(Throttled), failed("rate_limit", 1, 1))
	expect(t, "throttled, after back-off", judged(Throttled).gets(Wake), failed("overloaded", 2, 1))
	expect(t, "the back-off doubles", judged(Throttled), failed("server_error", 7, 3))
	expect(t, "up to the threshold", judged(Throttled).gets(Wake).tells(NoticeThrottled), failed("rate_limit", 30, 99))
	expect(t, "throttled, never respawned", judged(Throttled).tells(NoticeUnreachable),
		failed("rate_limit", 600, 1), nudged(Entered, 500))
	expect(t, "before the reset", judged(Throttled).tells(NoticeUsageLimit), limitedUntil(-1), pending)
	expect(t, "it may yet go on by itself", judged(Throttled).tells(NoticeUsageLimit), limitedUntil(2))
	expect(t, "after the reset", judged(Throttled).gets(Wake).tells(NoticeUsageLimit), limitedUntil(3))
	expect(t, "woken once", judged(Throttled).tells(NoticeUsageLimit), limitedUntil(9), nudged(Entered, 5))
	expect(t, "the menu, before the reset", judged(Throttled).tells(NoticeUsageLimit), limitedUntil(-1), menu)
	expect(t, "the menu, after it", judged(Throttled).gets(Wake).tells(NoticeUsageLimit), limitedUntil(3), menu)
	expect(t, "the menu gets one Escape", judged(Blocked).tells(NoticeBlocked),
		limitedUntil(9), menu, tried(Attempt{Kind: CloseMenu, Stage: Entered}, 5))
	expect(t, "another dialog at the limit", judged(Blocked).tells(NoticeBlocked),
		limitedUntil(9), menu, with(func(e *Evidence) { e.Pane.LimitMenu = false }))
	expect(t, "a lead at its limit", judged(Throttled).tells(NoticeUsageLimit),
		limitedUntil(-1), stillBusy, teammate, pending)
	expect(t, "a lead whose turn has just failed", judged(Throttled).gets(Wake),
		failed("overloaded", 2, 1), stillBusy, teammate, with(func(e *Evidence) { e.Turn.Failure = e.Journal.Failure }))
	expect(t, "a parent at its limit", judged(Throttled).tells(NoticeUsageLimit),
		limitedUntil(-1), stillBusy, subagent("a", 600, ""))
	expect(t, "a login error", judged(Blocked).tells(NoticeBlocked), loggedOut, pending, renewed(61, 61))
	expect(t, "newer credentials", judged(Blocked).gets(Wake), loggedOut, renewed(5, 61))
	expect(t, "a good response elsewhere", judged(Blocked).gets(Wake), loggedOut, renewed(61, 5))
	expect(t, "more of them, and a bad key", judged(Blocked).tells(NoticeBlocked), wokenByResponse, renewed(61, 1))
	expect(t, "no credit is no login", judged(Blocked).tells(NoticeBlocked),
		failed("billing_error", 60, 1), renewed(5, 5))
}

func TestAnErrorThatAPersonLeftLongAgoStartsNoTurn(t *testing.T) {
	const threeDays = 3 * 24 * 60
	newClient := both(turned(StatusIdle, 1), with(func(e *Evidence) { e.Session.Started = ago(1) }))
	respawned := tried(Attempt{Kind: Respawn}, 2)
	expect(t, "started days later", judged(Idle), failed("server_error", threeDays, 1), newClient)
	expect(t, "started long after the reset", judged(Idle), limitedUntil(300), newClient)
	expect(t, "restarted in the outage", judged(Throttled).gets(Wake), failed("server_error", 10, 1), newClient)
	expect(t, "restarted before the reset", judged(Throttled).tells(NoticeUsageLimit), limitedUntil(-1), newClient)
	expect(t, "respawned days later", judged(Throttled).gets(Wake).tells(NoticeThrottled),
		failed("server_error", threeDays, 1), newClient, respawned)

	afterPowerCut := with(func(e *Evidence) {
		e.Record.Client.Process.Boot = "the boot before"
		e.Record.Respawn.LaunchedOnBoot = "the boot before"
		e.Record.Apply(Launching{At: ago(2), Origin: ByWatchdog})
		e.Record.Apply(LossSettled{})
		e.Record.Client.Process.Boot = e.Record.Clock.Boot
	})
	expect(t, "respawned after a long power cut", judged(Throttled).gets(Wake).tells(NoticeThrottled),
		failed("server_error", threeDays, 1), newClient, afterPowerCut)
	expect(t, "its own error, after the clock was set back", judged(Throttled).gets(Wake).tells(NoticeThrottled),
		failed("server_error", 300, 1), turned(StatusIdle, 300), with(func(e *Evidence) { e.Session.Started = ago(100) }))
}

func TestOnePingCoversEverySilentSubagent(t *testing.T) {
	v, _ := decide(subagent("a", 60, ""), subagent("b", 50, ""), subagent("c", 40, ""))
	if v.Action != Ping || !strings.Contains(v.Line, "2 other subagent(s) are silent too. Stop them all") {
		t.Errorf("%s: %s", v.Action, v.Line)
	}
}

func TestRestraints(t *testing.T) {
	fleets := tried(Attempt{Kind: Tell, Origin: ByFleet, Text: "heartbeat now", Stage: Unechoed}, 20)
	expect(t, "idle, with a draft", judged(Idle).tells(NoticeUnreachable), idle, pending, draft)
	expect(t, "copy mode", judged(Stalled).tells(NoticeUnreachable),
		with(func(e *Evidence) { e.Pane.Obstacle = "copy mode" }))
	expect(t, "it has moved on", judged(Stalled), with(func(e *Evidence) { e.Pane.MovedOn = true }))
	expect(t, "a person is there", judged(Stalled).tells(NoticeUnreachable),
		with(func(e *Evidence) { e.Pane.LastInput = ago(9) }))
	expect(t, "a draft since the ping", judged(Stalled).tells(NoticeUnreachable), nudged(Entered, 20), draft)
	expect(t, "a draft after our line", judged(Stalled).tells(NoticeUnreachable), typed(NudgeText+"mine"))
	expect(t, "a draft like our words", judged(Stalled).tells(NoticeUnreachable), typed("carry on"))
	expect(t, "the fleet's line", judged(Stalled).gets(Ping), fleets, typed("heartbeat now"))
	expect(t, "ours inside the fleet's", judged(Stalled).gets(Ping), fleets, typed("heartbeat no"+NudgeText+"w"))
	expect(t, "what vim left of ours", judged(Stalled).gets(Ping), typed(NudgeText[2:]))
	expect(t, "a guest", judged(Stalled), with(func(e *Evidence) { e.OnlyGuests = true }))
	expect(t, "an interactive guest", judged(Dead).tells(NoticeDeferred),
		is(Lost), with(func(e *Evidence) { e.BlockingGuest = "x" }))
	expect(t, "held", judged(Dead), is(Lost), held)
	expect(t, "held at an interrupt", judged(Stalled), nudged(Entered, 10), queued, held)
	expect(t, "held at the menu", judged(Throttled), limitedUntil(3), menu, held)
	expect(t, "--no-respawn", judged(Dead).tells(NoticeWithheld), is(Lost), noRespawn)
	expect(t, "respawn: false", judged(Dead).tells(NoticeWithheld),
		is(Lost), with(func(e *Evidence) { e.Own.NoRespawn = true }))
	expect(t, "it would not be itself", judged(Stalled).tells(NoticeRefused),
		nudged(Entered, 10), with(func(e *Evidence) { e.Rehearsal.Refusal = Refusal{Cause: "x"} }))
	expect(t, "three in an hour", judged(Dead).gets(OpenBreaker).tells(NoticeBreaker),
		is(Lost), respawned(0, 59, 20, 10))
	expect(t, "three in over an hour", judged(Dead).gets(Respawn), is(Lost), respawned(2, 61, 20, 10))
	expect(t, "three with no progress", judged(Dead).gets(OpenBreaker).tells(NoticeBreaker),
		is(Lost), respawned(3, 900, 600, 300))
	expect(t, "three, and then progress", judged(Dead).gets(Respawn),
		is(Lost), respawned(3, 900, 600, 300), active(200))
	expect(t, "the breaker is open", judged(Dead).tells(NoticeBreaker), is(Lost), breakerOpen(59, 0))
	expect(t, "one more try", judged(Dead).gets(Respawn), is(Lost), breakerOpen(60, 0))
	expect(t, "the wait doubles", judged(Dead).tells(NoticeBreaker), is(Lost), breakerOpen(119, 1))
	expect(t, "up to a cap", judged(Dead).gets(Respawn), is(Lost), breakerOpen(240, 99))
}

func TestStepsOfTheClockAreSubtracted(t *testing.T) {
	expect(t, "asleep for most of it", judged(Working), stepped(40*time.Minute, 5))
	expect(t, "asleep for a little", judged(Stalled).gets(Ping), stepped(20*time.Minute, 5))
	expect(t, "stepped again and again", judged(Stalled).gets(Ping),
		stepped(5*time.Second, 3), stepped(5*time.Second, 2), stepped(5*time.Second, 1))
	expect(t, "set back while it worked", judged(Working), turned(StatusBusy, -100), stepped(-2*time.Hour, 5))
	expect(t, "set back while it hung", judged(Stalled).gets(Ping), turned(StatusBusy, -60), stepped(-2*time.Hour, 5))

	before := Clock{Boot: "a", Wall: ago(10), Awake: time.Hour}
	for name, tc := range map[string]struct {
		now  Clock
		step time.Duration
	}{
		"steady":            {Clock{Boot: "a", Wall: noon, Awake: 70 * time.Minute, SinceBoot: 2 * time.Hour}, 0},
		"slept or jumped":   {Clock{Boot: "a", Wall: noon, Awake: 61 * time.Minute}, 9 * time.Minute},
		"set back":          {Clock{Boot: "a", Wall: ago(30), Awake: 61 * time.Minute}, -21 * time.Minute},
		"new boot":          {Clock{Boot: "b", Wall: noon, Awake: time.Minute}, 0},
		"slept unwitnessed": {Clock{Boot: "b", Wall: noon, Awake: time.Minute, SinceBoot: time.Hour}, 59 * time.Minute},
	} {
		r := Record{Clock: before, Attempts: []Attempt{{At: ago(100)}}}
		r.Apply(Observed{Clock: tc.now})
		if r.Attempts[0].At.Sub(ago(100)) != tc.step || (len(r.Steps) == 0) != (tc.step == 0) {
			t.Errorf("%s: %+v", name, r)
		}
	}
}
