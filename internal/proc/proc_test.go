package proc

import (
	"os"
	"slices"
	"syscall"
	"testing"

	"swarph/internal/test/testenv"
)

func TestAProcessIsReadSignalledOnlyByItsOwnIDAndGoneAsAZombie(t *testing.T) {
	m := testenv.New(t).With("NOTE=a=b")
	const name = "a) S 1 (b"
	testenv.Must(t, os.Symlink("/bin/sh", m.Path(name)))
	cmd := m.Command(".", m.Path(name), "-c", "echo; read x", "", "two words")
	_, err := cmd.StdinPipe()
	testenv.Must(t, err)
	out, err := cmd.StdoutPipe()
	testenv.Must(t, err)
	testenv.Must(t, cmd.Start())
	defer func() { _ = cmd.Wait() }()
	_, err = out.Read(make([]byte, 1))
	testenv.Must(t, err)

	table, err := ReadTable()
	testenv.Must(t, err)
	child := table[cmd.Process.Pid]
	lineage := slices.Collect(table.Lineage(child.PID))
	if len(lineage) < 2 || lineage[1].PID != os.Getpid() || child.Start < lineage[1].Start {
		t.Errorf("lineage: %+v", lineage)
	}
	launch, err := ReadLaunch(child.PID)
	testenv.Must(t, err)
	hasItsVariables := launch.Getenv("NOTE") == "a=b" && slices.Equal(launch.Environ(), m.Env)
	if !slices.Equal(launch.Args, cmd.Args) || !hasItsVariables {
		t.Errorf("launch: %+v", launch)
	}

	earlier := ID{child.PID, child.Start - 1}
	testenv.Must(t, earlier.Signal(syscall.SIGKILL))
	testenv.Must(t, child.Signal(syscall.SIGTERM))
	testenv.Eventually(t, "the zombie counts as gone", func() bool { return !child.Alive() })
	_ = cmd.Wait()
	if table.Has(earlier) || cmd.ProcessState.String() != "signal: terminated" {
		t.Errorf("the pid's earlier owner was confused with it: %v", cmd.ProcessState)
	}
}
