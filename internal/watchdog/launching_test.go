package watchdog

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/test/standin"
	"swarph/internal/test/testenv"
)

func TestAnOldRecordIsCompletedByAPassAndStatusRunsNoLoginShell(t *testing.T) {
	w := standin.New(t, claude.Idle)
	for _, profile := range []string{".profile", ".zprofile"} {
		w.Write("home/"+profile, "echo >>~/logins\n")
	}
	logins := func() int { return strings.Count(w.Read("home/logins"), "\n") }
	w.Write("home/logins", "")
	w.EditRecord("client.launch", `{"program": ["/old/claude"]}`)
	script := w.Write("home/.swarph/watchdog/a.launch.sh", "a message of the user's")

	w.Swarph("/", "status")
	w.Swarph("/", "status", "--line")
	if logins() > 0 {
		t.Error("status ran a login shell")
	}

	w.Expect("idle none 0")
	noted, first := gjson.Get(w.Read(standin.Record), "client.launch"), logins()
	if !noted.Get("compared").Bool() || noted.Get("variables.HOME").Str != w.Home || first == 0 {
		t.Errorf("after %d runs of the login shell, the launch is %s", first, noted)
	}
	if file.Exists(script) {
		t.Error("the old script is still there")
	}

	w.Expect("idle none 0")
	if logins() > first {
		t.Error("a second pass ran the login shell again")
	}
}

func TestCronSeldomAsksTheLoginShellForASecretThatOnlyTheClientHas(t *testing.T) {
	w := standin.New(t, claude.Idle)
	const secret = "SOME_TOKEN=hunter2-hunter2"
	w.Relaunch("env " + secret + " " + w.Resume(claude.Idle) + "; exec sleep 600")
	w.Expect("idle none 0")
	testenv.MustSay(t, w.Swarph("/", "status").Stdout, "a crash would lose SOME_TOKEN")

	// Each run of a profile may leave a daemon behind, as "eval $(ssh-agent)" does.
	w.Write("home/.profile", "echo >>~/logins\n")
	w.Write("home/logins", "")
	for range 4 {
		w.Expect("idle none 0")
	}
	if runs := strings.Count(w.Read("home/logins"), "\n"); runs > 1 { // An hour may have begun meanwhile.
		t.Errorf("four passes ran the login shell %d times", runs)
	}

	w.Write("home/.profile", "export "+secret+"\n")
	if got := w.Swarph("/", "doctor").Stdout; strings.Contains(got, "SOME_TOKEN") {
		t.Errorf("doctor has not seen the mended profile:\n%s", got)
	}
	w.EditRecord("watch.checked", `"`+time.Now().Add(-time.Hour).Format(time.RFC3339)+`"`)
	w.Expect("idle none 0")
	if got := w.Swarph("/", "status").Stdout; strings.Contains(got, "SOME_TOKEN") {
		t.Errorf("the next hour's pass has not seen the mended profile:\n%s", got)
	}
}

func TestDoctorFindsAWorktreeThatWouldLeaveAHangUnknown(t *testing.T) {
	w := standin.New(t, claude.Idle)
	w.Use("git")
	w.Write("a/.git", "gitdir: /moved/repo/.git/worktrees/a\n")
	testenv.MustSay(t, w.Swarph("/", "doctor").Stdout, "a is not protected: its worktree cannot be read")
}
