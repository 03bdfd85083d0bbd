package probe

import (
	"testing"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/parallel"
	"swarph/internal/proc"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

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
