package doctor

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/service/servicetest"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

// installService has the service make one pass and no more, so that it mends nothing by itself.
const installService = "swarph watchdog --install-service --all --every 1h --threshold 2h --yes"

// liveCell is a running cell with a way to notify and a service manager, and no watchdog yet.
func liveCell(t *testing.T) *standin.Cell {
	w := standin.New(t, claude.Idle)
	w.Machine = servicetest.Systemd(w.Machine)
	install(w.Machine)
	w.Write(configFile, "watchdog:\n  threshold: 2h\n  notify_cmd: 'true'\n")
	return w
}

// protectedCell is liveCell under an armed service. Every check is ok.
func protectedCell(t *testing.T) *standin.Cell {
	w := liveCell(t)
	paste(w.Machine, installService+" --arm-respawn")
	mustFind(w.Machine, finding{says: "Protected: 1 cell would be recovered tonight."})
	return w
}

type cellCase struct {
	name string
	harm func(*standin.Cell)
	finding
}

func pasted(line string) func(*standin.Cell) { return func(w *standin.Cell) { paste(w.Machine, line) } }

func runCellCases(t *testing.T, stage func(*testing.T) *standin.Cell, cases []cellCase) {
	t.Parallel()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			w := stage(t)
			tc.harm(w)
			mustFind(w.Machine, tc.finding)
		})
	}
}

// startWatchdog starts one that is no service, and waits for its first pass.
func startWatchdog(flags ...string) func(*standin.Cell) {
	return func(w *standin.Cell) {
		args := append([]string{"watchdog", "--every", "1h", "--all"}, flags...)
		cmd := w.Command(".", w.Path("bin/swarph"), args...)
		testenv.Must(w.T, cmd.Start())
		w.T.Cleanup(func() {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		})
		testenv.Eventually(w.T, "it has made a pass", func() bool {
			return strings.Contains(w.Read(standin.Record), fmt.Sprint(cmd.Process.Pid))
		})
	}
}

func TestTheWatchdog(t *testing.T) {
	withoutManager := func(w *standin.Cell) { w.Machine = w.With("PATH=" + w.Path("bin") + ":" + testenv.SystemPath) }
	forAnotherCell := `mkdir b; cd b; swarph init --register
		swarph watchdog --install-service --cell b --arm-respawn`
	stopEverything := "swarph setup --arm-respawn --yes; systemctl --user stop; swarph stop a"
	runCellCases(t, liveCell, []cellCase{
		{"none", pasted(":"), finding{"watchdog=broken!", "no watchdog has ever checked a"}},
		{"none, and no manager", withoutManager, finding{"watchdog=broken", "crontab -e"}},
		{"only a dry run", startDryRun, finding{"watchdog=broken!", "no watchdog has ever checked a"}},
		{"only a pass by hand", passByHand, finding{"watchdog=broken!", "no watchdog is checking a"}},
		{"cron", func(w *standin.Cell) { w.Check() }, finding{"service=warning", "as from cron"}},
		{"not armed", pasted(installService), finding{"watchdog=broken!", "would not respawn a"}},
		{"for another cell", pasted(forAnotherCell), finding{"watchdog=broken!", "has ever checked a"}},
		{"for another cell, with its command", pasted(forAnotherCell + " --respawn-cmd false"),
			finding{"watchdog=broken", `that cell's "command:"`}},
		{"for this cell, and disabled", disabledForOneCell, finding{"service=warning!", "does not start at boot"}},
		{"a first cell between two passes", registerLater("--arm-respawn"),
			finding{"watchdog=could-not-check", "no pass since a was registered"}},
		{"the same, and not armed", registerLater("--no-respawn"),
			finding{"watchdog=broken! watchdog=could-not-check", "would not respawn a"}},
		{"stopped, with only sessions to adopt", pasted(stopEverything),
			finding{"watchdog=warning!", "new sessions will not be adopted"}},
		{"no service", startWatchdog(), finding{"service=warning", "Protected: 1 cell"}},
		{"no service, and not armed", startWatchdog("--no-respawn"),
			finding{"watchdog=broken service=warning", "end that watchdog"}},
		{"none, for a stopped cell", pasted("swarph stop a"), finding{"", "No registered cell is meant to be"}},
	})
}

