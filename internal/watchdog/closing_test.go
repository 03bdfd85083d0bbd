package watchdog

import (
	"strings"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

func TestAPaneThatIsClosedWhileItsClientIsStartingStaysClosed(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Kill()
	killAtLaunch(w, "exec sleep 600")
	w.Expect("blocked none 0")

	w.Server.Run("kill-window", "-a", "-t", "a:^")
	testenv.Eventually(t, "the pane has closed", func() bool { return reportOn(w).State.String() != "blocked" })
	w.Expect("stopped none 0", "--notify-cmd", writeNotice)
	w.Expect("stopped none 0")
	testenv.MustSay(t, w.Read("a/told"), "stopped")
}

func TestAPaneThatIsClosedJustAsItsNewClientComesUpStaysClosed(t *testing.T) {
	w := standin.New(t, claude.Busy)
	w.Kill()
	// The pane is closed once the pass has saved the new client, and before that has settled.
	const closePane = `for _ in $(seq 600); do
		grep -q "\"pid\": $$," ~/.swarph/watchdog/a.json && exec tmux kill-pane -t "$TMUX_PANE"
		sleep 0.05
	done & `
	w.Check("--respawn-cmd", closePane+standin.RespawnCmd())
	w.WaitForClients(0)
	w.Expect("stopped none 0")
}

func TestAPaneThatIsClosedOnAFullDiskStaysClosed(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.RunSessionEvents()
	w.Relaunch("exec " + w.Resume(claude.Idle))
	w.Expect("idle none 0")

	// From now on the hook can write no byte to any file.
	const script = "home/.swarph/hooks/session-events.sh"
	w.Script(script, "ulimit -f 0\n"+w.Read(script))
	w.Server.Run("kill-server")
	w.WaitForClients(0)
	if strings.Contains(w.Read(journalA), "SessionEnd") || file.Exists(w.SessionFile()) {
		t.Fatal("want an orderly end that is not in the journal")
	}
	w.Expect("stopped none 0")
}
