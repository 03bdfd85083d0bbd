//go:build e2e

// Package vm boots Debian in qemu, follows the README there with real clients, and
// then does to the machine what a night can do. docs/vm.md has the method.
package vm

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"swarph/internal/command"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
	"swarph/internal/test/vm/wire"
)

var (
	sceneList = flag.String("scenes", "oom,reboot,logout,oom,suspend,power-cut", "the scenes to play, in order")
	binary    = flag.String("swarph", "", "the binary to test, in place of a fresh build")
	setupFile = flag.String("setup", "", "a script to run in place of the README's commands after the install")
	cpus      = flag.String("cpus", "2", "how many processors the guest has")
)

const (
	threshold = 60 * time.Second
	// every is the time between passes.
	every = 10 * time.Second
)

// config is the user's config.yaml.
var config = fmt.Sprintf(`watchdog:
  threshold: %v
  notify_cmd: >-
    echo "$SWARPH_CELL $SWARPH_NOTICE:" $SWARPH_MESSAGE >%s
`, threshold, wire.NoticePipe)

// readme is the README's commands after the install. The last line is not the README's,
// and only makes the run shorter.
var readme = fmt.Sprintf(`swarph setup --yes --arm-respawn
swarph doctor
swarph watchdog --install-service --all --arm-respawn --every %v`, every)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestVM(t *testing.T) {
	names := strings.Split(*sceneList, ",")
	for _, name := range names {
		if scenes[name] == nil {
			t.Fatalf("there is no scene %q; docs/vm.md lists them", name)
		}
	}
	m := testenv.New(t)
	g := boot(t, m, testenv.Source("build/vm"), packDisk(t, m))

	if !g.play(t, "evening", evening) {
		return
	}
	// A scene needs the cells as the one before should have left them.
	for _, name := range names {
		if !g.play(t, name, scenes[name]) {
			return
		}
	}
	g.play(t, "morning", morning)
}

// play runs one scene as a subtest, and reports whether it ran to its end.
func (g *guest) play(t *testing.T, name string, scene func(*guest)) (finished bool) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		g.T = t
		defer g.explainFailure()
		scene(g)
		finished = true
	})
	return finished
}

// explainFailure shows what swarph and systemd have to say. Neither is ever judged by it.
func (g *guest) explainFailure() {
	if !g.Failed() {
		return
	}
	account, _ := g.try(withoutLogin(`set +e; swarph status; swarph log; tail -n 8 .swarph/watchdog.log
for pane in $(tmux list-panes -a -F '#{pane_id}'); do tmux capture-pane -p -t "$pane" | grep .; done`))
	journal, _ := g.try("journalctl --no-pager --lines=25 _UID=1000 --identifier=swarph --identifier=systemd")
	g.Logf("%s\n%s", account, journal)
}

// packDisk makes the disk that the guest sees as /opt: the agent, the client, swarph as a
// release archive has it, and the files of the user's home.
func packDisk(t *testing.T, m *testenv.Machine) string {
	t.Helper()
	if *binary == "" {
		*binary = testenv.Binary(t)
	}
	builder := m.WithGo()
	builder.Output(testenv.Source("."), testenv.Need(t, "go"),
		"build", "-tags", "e2e", "-o", m.Path("opt/agent"), "./internal/test/vm/agent")
	m.Output(".", "cp", "-L", claudetest.Program(m), m.Mkdir("opt/bin")+"/claude")
	m.Output(".", "cp", testenv.Source("install.sh"), m.Mkdir("opt/release"))
	m.Output(".", "cp", *binary, "opt/release/swarph")

	claudetest.Trust(m, "/home/user/"+wire.Idle, "/home/user/"+wire.Working, "/home/user/"+wire.Left)
	m.Write("opt/home/.claude.json", m.Read("home/.claude.json"))
	m.Write("opt/home/.config/swarph/config.yaml", config)
	api := claudetest.API{URL: "http://" + wire.APIAddress}
	m.Write("opt/profile", "export PATH=/opt/bin:$PATH "+command.Join(api.Env()...)+"\n")

	m.Output(".", "/usr/sbin/mkfs.ext4", "-q", "-d", "opt", "opt.img", "1G")
	return m.Path("opt.img")
}

// evening is a person who starts three sessions by hand, sets swarph up, exits one session, and logs out.
func evening(g *guest) {
	g.until(inLogin("true"))
	g.run(inLogin("cp -r /opt/home/. . && cat /opt/profile >>.profile"))
	for _, cell := range []string{wire.Idle, wire.Working, wire.Left} {
		line := command.Join("claude", wire.FirstPrompt(cell), "--permission-mode", "default", "--allowedTools", "Bash")
		g.run(inLogin(fmt.Sprintf("mkdir %[1]s; tmux new-session -d -x 160 -y 50 -s %[1]s -c ~/%[1]s", cell)))
		g.typeLine(cell, line)
		g.await(0, wire.Request, cell)
	}
	g.awaitIdle(wire.Idle)
	g.awaitIdle(wire.Left)

	setup := readme
	if *setupFile != "" {
		text, err := os.ReadFile(*setupFile)
		testenv.Must(g, err)
		setup = string(text)
	}
	g.run(inLogin("/opt/release/install.sh activity-marker"))
	g.Log(g.run(inLogin("set -x\n" + setup)))

	from := g.now()
	g.typeLine(wire.Left, "/exit")
	g.await(from, wire.ClientEnded, wire.Left)
	g.settle()
	g.judge(from, outcome{ended: []string{wire.Left}})
}

// morning is the person's return. The idle cell must still have its conversation,
// and doctor must be content.
func morning(g *guest) {
	from := g.now()
	g.typeLine(wire.Idle, "Good morning.")
	g.await(from, wire.Request, wire.Idle)
	g.Log(g.run(inLogin("set -x; swarph status; swarph log; swarph doctor")))
}

// typeLine types into the active pane of a cell's tmux session.
func (g *guest) typeLine(cell, line string) {
	g.Helper()
	keys := command.Join("tmux", "send-keys", "-t", "="+cell+":")
	g.run(withoutLogin(fmt.Sprintf("%[1]s -l %[2]s; sleep 3; %[1]s Enter", keys, command.Quote(line))))
}
