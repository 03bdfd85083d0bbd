//go:build e2e

package vm

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"swarph/internal/command"
	"swarph/internal/test/testenv"
	"swarph/internal/test/vm/wire"
)

// patience bounds each wait. Under software emulation on a busy host, a boot takes minutes.
const patience = 10 * time.Minute

// guest is a machine in qemu, and all that its agent has reported.
type guest struct {
	// T is the test of the scene that is being played.
	*testing.T
	agent, monitor net.Conn
	began          time.Time

	mu     sync.Mutex
	events []wire.Event
}

// boot starts qemu, with no network. Nothing that the guest writes outlives the test.
func boot(t *testing.T, m *testenv.Machine, image, disk string) *guest {
	t.Helper()
	agentPort, monitorPort := listen(t, m.Path("agent")), listen(t, m.Path("monitor"))
	qemu := exec.Command(testenv.Need(t, "qemu-system-x86_64"),
		"-accel", "tcg", "-cpu", "max", "-smp", *cpus, "-m", "3G",
		"-nodefaults", "-display", "none", "-nic", "none",
		"-kernel", image+"/vmlinuz", "-initrd", image+"/initrd.img",
		"-append", "root=/dev/vda rw console=ttyS0 mitigations=off systemd.default_timeout_start_sec=600",
		"-drive", "if=virtio,format=raw,snapshot=on,file="+image+"/root.img",
		"-drive", "if=virtio,format=raw,readonly=on,file="+disk,
		"-serial", "file:"+m.Path("console"),
		"-serial", "unix:"+m.Path("agent"),
		"-monitor", "unix:"+m.Path("monitor"),
	)
	var stderr strings.Builder
	qemu.Env, qemu.Stderr = m.Env, &stderr
	testenv.Must(t, qemu.Start())

	g := &guest{T: t, began: time.Now()}
	t.Cleanup(func() {
		_ = qemu.Process.Kill()
		_ = qemu.Wait()
		if t.Failed() {
			console := m.Read("console")
			t.Logf("qemu said: %s\nThe console ended with:\n%s", &stderr, console[max(0, len(console)-1500):])
		}
	})
	g.agent, g.monitor = accept(t, agentPort), accept(t, monitorPort)
	go g.listenToAgent()
	g.await(0, wire.Booted, "")
	return g
}

func listen(t *testing.T, path string) *net.UnixListener {
	t.Helper()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	testenv.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func accept(t *testing.T, listener *net.UnixListener) net.Conn {
	t.Helper()
	testenv.Must(t, listener.SetDeadline(time.Now().Add(time.Minute)))
	conn, err := listener.Accept()
	testenv.Must(t, err)
	return conn
}

func (g *guest) listenToAgent() {
	lines := bufio.NewScanner(g.agent)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		// A power cut can leave half a line in front of the next boot's first.
		line := lines.Text()
		line = line[max(0, strings.LastIndex(line, `{"Kind":`)):]
		var event wire.Event
		if json.Unmarshal([]byte(line), &event) != nil {
			continue
		}
		isRoutine := event.Kind == wire.ScriptEnded || event.Kind == wire.Request && event.Cell == wire.Working
		if !isRoutine {
			g.say("%s", describe(event))
		}
		g.mu.Lock()
		g.events = append(g.events, event)
		g.mu.Unlock()
	}
}

func describe(event wire.Event) string {
	if event.PID != 0 {
		event.Text = fmt.Sprint("pid ", event.PID)
	}
	return strings.TrimSpace(fmt.Sprintf("%-14s %-8s %s", event.Kind, event.Cell, event.Text))
}

// say prints a line of the run's story at once.
func (g *guest) say(format string, args ...any) {
	fmt.Printf("%7v  %s\n", time.Since(g.began).Round(time.Second), fmt.Sprintf(format, args...))
}

// mark is a place in the list of events.
type mark int

func (g *guest) now() mark { return mark(len(g.since(0))) }

func (g *guest) since(from mark) []wire.Event {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.events[from:])
}

// await waits for the first event of a kind and a cell from a mark on. It returns the mark after it.
func (g *guest) await(from mark, kind wire.Kind, cell string) (wire.Event, mark) {
	g.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		for i, event := range g.since(from) {
			if event.Kind == kind && event.Cell == cell {
				return event, from + mark(i) + 1
			}
		}
	}
	g.Fatalf("gave up waiting for: %s %s", kind, cell)
	return wire.Event{}, 0
}

// try runs a script as root.
func (g *guest) try(script string) (out string, ok bool) {
	g.Helper()
	from := g.now()
	testenv.Must(g, json.NewEncoder(g.agent).Encode(script))
	event, _ := g.await(from, wire.ScriptEnded, "")
	return strings.TrimSpace(event.Text), !event.Failed
}

// run runs a script as root. It must succeed.
func (g *guest) run(script string) string {
	g.Helper()
	out, ok := g.try(script)
	if !ok {
		g.Fatalf("this failed:\n%s\nIt printed:\n%s", script, out)
	}
	return out
}

// until runs a script as root again and again, until it succeeds.
func (g *guest) until(script string) {
	g.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(2 * time.Second) {
		if _, ok := g.try(script); ok {
			return
		}
	}
	g.run(script)
}

// inLogin wraps a script so that it runs as the user, in a login session and a login shell.
func inLogin(script string) string {
	shell := command.Join("bash", "-lec", script)
	return command.Join("ssh", "-n", "-q", "-o", "StrictHostKeyChecking=no", "user@localhost", shell)
}

// withoutLogin wraps a script so that it runs as the user, unknown to logind.
func withoutLogin(script string) string {
	return command.Join("setpriv", "--reuid=user", "--regid=user", "--init-groups", "--reset-env",
		"env", "XDG_RUNTIME_DIR=/run/user/1000", "bash", "-lec", "cd; "+script)
}

// press gives qemu's monitor a command, as if a button of the machine were pressed.
func (g *guest) press(button string) {
	g.Helper()
	_, err := fmt.Fprintln(g.monitor, button)
	testenv.Must(g, err)
}

// awaitSleep waits until qemu says that the machine is suspended.
func (g *guest) awaitSleep() {
	g.Helper()
	testenv.Must(g, g.monitor.SetReadDeadline(time.Now().Add(patience)))
	answers := bufio.NewScanner(g.monitor)
	g.press("info status")
	for answers.Scan() {
		switch {
		case strings.Contains(answers.Text(), "(suspended)"):
			return
		case strings.Contains(answers.Text(), "VM status"):
			time.Sleep(time.Second)
			g.press("info status")
		}
	}
	g.Fatal("the guest did not go to sleep: ", answers.Err())
}
