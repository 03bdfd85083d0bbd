package rule

import (
	"slices"
	"testing"
)

func TestOnlyNewProgressClosesTheBreaker(t *testing.T) {
	for name, c := range map[string]struct {
		respawned, opened, progress int
		staysOpen                   bool
	}{
		"before the last respawn": {respawned: 10, opened: 30, progress: 20, staysOpen: true},
		"before it opened":        {respawned: 30, opened: 10, progress: 20, staysOpen: true},
		"after both":              {respawned: 30, opened: 20, progress: 10},
	} {
		_, record := decide(respawned(3, c.respawned), breakerOpen(c.opened, 0))
		record.noteProgress(ago(c.progress))
		if record.Breaker.Open() != c.staysOpen {
			t.Errorf("progress %s: %+v", name, record.Breaker)
		}
	}
}

func TestAnOpenBreakerAllowsATryAndThenWaitsLonger(t *testing.T) {
	v, record := decide(is(Lost), respawned(3, 90, 80, 70), breakerOpen(61, 0))
	if v.Action != Respawn || !slices.Contains(v.Evidence, "the breaker is open, but allows one more try") {
		t.Errorf("got %q: %q", v.Action, v.Evidence)
	}
	record.Apply(Launching{At: noon, Origin: ByWatchdog})
	want := Breaker{RespawnsWithoutProgress: 4, Since: noon, Tries: 1}
	if record.Breaker != want {
		t.Errorf("got %+v, want %+v", record.Breaker, want)
	}
}

func TestTheBreakerHoldsForAClientOfThisBoot(t *testing.T) {
	thisBoot := with(func(e *Evidence) { e.Record.Clock.Boot, e.Record.Client.Process.Boot = "this", "this" })
	expect(t, "started by hand", judged(Dead).tells(NoticeBreaker), is(Lost), thisBoot, breakerOpen(5, 0))
}

func TestTheOperatorsLaunchDoesNotCountAgainstACell(t *testing.T) {
	var record Record
	record.Apply(Launching{At: noon, Origin: ByOperator})
	if record.Breaker != (Breaker{}) {
		t.Errorf("got %+v", record.Breaker)
	}
}
