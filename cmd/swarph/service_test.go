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

	testenv.MustSay(t, got.Stdout, "loses --tmux-session=work")
	testenv.MustSay(t, w.Read(unitFile), `"watchdog" "--every=5s" "--all" "--threshold=9m"`+"\n", "CLAUDE_CONFIG_DIR=")
}

func TestATestNoticeGoesAsTheServiceWouldSendIt(t *testing.T) {
	w := newComputer(t, true)
	w.Swarph(".", "watchdog", "--install-service", "--all", "--notify-cmd", "sleep 5", "--deadline", "1s")
	testenv.MustSay(t, w.Swarph(".", "doctor", "--test-notice").Stdout, "gave no answer within 1s")
}