func disabledForOneCell(w *standin.Cell) {
	paste(w.Machine, "swarph watchdog --install-service --cell a --arm-respawn --every 1h; rm run/enabled")
	testenv.Eventually(w.T, "it has made a pass", func() bool {
		return strings.Contains(w.Read(standin.Record), "every_ns")
	})
}

func moveBinary(w *standin.Cell) {
	paste(w.Machine, "mkdir downloads; cp bin/swarph downloads; downloads/"+installService+" --arm-respawn")
	mustFind(w.Machine, finding{says: "Protected"})
	paste(w.Machine, "rm -r downloads")
}

const oneNotice = `[{"notice":"blocked","state":"blocked","text":"a is blocked"}]`

// failNotice records a failure of some time ago, and the notices that are waiting.
func failNotice(ago time.Duration, outbox string) func(*standin.Cell) {
	return func(w *standin.Cell) {
		since := time.Now().Add(-ago).Format(time.RFC3339)
		w.EditRecord("sending", `{"failure":"curl exited 6","failing_since":"`+since+`"}`)
		w.EditRecord("outbox", outbox)
	}
}

// registerLater registers the only cell after the service's first pass.
func registerLater(arming string) func(*standin.Cell) {
	return func(w *standin.Cell) {
		paste(w.Machine, "mv "+registration+" a.yaml; "+installService+" "+arming)
		testenv.Eventually(w.T, "the first pass has begun", func() bool {
			return file.Exists(w.Path("home/.swarph/watchdog/.adoption.json"))
		})
		paste(w.Machine, "sleep 1; cp a.yaml "+registration)
	}
}

func passByHand(w *standin.Cell) {
	line := w.Path("bin/swarph") + " watchdog --check --all; echo finished; sleep 600"
	w.Server.Start("desk", ".", line).WaitFor("finished")
}

func startStray(w *standin.Cell) {
	w.Server.Start("stray", w.Mkdir("stray"), "exec "+standin.Command(claude.Idle))
	for _, client := range w.WaitForClients(2) {
		if client != w.Client {
			w.Edit(fmt.Sprintf("home/.claude/sessions/%d.json", client.PID), "sessionId", `"stray"`)
		}
	}
}

func startDryRun(w *standin.Cell) { w.Check("--dry-run") }

