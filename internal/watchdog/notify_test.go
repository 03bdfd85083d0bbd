package watchdog

import (
	"os"
	"slices"
	"strings"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

const writeNotice = `echo "$SWARPH_NOTICE" >>told`

func TestAPassThatCannotNotifyLeavesCronItsNotices(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Expect("idle none 0", "--notify-cmd", writeNotice)
	w.Edit(w.SessionFile(), "status", `"waiting"`)
	for range 2 {
		w.Expect("blocked none 0")
	}
	w.Expect("blocked none 0", "--notify-cmd", writeNotice)
	if got := w.Read("a/told"); got != "blocked\n" {
		t.Errorf("told %q", got)
	}
}

func TestAFailingNoticeIsOnRecordAndInTheLogUntilItArrives(t *testing.T) {
	w := standin.New(t, claude.Waiting)
	failure := func() string {
		reports, err := New(w.Getenv, w.Env).Status(t.Context(), "a")
		testenv.Must(t, err)
		return reports[0].Sending.Failure
	}
	for range 2 {
		w.Expect("blocked none 4", "--notify-cmd", "echo no route >&2; exit 7")
	}
	testenv.MustSay(t, failure(), "no route")
	if log := w.Read("home/.swarph/watchdog.log"); strings.Count(log, "no route") != 1 {
		t.Errorf("want the failure logged once:\n%s", log)
	}
	w.Expect("blocked none 0", "--notify-cmd", writeNotice)
	if got := failure(); got != "" {
		t.Errorf("it is still failing: %s", got)
	}
}

func TestAFullDiskSilencesNoNoticeFromCron(t *testing.T) {
	w := standin.New(t, claude.Waiting)
	told := w.Mkdir("told")
	// With no room in any file, the command can only tell by the name of a new one.
	notify := `mktemp "` + told + `/$SWARPH_NOTICE.XXXXXX"`
	args := slices.Concat([]string{"-c", `ulimit -f 0; exec "$@"`, "sh", testenv.Binary(t)}, standin.CheckArgs("--notify-cmd", notify))
	for range 3 {
		testenv.Run(t, w.Command("/", "/bin/sh", args...))
	}
	notices, _ := os.ReadDir(told)
	if len(notices) != 1 || !strings.HasPrefix(notices[0].Name(), "blocked.") {
		t.Errorf("want one notice that it is blocked, got %v", notices)
	}
}

func TestASlowNotifyCommandDelaysNoOtherCell(t *testing.T) {
	w := standin.New(t, claude.Waiting)
	w.Output(w.Mkdir("b"), testenv.Binary(t), "init", "--register")
	w.Server.Start("b", "b", standin.Command(claude.Idle)+" other")
	w.WaitForClients(2)
	// The notice about a goes out only after b has had three more turns.
	notify := `until [ "$(wc -l <~/turns)" -ge 3 ]; do sleep 0.1; done; touch ~/told`
	cmd := w.Command(".", testenv.Binary(t), "watchdog", "--every", "50ms", "--all", "--deadline", "10m",
		"--notify-cmd", notify, "--pending-cmd", "echo >>~/turns; exit 1")
	w.Write("home/turns", "")
	testenv.Must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	testenv.Eventually(t, "the notice has gone out", func() bool { return file.Exists(w.Path("home/told")) })
}
