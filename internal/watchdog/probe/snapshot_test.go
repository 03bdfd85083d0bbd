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
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func machineOf(m *testenv.Machine) *Machine {
	return &Machine{Env: m.Getenv, Environ: m.Env, Deadline: time.Minute, Hung: &parallel.Stragglers{}}
}

func TestAPassReadsEachJournalOnce(t *testing.T) {
	reads := map[cellyaml.Role]int{}
	readJournal = func(env hooks.Env, role cellyaml.Role, limit int64, visit func(hooks.Entry) bool) error {
		reads[role]++
		return hooks.ReadAllEvents(env, role, limit, visit)
	}
	t.Cleanup(func() { readJournal = hooks.ReadAllEvents })

	m := testenv.New(t)
	roles := []cellyaml.Role{"a", "b", "c"}
	for _, role := range roles {
		m.Write(string(role)+"/cell.yaml", "role: "+string(role))
		hooks.Touch(m.With("CLAUDE_PROJECT_DIR="+m.Path(string(role))).Getenv, nil)
	}
	s := machineOf(m).Snapshot()
	for _, role := range roles {
		o := s.Observe(t.Context(), role, rule.Record{})
		seen := o.Evidence()
		if o.Cell.Dir != m.Path(string(role)) || len(seen.Journal.Signs) != 1 || reads[role] != 1 {
			t.Errorf("%s's journal was read %d times, for %+v", role, reads[role], seen)
		}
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
	t.Cleanup(func() {
		close(mount)
		<-back
		readJournal = hooks.ReadAllEvents
	})

	machine := machineOf(testenv.New(t))
	hasty := *machine
	hasty.Deadline = 10 * time.Millisecond
	faults := hasty.Snapshot().Observe(t.Context(), "hung", rule.Record{}).Evidence().Faults
	if len(faults) != 1 || !strings.Contains(faults[0], "hung mount") {
		t.Errorf("faults: %q", faults)
	}
	for role, want := range map[cellyaml.Role]int{"hung": 1, "other": 0} {
		faults := machine.Snapshot().Observe(t.Context(), role, rule.Record{}).Evidence().Faults
		if len(faults) != want {
			t.Errorf("%s, on the next pass: %q", role, faults)
		}
	}
}

func TestAClientNewerThanTheSnapshotIsNotTakenForAGuest(t *testing.T) {
	w := standin.New(t, claude.Busy)
	machine := machineOf(w.Machine)
	before := machine.Snapshot()
	// The table is read before the session files, so a client can start between the two.
	delete(before.inv.Table, w.Client.PID)
	seen := before.Observe(t.Context(), "a", rule.Record{}).Evidence()
	if seen.OnlyGuests || len(seen.Faults) != 1 {
		t.Errorf("want it unknown, got %q with the faults %q", seen.Whereabouts, seen.Faults)
	}
	seen = machine.Snapshot().Observe(t.Context(), "a", rule.Record{}).Evidence()
	if !seen.HasOwnSession() {
		t.Errorf("at the next look: %q with the faults %q", seen.Whereabouts, seen.Faults)
	}
}
