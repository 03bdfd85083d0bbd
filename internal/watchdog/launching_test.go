package watchdog

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/test/standin"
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
