package rule

import (
	"strings"
	"testing"
	"time"
)

// news makes a pass for each list of changes, with one record, and returns what is told.
func news(passes ...changes) (messages []Message) {
	var record Record
	for i, pass := range passes {
		remembered := with(func(e *Evidence) { e.Record.Told, e.Record.Watch = record.Told, record.Watch })
		v, r := decide(remembered, both(pass...))
		r.Clock.Wall = ago(100 - i)
		r.Apply(Judged{Verdict: v})
		r.Apply(Checked{Verdict: v, Watch: Watch{Checked: ago(100)}})
		record, messages = r, append(messages, r.Outbox...)
	}
	return messages
}

// beside is another session in the cell's directory, which has had its status for some minutes.
func beside(status Status, minutes int) change {
	return with(func(e *Evidence) { e.Guests = []Guest{{Session: Session{Status: status, StatusSince: ago(minutes)}}} })
}

func TestEachNoticeIsGivenOnce(t *testing.T) {
	var (
		unknown   = changes{with(func(e *Evidence) { e.Faults = []string{"x"} })}
		dialog    = changes{turned(StatusWaiting, 40)}
		limited   = changes{limitedUntil(-60)}
		throttled = changes{failed("overloaded", 31, 5)}
		retried   = changes{turned(StatusBusy, 0)}
		working   = changes{active(0)}
		unhooked  = changes{turned(StatusIdle, 1), with(func(e *Evidence) { e.Turn.Responded = ago(1) })}
		guest     = changes{active(0), beside(StatusBusy, 31)}
		atWork    = changes{active(0), beside(StatusWaiting, 1)}
		loop      = changes{active(0), with(func(e *Evidence) {
			e.Journal.GuestFailure = APIFailure{Error: "billing_error", At: ago(1)}
		})}
		launched = with(func(e *Evidence) { e.Record.Respawn.Phase = PhaseLaunched })
		exited   = changes{is(ExitedCleanly)}
	)
	for want, passes := range map[string][]changes{
		"":                    {working, unknown, working, append(dialog, held), atWork},
		"blocked well":        {dialog, dialog, unknown, dialog, working, working},
		"unknown well":        {unknown, unknown, unknown, working},
		"usage-limit":         {limited, limited},
		"throttled well":      {throttled, retried, throttled, retried, working},
		"hook-gone hook-gone": {unhooked, unhooked, retried, unhooked, working, unhooked},
		"guest guest":         {guest, guest, working, guest},
		"guest":               {loop, loop},
		"breaker-closed":      {append(retried, breakerOpen(5, 1)), append(working, breakerOpen(5, 1))},
		"respawned":           {append(working, launched)},
		"blocked blocked stopped": {
			dialog, append(dialog, inCall("Bash", 40)), {turned(StatusWaiting, 1)}, exited, exited,
		},
	} {
		var got []string
		for _, m := range news(passes...) {
			got = append(got, string(m.Notice))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestANoticeNamesTheToolOrTheQuestionAndTheNextCommand(t *testing.T) {
	says := func(want string, pass ...change) {
		t.Helper()
		if got := news(pass); len(got) != 1 || got[0].Text != want {
			t.Errorf("got %+v\nwant %s", got, want)
		}
	}
	dialog := both(turned(StatusWaiting, 40), inCall("Bash", 40),
		with(func(e *Evidence) { e.Session.WaitingFor = "permission prompt" }))
	says("api is blocked: it has waited 40m for permission to run Bash. To answer: swarph attach api", dialog)
	says(`api is blocked: it has waited 40m for an answer to "Which one?". To answer: swarph attach api`,
		dialog, with(func(e *Evidence) { e.Turn.Question = "Which\x1b\none?" }))
	says("api is in-tool: a mcp__db call made 31m ago has no result yet. Its MCP server may have hung. "+
		"To look: swarph attach api", inCall("mcp__db", 31))
	says("api is dead: its client was ended by a signal. It would be respawned, but for --no-respawn; "+
		"to do it now: swarph watchdog --check --cell api --cycle 1m0s",
		ended(EndedBySignal), noRespawn, func(_ *Evidence, p *Policy) { p.Cycle = time.Minute })
}

func ended(how Ending) change {
	return both(is(how.Presence()), with(func(e *Evidence) { e.Ending = how }))
}

func TestOnlyAnEndThatMayNotBeMeantGetsANotice(t *testing.T) {
	expect(t, "/exit", judged(Stopped), ended(EndedByPerson))
	expect(t, "swarph stop", judged(Stopped), ended(EndedByStop))
	expect(t, "a closed pane", judged(Stopped).tells(NoticeStopped), ended(EndedUntold))
}

func TestASuspendedClientIsToldOfAtTheThreshold(t *testing.T) {
	suspended := with(func(e *Evidence) { e.Session.Suspended = true })
	inBackground := with(func(e *Evidence) { e.Pane.Obstacle = "not in the foreground" })
	expect(t, "lately", judged(Blocked), suspended, inBackground, turned(StatusIdle, 29))
	expect(t, "for long", judged(Blocked).tells(NoticeBlocked), suspended, inBackground, turned(StatusIdle, 31))
	expect(t, "with the keyboard still its own", judged(Stalled).gets(Ping), suspended)
}

func TestASlowStartGivesOneNoticeAtMost(t *testing.T) {
	launched := func(minutes int) change {
		return with(func(e *Evidence) { e.Record.Respawn = RespawnState{Phase: PhaseLaunched, Launched: ago(minutes)} })
	}
	starting := func(minutes int) changes { return changes{is(Starting), launched(minutes)} }
	up := changes{turned(StatusIdle, 0), launched(7)}
	for want, passes := range map[Notice][]changes{
		NoticeRespawned: {starting(1), starting(4), up},
		NoticeBlocked:   {starting(1), starting(6), starting(7), up, {turned(StatusIdle, 0)}},
	} {
		if got := news(passes...); len(got) != 1 || got[0].Notice != want {
			t.Errorf("got %+v, want only %s", got, want)
		}
	}
}

func TestAStopDoesNotSilenceTheEndOfALaterClient(t *testing.T) {
	_, record := decide()
	record.Apply(WantedDown{})
	next := Observed{Clock: record.Clock}
	next.Client.Process.PID = 2
	record.Apply(next)
	closedPane, _ := decide(ended(EndedUntold))
	record.Apply(Checked{Verdict: closedPane})
	if len(record.Outbox) != 1 || record.Outbox[0].Notice != NoticeStopped {
		t.Errorf("told %+v", record.Outbox)
	}
}