func TestAProtectedCell(t *testing.T) {
	remove := func(path string) func(*standin.Cell) {
		return func(w *standin.Cell) { testenv.Must(w.T, os.Remove(w.Path(path))) }
	}
	addToFile := func(text string) func(*standin.Cell) {
		return func(w *standin.Cell) { w.Write(registration, w.Read(registration)+text) }
	}
	relaunchWith := func(variable string) func(*standin.Cell) {
		return func(w *standin.Cell) {
			w.Relaunch(variable + " exec " + standin.Command(claude.Idle))
			paste(w.Machine, "systemctl --user restart")
		}
	}
	editRecord := func(key, raw string) func(*standin.Cell) {
		return func(w *standin.Cell) { w.EditRecord(key, raw) }
	}
	kill := func(w *standin.Cell) {
		addToFile("watchdog:\n  command: |\n    " + standin.Command(claude.Idle) + " talk\n")(w)
		w.Kill()
	}
	now := `"` + time.Now().Format(time.RFC3339) + `"`
	runCellCases(t, protectedCell, []cellCase{
		{"a stopped service", pasted("systemctl --user stop"),
			finding{"watchdog=broken!", "no watchdog is checking a"}},
		{"a disabled service", remove("run/enabled"), finding{"service=warning!", "does not start at boot"}},
		{"a service whose binary is gone", moveBinary, finding{"service=broken!", "downloads/swarph, which is gone"}},
		{"no lingering", remove(servicetest.Lingering), finding{"service=broken!", "a logout ends the watchdog"}},
		{"no way to notify", pasted("rm " + configFile + "; systemctl --user restart"),
			finding{"notify=warning", "no way to notify you"}},
		{"a bad policy", addToFile("watchdog:\n  treshold: 5m\n"), finding{"policies=broken", "a.yaml:6: treshold"}},
		{"safe mode", relaunchWith("CLAUDE_CODE_SAFE_MODE=1"),
			finding{"hooks-enabled=broken", "CLAUDE_CODE_SAFE_MODE in the client's environment"}},
		{"no respawn, by choice", addToFile("watchdog: {respawn: false}\n"), finding{"", "respawn: false"}},
		{"on hold", pasted("swarph watchdog hold a"), finding{"", "on hold"}},
		{"stopped, and its directory removed", pasted("swarph stop a; rm -r a"), finding{"", "The hook works"}},
		{"an older watchdog", editRecord("watch.version", `"0.0.1"`), finding{"watchdog=broken!", "is swarph 0.0.1"}},
		{"an open breaker", editRecord("breaker.open_since", now), finding{"protected=broken!", "its breaker is open"}},
		{"dead", kill, finding{"protected=broken!", "a is dead"}},
		{"ended, and nobody knows why", func(w *standin.Cell) {
			kill(w)
			w.EditRecord("want", `"down"`)
			w.EditRecord("client.ended", `"untold"`)
		}, finding{"protected=warning!", "cannot tell whether that was meant"}},
		{"failing notices", failNotice(48*time.Hour, oneNotice), finding{"notify=broken", "curl exited 6"}},
		{"a notice that arrived by another way", failNotice(time.Hour, "[]"),
			finding{"notify=warning", "curl exited 6"}},
		{"the same, a day later", failNotice(25*time.Hour, "[]"), finding{"", "no notice is failing"}},
		{"a prompt that cannot be read", func(w *standin.Cell) {
			testenv.Must(w.T, os.WriteFile(w.TTY(), []byte("\x1b[H\x1b[2Jsomething unfamiliar"), 0))
			w.Server.Pane("a:").WaitFor("something unfamiliar")
		}, finding{"protected=broken", "no prompt can be recognised"}},
		{"a key that a reboot would lose", relaunchWith("ANTHROPIC_API_KEY=" + secret),
			finding{"protected=warning", "would survive a crash, but not a reboot"}},
		{"the same key in the profile", func(w *standin.Cell) {
			w.Write("home/.profile", "export ANTHROPIC_API_KEY="+secret+"\n")
			relaunchWith("ANTHROPIC_API_KEY=" + secret)(w)
		}, finding{"", "after a crash or a reboot"}},
		{"a session that is no cell", startStray, finding{"sessions=warning!", "/stray (pid "}},
		{"a cell adopted since the last pass", func(w *standin.Cell) {
			startStray(w)
			paste(w.Machine, "swarph adopt --yes")
		}, finding{"", "Protected: 2 cells"}},
	})
}

// A watchdog that has another registry checks "all" cells, but never this one.
func TestAWatchdogOfAllCellsVouchesOnlyBrieflyForOneThatItHasNotChecked(t *testing.T) {
	w := liveCell(t)
	elsewhere := w.With("XDG_CONFIG_HOME=" + w.Mkdir("elsewhere"))
	paste(elsewhere, "mkdir b; cd b; swarph init --register; swarph hooks touch-activity")
	watchdog := elsewhere.Command(".", w.Path("bin/swarph"), "watchdog", "--every", "1s", "--all")
	testenv.Must(t, watchdog.Start())
	defer func() {
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
	}()
	testenv.Eventually(t, "it checks b and not a", func() bool {
		said := w.Swarph(".", "status").Stdout + w.Swarph(".", "doctor").Stdout
		statusSays := strings.Contains(said, "It is not watching a")
		return statusSays && strings.Contains(said, "no watchdog has ever checked a")
	})
}

func TestDoctorChangesNothingOfALiveCell(t *testing.T) {
	mustChangeNothing(protectedCell(t).Machine)
}

func TestTheCronLineSaysThatItIsArmedAndFindsTheCells(t *testing.T) {
	w := liveCell(t)
	cron := w.With("PATH=" + w.Path("bin") + ":" + testenv.SystemPath)
	paste(cron, "mv ~/.config ~/moved")
	shell := cron.With("XDG_CONFIG_HOME=" + w.Path("home/moved"))

	advice, line, _ := strings.Cut(faults(examine(shell))[0].Advice, "* * * * * ")
	paste(cron, line)
	mustFind(shell, finding{"service=warning", "Protected: 1 cell"})
	testenv.MustSay(t, advice, "may respawn")
}
