package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"swarph/internal/notify"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/adopt"
	"swarph/internal/watchdog/store"
)

// beforePass does what the watchdog does before each pass. Its notices go to ~/notices.
func (d *desk) beforePass(adoptNew bool) {
	d.T.Helper()
	w := watchdog.New(d.Getenv, d.Env)
	w.Machine.Log = store.DefaultLog(d.Getenv)
	w.Policy.Threshold = time.Nanosecond
	w.Notifier = notify.Sender{Command: `echo "$SWARPH_MESSAGE" >>~/notices`, Environ: w.Machine.Environ}
	testenv.Must(d.T, adopt.BeforePass(d.T.Context(), w, adoptNew))
}

func TestAPassAdoptsNewSessionsButNotThoseForgotten(t *testing.T) {
	d := newDesk(t)
	d.open("0", "a")
	first := d.open("0", "b")
	d.open("0", "b")
	d.beforePass(false)
	d.mustList("(a) (b) (b)")
	d.beforePass(true)
	d.mustList("a b (b)")
	log := d.Read("home/.swarph/watchdog.log")
	if strings.Count(log, `"event":"adopt"`) != 2 {
		t.Error(log)
	}

	d.mustSay(0, "Forgot a", "forget", "a", "--yes")
	d.end(first)
	d.mustSay(0, "stopped", "stop", "b")
	d.beforePass(true)
	d.mustList("b? (a) (b)")
}

func TestAPassForgetsWhatItAdoptedAWeekAfterItWasLeft(t *testing.T) {
	d := newDesk(t)
	const day = 24 * time.Hour
	cells := map[string]struct {
		ended string
		ago   time.Duration
	}{
		"left":    {"exit", 8 * day},
		"lately":  {"exit", 6 * day},
		"edited":  {"exit", 8 * day},
		"by-hand": {"exit", 8 * day},
		"stopped": {"stop", 8 * day},
		"crashed": {"crash", 8 * day},
	}
	d.Output(d.Mkdir("by-hand"), testenv.Binary(t), "init", "--register")
	for role, end := range cells {
		client := d.open(role, role)
		d.beforePass(true)
		d.end(client)
		record := "home/.swarph/watchdog/" + role + ".json"
		d.Edit(record, "want", `"down"`)
		d.Edit(record, "client.ended", fmt.Sprintf("%q", end.ended))
		if role == "edited" {
			registered := "home/.config/swarph/cells/edited.yaml"
			d.Write(registered, d.Read(registered)+"# mine\n")
		}
		d.Edit(record, "client.conversation.seen", fmt.Sprintf("%q", time.Now().Add(-end.ago).Format(time.RFC3339)))
	}
	d.beforePass(true)
	for role := range cells {
		_, err := os.Stat(d.Path("home/.config/swarph/cells/" + role + ".yaml"))
		forgotten := err != nil
		if forgotten != (role == "left") {
			t.Errorf("%s is forgotten: %t", role, forgotten)
		}
	}
}

func TestABlockedSessionThatIsNoCellGetsOneNotice(t *testing.T) {
	d := newDesk(t)
	d.Write("home/notices", "")
	d.open("0", "calm")
	d.open("0", "asking")
	notices := func(status string) []string {
		d.Edit(d.SessionFile(), "status", fmt.Sprintf("%q", status))
		d.beforePass(false)
		d.beforePass(false)
		return strings.FieldsFunc(d.Read("home/notices"), func(r rune) bool { return r == '\n' })
	}
	got := notices("waiting")
	if len(got) != 1 || !strings.Contains(got[0], d.Path("asking")+" is blocked") {
		t.Fatalf("%q", got)
	}
	notices("idle")
	got = notices("waiting")
	if len(got) != 2 {
		t.Errorf("after a second dialog: %q", got)
	}
}

func TestAForgottenSessionStillGetsItsNotice(t *testing.T) {
	for name, cellFile := range map[string]string{"with a cell.yaml": "a/cell.yaml", "without": "a/other.yaml"} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.Write("home/notices", "")
			d.Write(cellFile, "role: a\n")
			d.open("0", "a")
			d.beforePass(true)
			d.mustSay(0, "Forgot a", "forget", "a", "--yes")
			d.Edit(d.SessionFile(), "status", `"waiting"`)
			d.beforePass(true)
			testenv.MustSay(t, d.Read("home/notices"), d.Path("a")+" is blocked")
		})
	}
}

func TestAFailingNoticeAboutASessionThatIsNoCellShowsAndIsLoggedOnce(t *testing.T) {
	d := newDesk(t)
	d.open("0", "asking")
	d.Edit(d.SessionFile(), "status", `"waiting"`)
	pass := func(notifyCmd string) {
		d.Swarph(".", "watchdog", "--check", "--all", "--threshold", "1ms", "--notify-cmd", notifyCmd)
	}
	for range 3 {
		pass("echo no route >&2; exit 7")
	}
	testenv.MustSay(t, printed(d.Cell, "status"), "Notices are failing", "no route")
	testenv.MustSay(t, printed(d.Cell, "status", "--json"), "no route")
	testenv.MustSay(t, printed(d.Cell, "log"), "swarph doctor --test-notice", "notice failed")
	testenv.MustSay(t, d.Swarph(".", "doctor").Stdout, "notices have been failing", "no route")
	if log := d.Read("home/.swarph/watchdog.log"); strings.Count(log, "no route") != 1 {
		t.Errorf("want the failure logged once:\n%s", log)
	}

	pass("true")
	if got := printed(d.Cell, "status"); strings.Contains(got, "no route") {
		t.Errorf("after the notice has arrived:\n%s", got)
	}
}
