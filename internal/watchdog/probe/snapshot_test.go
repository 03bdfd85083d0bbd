package probe

import (
	"errors"
	"strings"
	"testing"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/parallel"
	"swarph/internal/proc"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAPassReadsTheProcessTableAndEachJournalOnce(t *testing.T) {
	tables, journals := 0, map[cellyaml.Role]int{}
	readTable = func() (proc.Table, error) {
		tables++
		return proc.ReadTable()
	}
	readJournal = func(env hooks.Env, role cellyaml.Role, limit int64, visit func(hooks.Entry) bool) error {
		journals[role]++
		return hooks.ReadJournal(env, role, limit, visit)
	}
	t.Cleanup(func() { readTable, readJournal = proc.ReadTable, hooks.ReadJournal })

	m := testenv.New(t)
	roles := []cellyaml.Role{"a", "b", "c"}
	for _, role := range roles {
		m.Write(string(role)+"/cell.yaml", "role: "+string(role))
		hooks.Touch(m.With("CLAUDE_PROJECT_DIR="+m.Path(string(role))).Getenv, nil)
	}
	s := (&Machine{Env: m.Getenv, Environ: m.Env, Hung: &parallel.Stragglers{}}).Snapshot()
	for _, role := range roles {
		o := s.Observe(t.Context(), role, rule.Record{})
		if seen := o.Evidence(); o.Cell.Dir != m.Path(string(role)) || len(seen.Journal.Signs) != 1 || journals[role] != 1 {
			t.Errorf("%s's journal was read %d times, for %+v", role, journals[role], seen)
		}
	}
	if tables != 1 {
		t.Errorf("the process table was read %d times", tables)
	}
}

func TestACellOnAHungMountIsUnknownAndHoldsUpNoOther(t *testing.T) {
	mount, back := make(chan struct{}), make(chan struct{})
	readJournal = func(_ hooks.Env, role cellyaml.Role, _ int64, _ func(hooks.Entry) bool) error {
		if role == "hung" {
			<-mount
			defer close(back)
			return errors.New("too late")
		}
		return nil
	}
	t.Cleanup(func() { close(mount); <-back; readJournal = hooks.ReadJournal })

	m := testenv.New(t)
	machine := &Machine{Env: m.Getenv, Deadline: 10 * time.Millisecond, Hung: &parallel.Stragglers{}}
	if faults := machine.Snapshot().Observe(t.Context(), "hung", rule.Record{}).Evidence().Faults; len(faults) != 1 || !strings.Contains(faults[0], "hung mount") {
		t.Errorf("faults: %q", faults)
	}
	patient := *machine
	patient.Deadline = time.Minute
	for role, want := range map[cellyaml.Role]int{"hung": 1, "other": 0} {
		if faults := patient.Snapshot().Observe(t.Context(), role, rule.Record{}).Evidence().Faults; len(faults) != want {
			t.Errorf("%s, on the next pass: %q", role, faults)
		}
	}
}

func TestAClientNewerThanTheSnapshotIsNotTakenForAGuest(t *testing.T) {
	w := standin.New(t, claude.Busy)
	machine := &Machine{Env: w.Getenv, Environ: w.Env, Deadline: time.Minute, Hung: &parallel.Stragglers{}}
	w.Kill()
	before := machine.Snapshot()
	w.Relaunch(standin.Command(claude.Idle))
	if seen := before.Observe(t.Context(), "a", rule.Record{}).Evidence(); seen.OnlyGuests || len(seen.Faults) != 1 {
		t.Errorf("want it unknown, got %q with the faults %q", seen.Whereabouts, seen.Faults)
	}
	if seen := machine.Snapshot().Observe(t.Context(), "a", rule.Record{}).Evidence(); !seen.HasOwnSession() {
		t.Errorf("at the next look: %q with the faults %q", seen.Whereabouts, seen.Faults)
	}
}
