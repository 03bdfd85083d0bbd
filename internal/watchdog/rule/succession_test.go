package rule

import (
	"strings"
	"testing"
)

func TestWhichEndingsAreFinalAndWhichAreDeaths(t *testing.T) {
	for ending, want := range map[Ending]struct{ lasts, died bool }{
		"":              {},
		EndedByPerson:   {lasts: true},
		EndedByCrash:    {lasts: true, died: true},
		EndedInRespawn:  {died: true},
		EndedInShutdown: {died: true},
	} {
		if ending.Lasts() != want.lasts || ending.Died() != want.died {
			t.Errorf("%q: lasts is %t, and died is %t", ending, ending.Lasts(), ending.Died())
		}
	}
}

func TestAStartThatFailsIsNotTakenForTheStopBeforeIt(t *testing.T) {
	if got := (Traces{Earlier: EndedByStop, Respawning: true}).Ending(); got != EndedInRespawn {
		t.Errorf("got %q", got)
	}
}

func TestARespawnIsInProgressFromTheStopToTheNewClient(t *testing.T) {
	phases := map[RespawnPhase]bool{PhaseNone: false, PhaseLost: false, PhaseStopping: true, PhaseLaunched: true}
	for phase, want := range phases {
		if got := (RespawnState{Phase: phase}).InProgress(); got != want {
			t.Errorf("%q: %t", phase, got)
		}
	}
}

func TestARespawnIsJudgedOnlyByANewClientThatCanBeRead(t *testing.T) {
	row := func(name string, want RespawnOutcome, edit func(*Evidence)) {
		t.Helper()
		var seen Evidence
		resumed("blank", PhaseLaunched, Unfinished{})(&seen, nil)
		seen.Presence = Live
		edit(&seen)
		if got := seen.RespawnOutcome(); got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
	row("another conversation", Displaced, func(*Evidence) {})
	row("any conversation will do", CameBack, func(e *Evidence) { e.Record.Respawn.Conversation = "" })
	row("no respawn", NoNewClient, func(e *Evidence) { e.Record.Respawn.Phase = "" })
	row("the old client", NoNewClient, func(e *Evidence) { e.Record.Client.Process.ProcessID = e.Record.Respawn.Old })
	row("a fault", NoNewClient, func(e *Evidence) { e.Faults = []string{"x"} })
	row("still loading", NoNewClient, func(e *Evidence) { e.Session.Status = "" })
}

func TestAnUnfinishedRespawnIsForgottenOnlyWhenItIsNeedless(t *testing.T) {
	begun := with(func(e *Evidence) { e.Record.Apply(RespawnBegun{Client: e.Record.Client.Process.ProcessID}) })
	row := func(name string, want bool, list ...change) {
		t.Helper()
		if v, _ := decide(begun, both(list...)); v.respawnOver != want {
			t.Errorf("%s (%s): forgotten is %t", name, v.State, v.respawnOver)
		}
	}
	row("the old client has recovered", true, active(0))
	row("a person has ended it", true, is(ExitedCleanly))
	row("it is still stalled", false)
	row("it cannot be judged", false, turned("dreaming", 60))
	row("it is gone", false, is(Lost))
	row("a new client is loading", false, resumed("blank", PhaseLaunched, Unfinished{}), turned("", 0),
		with(func(e *Evidence) { e.Session.Started = noon }))
}

func TestOnlyAnIdleSessionThatWritesAloneIsToldToCarryOn(t *testing.T) {
	back := resumed("old", PhaseLost, Unfinished{Turn: true})
	expect(t, "at work", judged(Working), back, turned(StatusBusy, 0))
	expect(t, "beside another writer", judged(Idle), back, with(func(e *Evidence) { e.OtherWriter = true }))
}

func TestThePromptToCarryOnNamesOnlyWhatWasLost(t *testing.T) {
	const turn, tasks = "The turn that it was in was cut short", "background work may have ended"
	got := Unfinished{Turn: true}.carryOn()
	if !strings.Contains(got, turn) || strings.Contains(got, tasks) {
		t.Errorf("after a lost turn: %q", got)
	}
	got = Unfinished{Tasks: []string{"x"}}.carryOn()
	if strings.Contains(got, turn) || !strings.Contains(got, tasks) {
		t.Errorf("after a lost task: %q", got)
	}
	got = Unfinished{Daemons: strings.Fields("a b c d e f g")}.carryOn()
	if !strings.Contains(got, "were ended too: a, b, c, d, e, 2 more.") {
		t.Errorf("after lost daemons: %q", got)
	}
}

func TestASecondSessionInAPaneOfSwarphsIsNotTheCells(t *testing.T) {
	if _, found := ChooseOwn([]Candidate{{Eligible: true, Launched: true, Bystander: true}}); found {
		t.Error("it was chosen")
	}
}
