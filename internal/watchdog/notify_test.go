package watchdog

import (
	"bufio"
	"os"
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
	got := w.Read("a/told")
	if got != "blocked\n" {
		t.Errorf("told %q", got)
	}
}

func TestAFailingNoticeIsOnRecordAndInTheLogUntilItArrives(t *testing.T) {
	w := standin.New(t, claude.Waiting)
	for range 2 {
		w.Expect("blocked none 4", "--notify-cmd", "echo no route >&2; exit 7")
	}
	testenv.MustSay(t, reportOn(w).NoticeFailure.Cause, "no route")
	log := w.Read(watchdogLog)
	if strings.Count(log, "no route") != 1 {
		t.Errorf("want the failure logged once:\n%s", log)
	}
	w.Expect("blocked none 0", "--notify-cmd", writeNotice)
	got := reportOn(w).NoticeFailure.Cause
	if got != "" {
		t.Errorf("it is still failing: %s", got)
	}
}

func TestAFullDiskSilencesNoNoticeFromCron(t *testing.T) {
	w := standin.New(t, claude.Waiting)
	told := w.Mkdir("told")
	// With no room in any file, the command can only tell by the name of a new one.
	notify := `mktemp "` + told + `/$SWARPH_NOTICE.XXXXXX"`
	pass := swarphLine(t, standin.CheckArgs("--notify-cmd", notify)...)
	for range 3 {
		testenv.Run(t, w.Command("/", "/bin/sh", "-c", "ulimit -f 0; exec "+pass))
	}
	notices, _ := os.ReadDir(told)
	if len(notices) != 1 || !strings.HasPrefix(notices[0].Name(), "blocked.") {
		t.Errorf("want one notice that it is blocked, got %v", notices)
	}
}

func TestASlowNotifyCommandDelaysNoOtherCell(t *testing.T) {
	w := standin.New(t, claude.Waiting)
	w.Output(w.Mkdir("b"), testenv.Binary(t), "init", "--register")
	w.Server.Start("b", "b", standin.Command(claude.Idle))
	w.WaitForClients(2)
	// The notice about a goes out only after b has had three more turns.
	notify := `until [ "$(wc -l <~/turns)" -ge 3 ]; do sleep 0.1; done; touch ~/told`
	w.Write("home/turns", "")
	background(w.Machine, testenv.Binary(t), "watchdog", "--every", "50ms", "--all", "--deadline", "10m",
		"--notify-cmd", notify, "--pending-cmd", "echo >>~/turns; exit 1")
	testenv.Eventually(t, "the notice has gone out", func() bool { return file.Exists(w.Path("home/told")) })
}

func TestAFailedRespawnedNoticeIsSentAgain(t *testing.T) {
	// An idle cell comes back without a turn, so the hook that is missing here brings no notice.
	w := standin.New(t, claude.Idle)
	w.Kill()
	w.Expect("dead respawn 4", "--notify-cmd", "false")
	for range 2 {
		w.Expect("idle none 0", "--notify-cmd", `echo "$SWARPH_NOTICE $SWARPH_STATE" >>told`)
	}
	got := w.Read("a/told")
	if got != "respawned dead\n" {
		t.Errorf("told %q", got)
	}
}

func TestARecordThatCannotBeKeptIsToldOfOnce(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		spoil func(*standin.Cell)
		// limit is the watchdog's "ulimit -f".
		limit string
	}{
		"garbled":             {fileHas(standin.Record, "{"), "unlimited"},
		"a full disk":         {func(*standin.Cell) {}, "0"},
		"a lock that is kept": {holdLock, "unlimited"},
	} {
		t.Run(name, func(t *testing.T) {
			w := standin.New(t, claude.Busy)
			w.Kill()
			tc.spoil(w)
			told := w.Mkdir("told")
			watch := swarphLine(t, "watchdog", "--all", "--json", "--no-respawn", "--every", "10ms",
				"--threshold", "1ms", "--deadline", "1", "--notify-cmd", "mktemp "+told+"/XXXXXX")
			makePasses(w, 4, "ulimit -f "+tc.limit+"; exec "+watch)
			notices, _ := os.ReadDir(told)
			if len(notices) != 1 {
				t.Errorf("%d notices", len(notices))
			}
		})
	}
}

// makePasses runs a watchdog with --every and --json until it has reported n passes.
func makePasses(w *standin.Cell, n int, line string) {
	cmd := w.Command("/", "/bin/sh", "-c", line)
	out, err := cmd.StdoutPipe()
	testenv.Must(w.T, err)
	testenv.Must(w.T, cmd.Start())
	lines := bufio.NewScanner(out)
	for n > 0 && lines.Scan() {
		if strings.Contains(lines.Text(), `"cells"`) {
			n--
		}
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if n > 0 {
		w.T.Fatalf("the watchdog ended with %d passes to go", n)
	}
}
