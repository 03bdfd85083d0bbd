package main

import (
	"strings"
	"testing"

	"swarph/internal/file"
	"swarph/internal/service/servicetest"
	"swarph/internal/test/testenv"
)

func TestInstallingTheServiceTurnsOnLingeringOrSaysHow(t *testing.T) {
	w := newComputer(t, true)
	install := []string{"watchdog", "--install-service", "--all"}
	lingers := func() bool { return file.Exists(w.Path(servicetest.Lingering)) }

	w.Swarph(".", append(install, "--dry-run")...)
	if lingers() {
		t.Fatal("a dry run turned lingering on")
	}

	needsRoot := w.Write(servicetest.LingerNeedsRoot, "")
	refused := w.Swarph(".", install...)
	testenv.MustSay(t, refused.Stderr, "a logout would end the service", "Access denied", "sudo loginctl enable-linger")

	w.Output(".", "rm", needsRoot)
	testenv.MustSay(t, w.Swarph(".", install...).Stdout, "Turned on lingering")
	testenv.MustSay(t, w.Swarph(".", "watchdog", "--uninstall-service").Stdout, "Lingering stays on")
	if !lingers() {
		t.Error("lingering is off")
	}
}

func TestANewInstallAsksBeforeItDropsAFlag(t *testing.T) {
	for answer, kept := range map[string]bool{"n": true, "y": false} {
		t.Run(answer, func(t *testing.T) {
			w := newComputer(t, true)
			w.Swarph(".", "watchdog", "--install-service", "--all", "--notify-cmd", "page-me")

			terminal := atTerminal(w, "watchdog", "--install-service", "--all", "--arm-respawn")
			terminal.WaitFor("[y/N]")
			testenv.MustSay(t, terminal.Screen(), "This would drop what the service has now: --notify-cmd=page-me")
			terminal.Keys(answer, "Enter")
			terminal.WaitFor("exit code")

			unit := w.Read(unitFile)
			if strings.Contains(unit, "page-me") != kept || strings.Contains(unit, "--no-respawn") != kept {
				t.Error(unit)
			}
		})
	}
}

func TestSetupWidensAServiceToAllCellsAndKeepsTheRest(t *testing.T) {
	w := newComputer(t, true)
	w.With("CLAUDE_CONFIG_DIR="+w.Mkdir("second")).Swarph(".", "watchdog", "--install-service",
		"--cell", "api", "--tmux-session", "work", "--arm-respawn", "--every", "5s", "--threshold", "9m")

	got := w.Swarph(".", "setup", "--yes")

	testenv.MustSay(t, got.Stdout, "loses --tmux-session=work", "loses --arm-respawn", "Respawn is not armed")
	const words = `"watchdog" "--every=5s" "--all" "--no-respawn" "--threshold=9m"`
	testenv.MustSay(t, w.Read(unitFile), words+"\n", "CLAUDE_CONFIG_DIR=")
}

func TestSetupGivesNoCellAnotherCellsCommand(t *testing.T) {
	w := newComputer(t, true)
	install := []string{"watchdog", "--install-service", "--cell", "api", "--arm-respawn", "--yes"}
	for _, flag := range []string{"--respawn-cmd", "--pending-cmd"} {
		w.Swarph(".", append(install, flag, "false")...)
		before := w.Read(unitFile)
		got := w.Swarph(".", "setup", "--yes", "--arm-respawn")
		testenv.MustSay(t, got.Stderr, "the service's "+flag+" is for", "pending_cmd:")
		if got.Code != 1 || w.Read(unitFile) != before {
			t.Errorf("%+v", got)
		}
	}
	w.Swarph(".", install...)
	testenv.MustSay(t, w.Swarph(".", "setup", "--dry-run", "--arm-respawn").Stdout, "may respawn every cell")
}

func TestATestNoticeGoesAsTheServiceWouldSendIt(t *testing.T) {
	w := newComputer(t, true)
	w.Swarph(".", "watchdog", "--install-service", "--all", "--notify-cmd", "sleep 5", "--deadline", "1s")
	testenv.MustSay(t, w.Swarph(".", "doctor", "--test-notice").Stdout, "gave no answer within 1s")
}

func TestUninstallSaysHowToHaveTheSameServiceAgain(t *testing.T) {
	w := newComputer(t, true)
	for _, arming := range []string{"--no-respawn", "--arm-respawn"} {
		w.Swarph(".", "watchdog", "--install-service", "--all", arming, "--notify-cmd", "page me")
		unit := w.Read(unitFile)
		testenv.MustSay(t, printed(w, "uninstall", "--dry-run"), "watchdog --every=1m --all", "page me")

		_, rest, _ := strings.Cut(printed(w, "uninstall", "--yes"), "the same service again: swarph")
		words, _, _ := strings.Cut(rest, "\n")
		w.Output(".", "/bin/sh", "-c", testenv.Binary(t)+words)
		if got := w.Read(unitFile); got != unit {
			t.Errorf("got:\n%s\nwant:\n%s", got, unit)
		}
	}
}

func TestStatusKnowsAServiceThatHasCheckedNoCell(t *testing.T) {
	w := newComputer(t, true)
	w.Swarph(".", "watchdog", "--install-service", "--all", "--every", "1h", "--notify-cmd", "true")
	testenv.Eventually(t, "the first pass has begun", func() bool {
		return file.Exists(w.Path("home/.swarph/watchdog/.adoption.json"))
	})
	testenv.MustSay(t, printed(w, "status"), "service is running, and has checked no cell yet")
	w.Swarph(".", "adopt", "--yes")
	testenv.MustSay(t, printed(w, "status", "api"), "service is running, and has not checked api yet")
	w.Output(".", "/bin/sh", "-c", "systemctl --user stop")
	testenv.MustSay(t, printed(w, "status"), "No watchdog is running")
}
