//go:build e2e

package vm

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"swarph/internal/test/testenv"
	"swarph/internal/test/vm/wire"
)

// Each scene begins and ends with the idle cell idle, the working cell in its turn,
// the left cell down, and nobody logged in.
var scenes = map[string]func(*guest){
	"oom":       oomKill,
	"reboot":    slowReboot,
	"logout":    logout,
	"suspend":   suspend,
	"power-cut": powerCut,
}

// both are the cells that are meant to be up.
var both = []string{wire.Idle, wire.Working}

// oomKill has the kernel kill first a tool of the working cell, and then the idle cell's client.
func oomKill(g *guest) {
	from := g.now()
	g.until("pkill -STOP --newest --uid user --exact sleep")
	g.killForMemory("$(pgrep --uid user --exact sleep --runstates T)")
	g.settle()
	g.judge(from, outcome{})

	from = g.now()
	g.killForMemory(strconv.Itoa(g.pid(wire.Idle)))
	g.awaitReturn(from, wire.Idle)
	g.settle()
	g.judge(from, outcome{ended: []string{wire.Idle}, started: []string{wire.Idle}})

	// No process under the user's manager can go below the manager's own score.
	floor := g.number("cat /proc/$(pgrep --uid user --exact systemd)/oom_score_adj")
	score := g.number(fmt.Sprintf("cat /proc/%d/oom_score_adj", g.pid(wire.Idle)))
	g.say("the new client has oom_score_adj %d, and the user's manager %d", score, floor)
	if score > floor {
		g.Errorf("the new client has oom_score_adj %d, where %d could be had", score, floor)
	}

	// This is the scope that tmux 3.4 and later ask for. Debian 12 has 3.3a.
	policy := g.run(withoutLogin(`systemd-run --user --quiet --scope --unit tmux-spawn-1 \
systemctl --user show --value --property OOMPolicy tmux-spawn-1.scope`))
	if policy != "continue" {
		g.Errorf("a pane's scope has OOMPolicy=%s", policy)
	}
}

// killForMemory makes a process the kernel's first choice, and calls the OOM killer.
// A process that really took all memory would only make the guest thrash.
func (g *guest) killForMemory(pid string) {
	g.Helper()
	const kills = "sed -n 's/^oom_kill //p' /proc/vmstat"
	before := g.number(kills)
	g.say("the OOM killer runs")
	g.run("choom -n 1000 -p " + pid + "; echo f >/proc/sysrq-trigger")
	g.until(fmt.Sprintf(`[ "$(%s)" -gt %d ]`, kills, before))
}

func (g *guest) number(script string) int {
	g.Helper()
	number, err := strconv.Atoi(g.run(script))
	testenv.Must(g, err)
	return number
}

// slowReboot reboots while a program in a login session takes its time to end.
// The user's manager, and so the watchdog, is stopped only after that.
func slowReboot(g *guest) {
	slow := fmt.Sprintf(`trap 'sleep %.0f; exit' TERM HUP; while :; do sleep 1000 & wait; done`, (5 * every).Seconds())
	g.run(inLogin(`setsid bash -c "` + slow + `" </dev/null >/dev/null 2>&1 &`))

	from := g.now()
	g.say("the machine reboots")
	g.run("systemctl reboot")
	_, booted := g.await(from, wire.Booted, "")
	for _, event := range g.since(from)[:booted-from] {
		if event.Kind == wire.ClientStarted || event.Kind == wire.Notice {
			g.Errorf("during the shutdown: %s", describe(event))
		}
	}
	g.comeBackAfterBoot(booted)
}

// powerCut resets the machine. Only the last few seconds of what was written can be lost.
func powerCut(g *guest) {
	g.run("sync")
	time.Sleep(every)

	from := g.now()
	g.say("the power is cut")
	g.press("system_reset")
	_, booted := g.await(from, wire.Booted, "")
	g.comeBackAfterBoot(booted)
}

func (g *guest) comeBackAfterBoot(booted mark) {
	g.Helper()
	g.awaitReturn(booted, both...)
	g.settle()
	g.judge(booted, outcome{started: both})
}

// logout ends the user's last session. A tmux server that was started by hand keeps
// its session open, so if there is one it is killed first, and swarph starts another.
func logout(g *guest) {
	g.until(inLogin("true"))
	g.run("systemd-run --unit login " + inLogin("until [ -e /run/logout ]; do sleep 2; done"))
	g.until("pgrep --uid user --full 'until.*/run/logou[t]'")

	server := g.run(withoutLogin("tmux display-message -p '#{pid}'"))
	if strings.Contains(g.run("cat /proc/"+server+"/cgroup"), "/session-") {
		from := g.now()
		g.say("the tmux server is killed")
		g.run("kill -KILL " + server)
		g.awaitReturn(from, both...)
		g.judge(from, outcome{ended: both, started: both})
	}

	from := g.now()
	g.say("the user logs out")
	g.run("touch /run/logout")
	g.until(`[ -z "$(loginctl list-sessions --no-legend)" ] && rm /run/logout`)
	time.Sleep(10 * time.Second) // logind's UserStopDelaySec
	g.settle()
	g.judge(from, outcome{})
	g.run("pgrep --uid user --full 'swarph watchdo[g]'")
}

// suspend puts the machine to sleep for longer than the threshold, while the working
// cell waits for the model.
func suspend(g *guest) {
	const nap = threshold + 2*every

	from := g.now()
	g.await(from, wire.Request, wire.Working)
	before := g.number("date +%s")
	g.say("the machine is suspended")
	g.run("systemctl suspend")
	g.awaitSleep()
	time.Sleep(nap)
	g.say("the machine wakes")
	g.press("system_wakeup")

	g.settle()
	g.judge(from, outcome{})
	if passed := g.number("date +%s") - before; passed < int((nap + 3*every).Seconds()) {
		g.Errorf("the guest's clock moved only %ds, so it did not notice its sleep", passed)
	}
}
