package watchdog

import (
	"sync/atomic"
	"testing"

	"swarph/cellyaml"
	"swarph/internal/proc"
	"swarph/internal/test/testenv"
)

func TestAPassReadsTheProcessTableOnce(t *testing.T) {
	var reads atomic.Int64
	readTable = func() (proc.Table, error) {
		reads.Add(1)
		return proc.ReadTable()
	}
	t.Cleanup(func() { readTable = proc.ReadTable })

	m := testenv.New(t)
	w := &Watchdog{Env: m.Getenv, Environ: m.Env, Policy: DefaultPolicy()}
	roles := []cellyaml.Role{"a", "b", "c"}
	for _, role := range roles {
		testenv.Must(t, cellyaml.Create(w.Env.RegistryDir()+"/"+string(role)+".yaml", role, m.Mkdir(string(role))))
	}
	for _, result := range w.Check(t.Context(), roles) {
		if result.Err != nil || result.Checked.IsZero() {
			t.Errorf("%+v", result)
		}
	}
	if n := reads.Swap(0); n != 1 {
		t.Errorf("a pass read it %d times", n)
	}
	if reports, err := w.Status(t.Context()); err != nil || len(reports) != len(roles) || reads.Load() != 1 {
		t.Errorf("status read it %d times for %d cells: %v", reads.Load(), len(reports), err)
	}
}
