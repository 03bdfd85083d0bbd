package probe

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

// idleShell starts a shell that waits until the test ends. It is an orphan, since all
// that is below this process is spared.
func idleShell(m *testenv.Machine, shell string, args ...string) proc.ID {
	input, keepOpen, err := os.Pipe()
	testenv.Must(m.T, err)
	m.T.Cleanup(func() { _, _ = input.Close(), keepOpen.Close() })

	const idle = "echo $$; exec >&- 2>&-; read -r line <&3"
	cmd := m.Command(".", "/bin/sh", append([]string{"-c", `"$@" &`, "sh", shell, "-c", idle}, args...)...)
	cmd.ExtraFiles = []*os.File{input}
	output, err := cmd.Output()
	testenv.Must(m.T, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(output)))
	testenv.Must(m.T, err)
	p, _ := proc.Find(pid)
	return p.ID
}

func TestWhichProcessesAreStoppedWithAClient(t *testing.T) {
	s := newStage(t)
	client := idleShell(s.Machine, "/bin/sh")
	tools := s.With(fmt.Sprint("CLAUDE_PID=", client.PID))
	swarph := s.shellNamed("swarph")

	tool := idleShell(tools, "/bin/sh")
	second := idleShell(tools, "/bin/sh")
	s.writeSession(second, `"sessionId":"second"`)
	heir := idleShell(tools, "/bin/sh")
	s.writeSession(proc.ID{PID: heir.PID, Start: 1}, `"sessionId":"ended"`)
	signalled := idleShell(s.Machine, "/bin/sh")

	var record rule.Record
	record.Client.Process = rule.Process{ProcessID: rule.ProcessID(client), Boot: "this"}
	record.Respawn.Stopping = []rule.ProcessID{rule.ProcessID(signalled)}
	row := func(name string, id proc.ID, want bool) {
		t.Helper()
		ids, err := ProcessesToStop(record, "this")
		testenv.Must(t, err)
		if got := slices.Contains(ids, rule.ProcessID(id)); got != want {
			t.Errorf("%s: stopped is %t", name, got)
		}
	}
	row("the client", client, true)
	row("a tool that it left running", tool, true)
	row("one that a killed pass was stopping", signalled, true)
	row("a tool with the pid of a client that has ended", heir, true)
	row("another command of swarph's", idleShell(tools, swarph, "status"), true)
	row("another program's watchdog", idleShell(tools, "/bin/sh", "watchdog"), true)

	row("a stranger", idleShell(s.Machine, "/bin/sh"), false)
	row("a session, whatever it is called", second, false)
	row("a client with no session file", idleShell(tools, s.shellNamed("claude")), false)
	row("tmux", idleShell(tools, s.shellNamed("tmux")), false)
	row("a watchdog", idleShell(tools, swarph, "watchdog"), false)

	record.Client.Process.Boot = "earlier"
	row("its pid after a reboot", client, false)

	record.Client.Process.Boot = "this"
	record.Client.Process.Start--
	row("the next owner of its pid", client, false)
	row("that one's tool", tool, false)

	record.Client.Process.ProcessID = rule.ProcessID{}
	row("anything, with no client on record", idleShell(s.With("CLAUDE_PID=0"), "/bin/sh"), false)
}

func TestAnOrphanIsTheClientsUntilItsPidHasANewOwner(t *testing.T) {
	s := newStage(t)
	client := proc.ID{PID: 1 << 30}
	orphan, _ := proc.Find(idleShell(s.With(fmt.Sprint("CLAUDE_PID=", client.PID)), "/bin/sh").PID)
	newOwner := proc.Process{ID: proc.ID{PID: client.PID, Start: orphan.Start + 1}}
	for name, table := range map[string]proc.Table{"no new owner": {}, "a later one": {client.PID: newOwner}} {
		f := family{table: table, client: client, marked: map[int]bool{}, spared: map[int]bool{}}
		f.classify(orphan, s.configDir)
		if !f.marked[orphan.PID] {
			t.Errorf("with %s, it is not", name)
		}
	}
}

func TestTheServiceAboveABackgroundSessionIsSpared(t *testing.T) {
	const older, client, shell, service, session, orphan, child = 2, 3, 4, 5, 6, 7, 8
	parents := map[int]int{client: older, shell: client, service: shell, session: service, orphan: older, child: orphan}
	table := proc.Table{older: {ID: proc.ID{PID: older, Start: older}}}
	for pid, parent := range parents {
		table[pid] = proc.Process{ID: proc.ID{PID: pid, Start: int64(pid)}, Parent: parent}
	}
	for name, c := range map[string]struct {
		other claude.Session
		want  []int
	}{
		"one at a terminal":    {claude.Session{PID: session}, []int{client, shell, service, orphan, child}},
		"a background session": {claude.Session{PID: session, Background: true}, []int{client, orphan, child}},
		"one below the orphan": {claude.Session{PID: child, Background: true}, []int{client, shell, service, session}},
	} {
		f := family{table: table, client: table[client].ID, marked: map[int]bool{orphan: true}, spared: map[int]bool{}}
		f.spareSession(c.other)
		var got []int
		for pid := older; pid <= child; pid++ {
			if f.holds(table[pid]) {
				got = append(got, pid)
			}
		}
		// To spare what is older than the client would be to spare all of its orphans.
		if !slices.Equal(got, c.want) || f.spared[older] || f.spared[client] {
			t.Errorf("%s: %v are stopped, and %v spared", name, got, f.spared)
		}
	}
}

func TestAWatchdogIsKnownUnderAnyName(t *testing.T) {
	self, err := os.Executable()
	testenv.Must(t, err)
	if !isWatchdog(proc.Launch{Executable: self, Args: []string{"renamed", "watchdog"}}) {
		t.Error("it is not")
	}
}

// The test runs itself again, as a command that was typed in a shell of the client's.
func TestNeitherSwarphNorTheShellThatRunsItIsStopped(t *testing.T) {
	const endedClient = 1 << 29
	if os.Getenv("CLAUDE_PID") != strconv.Itoa(endedClient) {
		self, err := os.Executable()
		testenv.Must(t, err)
		tool := newStage(t).With(fmt.Sprint("CLAUDE_PID=", endedClient))
		tool.Output(".", "/bin/sh", "-c", `"$@"; exit $?`, "sh", self, "-test.run", t.Name())
		return
	}

	shell, _ := proc.Find(os.Getppid())
	for client, want := range map[rule.ProcessID][]rule.ProcessID{
		{PID: endedClient}:       nil,
		rule.ProcessID(shell.ID): {rule.ProcessID(shell.ID)},
	} {
		record := rule.Record{Client: rule.Client{Process: rule.Process{ProcessID: client}}}
		got, err := ProcessesToStop(record, "")
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("with the client %v, it would stop %v, want %v: %v", client, got, want, err)
		}
	}
}
