package rule

import (
	"strings"
	"testing"
)

// resumed is a new client, idle on a conversation, after the death of one that held "old".
func resumed(conversation string, phase RespawnPhase, left Unfinished) change {
	return both(turned(StatusIdle, 1), with(func(e *Evidence) {
		e.Session.Started = ago(1)
		e.Record.Client.Conversation.ID = conversation
		e.Record.Respawn = RespawnState{
			Phase: phase, Old: ProcessID{PID: 9}, Conversation: "old", Resume: "claude --resume old", Unfinished: left,
		}
	}))
}

func TestAConversationThatSomethingElseResumesIsToldOnceToCarryOn(t *testing.T) {
	back := resumed("old", PhaseLost, Unfinished{Turn: true})
	sent := tried(Attempt{Kind: Wake, About: aboutCarryOn, Text: "x", Stage: Entered}, 0)
	expect(t, "it died in mid-turn", judged(Idle).gets(Wake), back)
	expect(t, "it has been told", judged(Idle), back, sent)
	expect(t, "a person has prompted it", judged(Idle), back, with(func(e *Evidence) { e.Turn.Prompted = noon }))
	expect(t, "it holds a draft", judged(Idle), back, draft)
	expect(t, "its variables differ", judged(Idle).tells(NoticeBlocked),
		back, with(func(e *Evidence) { e.Record.Respawn.Changed = []string{"DATABASE_URL"} }))
	expect(t, "it died idle", judged(Idle), resumed("old", PhaseLost, Unfinished{}))
	expect(t, "swarph gave it the prompt", judged(Idle), resumed("old", PhaseLaunched, Unfinished{Turn: true}))
	expect(t, "another conversation", judged(Idle), resumed("blank", PhaseLost, Unfinished{Turn: true}))

	if v, _ := decide(back, draft); v.respawnOver {
		t.Error("the prompt was forgotten while a draft held it back")
	}
	if v, _ := decide(back, sent); !v.respawnOver {
		t.Error("the respawn is still open after the prompt")
	}
}

func TestAConversationIsToldToCarryOnOnlyWhereItWas(t *testing.T) {
	wentBack := with(func(e *Evidence) { e.Record.Client.Conversation.Dir = "/other" })
	// PhaseLaunched is a client that was slow to come up.
	for _, phase := range []RespawnPhase{PhaseLost, PhaseLaunched} {
		inTurn := resumed("old", phase, Unfinished{Turn: true, Dir: "/other"})
		atRest := resumed("old", phase, Unfinished{Dir: "/other"})
		expect(t, "it is back there", judged(Idle).gets(Wake), inTurn, wentBack)
		expect(t, "it is not", judged(Idle).tells(NoticeBlocked), inTurn)
		expect(t, "it was idle, and is back there", judged(Idle), atRest, wentBack)
		expect(t, "it was idle, and work waits for it elsewhere", judged(Idle).tells(NoticeBlocked), atRest, pending)
		if v, _ := decide(atRest, wentBack); !v.respawnOver {
			t.Errorf("%s: the respawn is still open", phase)
		}
	}
}

func TestAnotherConversationInADeadCellsPlaceGetsOneNotice(t *testing.T) {
	for _, phase := range []RespawnPhase{PhaseLost, PhaseLaunched} {
		blank := changes{resumed("blank", phase, Unfinished{})}
		got := news(blank, blank)
		if len(got) != 1 || got[0].Notice != NoticeDisplaced || !strings.HasSuffix(got[0].Text, "claude --resume old") {
			t.Errorf("%s: %+v", phase, got)
		}
	}
}

func TestARebootIsNoFaultOfTheCells(t *testing.T) {
	rebooted := both(is(Lost), with(func(e *Evidence) { e.Record.Clock.Boot = "next" }))
	triedSince := with(func(e *Evidence) { e.Record.Respawn.LaunchedOnBoot = "next" })
	expect(t, "after three respawns", judged(Dead).gets(Respawn), rebooted, respawned(3, 30, 20, 10))
	expect(t, "with the breaker open", judged(Dead).gets(Respawn), rebooted, breakerOpen(5, 0))
	expect(t, "but only the first try", judged(Dead).tells(NoticeBreaker), rebooted, breakerOpen(5, 0), triedSince)

	_, record := decide(rebooted)
	for want := range 3 {
		record.Apply(RespawnBegun{})
		record.Apply(Launching{At: ago(10 - want), Origin: ByWatchdog})
		if got := record.Breaker.RespawnsWithoutProgress; got != want || len(record.tried(Respawn)) != want {
			t.Errorf("launch %d: %d count against it, with the attempts %v", want+1, got, record.Attempts)
		}
		if len(record.Attempts) != want+1 || record.Attempts[0].Origin != byReboot {
			t.Errorf("launch %d: the attempts are %v", want+1, record.Attempts)
		}
	}
}

func TestThePromptSaysWhatWasLostAndNoMore(t *testing.T) {
	if got := (Unfinished{}).Prompt(); got != "" {
		t.Errorf("a session that lost nothing is told %q", got)
	}
	for want, left := range map[string]Unfinished{
		"Bash call was cut short, and may have run in part": {Turn: true, Tool: "Bash"},
		"waiting for permission, and did not run":           {Turn: true, Tool: "Bash", Fate: CallNeverRan},
		"may not have run":  {Turn: true, Tool: "Bash", Fate: CallMayNotHaveRun},
		"dev server, tests": {Tasks: []string{"dev server", "tests"}},
		"redis (pid 7)":     {Daemons: []string{"redis (pid 7)"}},
		"wake-up":           {WakeUp: true},
		"2 message(s) that never reached you. Read them in /t.jsonl": {Queued: 2, Transcript: "/t.jsonl"},
	} {
		got := left.Prompt()
		if !strings.Contains(got, want) || !strings.HasSuffix(got, "carry on.") {
			t.Errorf("want %q in %q", want, got)
		}
		if strings.Contains(got, "in part") != strings.Contains(want, "in part") {
			t.Errorf("%+v is told %q", left, got)
		}
	}
}

func TestOnlyARehearsalRefusesARespawn(t *testing.T) {
	doubted := with(func(e *Evidence) { e.Rehearsal = Rehearsal{Refusal: Refusal{Cause: "a crash would lose KEY"}} })
	expect(t, "the record alone has doubts", needs(NeedRehearsal), is(Lost), doubted)
	expect(t, "the rehearsal agrees", judged(Dead).tells(NoticeRefused),
		is(Lost), doubted, with(func(e *Evidence) { e.Rehearsal.Read = true }))
}
