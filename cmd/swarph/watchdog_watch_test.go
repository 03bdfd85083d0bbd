package main

import (
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

func TestEveryPrintsOnlyChanges(t *testing.T) {
	w := standin.New(t, claude.Idle)
	stop := keepRunning(w, testenv.Binary(t), "--no-respawn")
	waitForPasses(w, 3)
	w.Kill()
	waitForOutput(w, `a: dead`)
	waitForPasses(w, 3)
	stop()
	if out := w.Read("out"); strings.Count(out, "a: idle") != 1 || strings.Count(out, "a: dead") != 1 {
		t.Error(out)
	}
}

// startWatchdog starts one through a wrapper, such as nohup, and waits for a pass.
func startWatchdog(w *standin.Cell, wrapper string, stdout *os.File, flags ...string) *exec.Cmd {
	w.T.Helper()
	args := append([]string{testenv.Binary(w.T), "watchdog", "--all", "--every", "100ms"}, flags...)
	cmd := w.Command(".", testenv.Need(w.T, wrapper), args...)
	if stdout != nil {
		cmd.Stdout, cmd.Stderr = stdout, stdout
	}
	testenv.Must(w.T, cmd.Start())
	waitForPasses(w, 1)
	return cmd
}

func mustEndOnlyWhenAsked(w *standin.Cell, watchdog *exec.Cmd) {
	w.T.Helper()
	waitForPasses(w, 4)
	testenv.Must(w.T, watchdog.Process.Signal(syscall.SIGTERM))
	testenv.Must(w.T, watchdog.Wait())
}

func TestUnderNohupAHangupEndsNothing(t *testing.T) {
	w := standin.New(t, claude.Idle)
	watchdog := startWatchdog(w, "nohup", nil)
	testenv.Must(t, watchdog.Process.Signal(syscall.SIGHUP))
	mustEndOnlyWhenAsked(w, watchdog)
}

func TestAClosedPipeEndsNothing(t *testing.T) {
	w := standin.New(t, claude.Idle)
	reader, writer, err := os.Pipe()
	testenv.Must(t, err)
	watchdog := startWatchdog(w, "env", writer, "--json")
	testenv.Must(t, writer.Close())
	testenv.Must(t, reader.Close())
	mustEndOnlyWhenAsked(w, watchdog)
}

func TestAHangupWithoutNohupIsAFailureWithANotice(t *testing.T) {
	w := standin.New(t, claude.Idle)
	if signal.Ignored(syscall.SIGHUP) {
		t.Skip("the tests themselves run under nohup")
	}
	w.Write(configFile, "watchdog:\n"+keepNotices)
	watchdog := startWatchdog(w, "env", nil)
	testenv.Must(t, watchdog.Process.Signal(syscall.SIGHUP))
	_ = watchdog.Wait()
	if code := watchdog.ProcessState.ExitCode(); code != int(exitCouldNotAct) {
		t.Errorf("exit %d", code)
	}
	testenv.MustSay(t, notices(w), "watchdog-ended: ", "its terminal was closed")
	testenv.MustSay(t, printed(w, "log"), "(watchdog)", "its terminal was closed")
}

func TestAFailingNoticeOfABadConfigIsLoggedOnce(t *testing.T) {
	w := standin.New(t, claude.Idle)
	keepRunning(w, testenv.Binary(t), "--notify-cmd", "echo no route >&2; exit 7")
	w.Write(configFile, "watchdog:\n  respawn: [\n")
	waitForOutput(w, "no route")
	waitForPasses(w, 3)
	got := w.Swarph(".", "log", "--verbose")
	testenv.MustSay(t, got.Stdout, "(watchdog)", "notice failed", "Until config.yaml is mended")
	if log := w.Read("home/.swarph/watchdog.log"); strings.Count(log, "no route") != 1 {
		t.Errorf("%+v\n%s", got, log)
	}
}

const (
	configFile = "home/.config/swarph/config.yaml"
	// keepNotices is a line of config.yaml that writes each notice to the file that notices reads.
	keepNotices = "  notify_cmd: 'echo \"$SWARPH_NOTICE: $SWARPH_MESSAGE\" >>~/notices'\n"
)

func notices(w *standin.Cell) string {
	if !file.Exists(w.Path("home/notices")) {
		return ""
	}
	return w.Read("home/notices")
}
