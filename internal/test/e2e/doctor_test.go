//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/file"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// stage is the shell that each case is written in. Managed settings are laid over /etc
// in a mount namespace of the case's own.
const stage = `off='{"disableAllHooks":true}' on='{"disableAllHooks":false}'
only='{"allowManagedHooksOnly":true}' simple='{"env":{"CLAUDE_CODE_SIMPLE":"1"}}'
put() { mkdir -p "$(dirname "$1")"; echo "$2" >"$1"; }
user() { sed -i "1s/{/${1%\}},/" ~/.claude/settings.json; }
pad() { head -c $(($1 - $(wc -c <~/.claude/settings.json))) /dev/zero | tr '\0' ' ' >>~/.claude/settings.json; }
managed() { put ~/etc/claude-code/managed-settings$1 "$2"; }
repo() { git init -q ~; git init -q ~/a; cd ~/a/sub; }
worktree() {
	git init -q ~/main
	git -C ~/main -c user.name=a -c user.email=a@b commit -q --allow-empty -m first
	git -C ~/main worktree add -q ~/a/tree
	cd ~/a/tree
}
eval "$CASE"
[ ! -d ~/etc ] || mount -t overlay overlay -o lowerdir=$HOME/etc:/etc /etc
"$@" &
for _ in $(seq 600); do [ -e ~/asked ] || sleep 0.1; done
env -i HOME="$HOME" TMPDIR="$TMPDIR" ~/../swarph doctor --json >~/found || :
: >~/answered
wait`

func TestDoctorAgreesWithTheClient(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("managed settings are staged in a mount namespace")
	}
	// Each case has what doctor must blame, or "" if the hook fires.
	for setUp, blamed := range map[string]string{
		`:`:                                       "",
		`export CLAUDE_CODE_SAFE_MODE=1`:          "CLAUDE_CODE_SAFE_MODE",
		`export CLAUDE_CODE_SAFE_MODE=0`:          "",
		`export CLAUDE_CODE_SIMPLE=On`:            "CLAUDE_CODE_SIMPLE",
		`export CLAUDE_CODE_RESTRICTED=1`:         "CLAUDE_CODE_RESTRICTED",
		`set -- "$@" --bare`:                      "--bare",
		`set -- "$@" --safe-mode`:                 "--safe-mode",
		`set -- "$@" --restricted`:                "--restricted",
		`set -- "$@" --setting-sources local`:     "--setting-sources",
		`set -- "$@" --settings "$off"`:           "--settings:1",
		`put s $simple; set -- "$@" --settings s`: "a/s:1",

		`user '{"env":{"CLAUDE_CODE_SAFE_MODE":"1"}}'`: "CLAUDE_CODE_SAFE_MODE",
		`user $off; put .claude/settings.json $on`:     "home/.claude/settings.json:1",
		`user $only`: "",
		`user $off; put .claude/settings.local.json $on`:                      "",
		`user $off; set -- "$@" --settings $on`:                               "",
		`user $off; managed .json $on`:                                        "",
		`put .claude/settings.json $simple`:                                   "",
		`put .claude/settings.json $off; put .claude/settings.local.json $on`: "",
		`put .claude/settings.json $off; set -- "$@" --settings $on`:          "",
		`put .claude/settings.json $off; set -- "$@" --setting-sources user`:  "",
		`pad 2097152`: "",
		`pad 2097153`: "limit of 2 MB",

		`repo; put ../.claude/settings.json $off`:               "",
		`repo; put ../.claude/settings.local.json $off`:         "a/.claude/settings.local.json",
		`repo; put .claude/settings.local.json $off`:            "sub/.claude/settings.local.json",
		`git init -q ~; put ~/.claude/settings.local.json $off`: "",
		`worktree; put ~/main/.claude/settings.local.json $off`: "main/.claude/settings.local.json",

		`repo; put .claude/settings.local.json $off; put ../.claude/settings.local.json $on`: "",

		`managed .json $only`:                                         "allowManagedHooksOnly",
		`managed .json $simple`:                                       "CLAUDE_CODE_SIMPLE",
		`managed .json $on; managed .d/10.json $off`:                  "managed-settings.d/10.json",
		`managed .json $on; put .claude/settings.json $off`:           "",
		`managed .json '{"strictPluginOnlyCustomization":["hooks"]}'`: "strictPluginOnlyCustomization",
		`managed .json '{"strictPluginOnlyCustomization":["mcp"]}'`:   "",
	} {
		t.Run(setUp, func(t *testing.T) { mustAgreeWithClient(t, setUp, blamed) })
	}
}

func mustAgreeWithClient(t *testing.T, setUp, blamed string) {
	m := twoCells(t)
	testenv.Must(t, os.Remove(m.Path("home/.config/swarph/cells/b.yaml")))
	m.Output("home/a", m.Path("swarph"), "init", "--register")
	claudetest.Trust(m, "home/a", "home/main")
	letDoctorLook := func() {
		m.Write("home/asked", "")
		testenv.Eventually(t, "doctor has looked", func() bool { return file.Exists(m.Path("home/answered")) })
	}
	api := claudetest.NewAPI(t, claudetest.After(letDoctorLook, claudetest.Say("done")))
	args := []string{"-rm", "sh", "-ec", stage, "sh", claudetest.Program(m), "-p", "go"}
	m.With(api.Env()...).With("CASE="+setUp).Output("home/a", testenv.Need(t, "unshare"), args...)

	if fired := moved(m) == "a"; fired != (blamed == "") {
		t.Errorf("under the client, the hook fired: %v", fired)
	}
	var faults string
	for _, check := range gjson.Get(m.Read("home/found"), `checks.#(status!="ok")#`).Array() {
		if name := check.Get("name").Str; name == "hooks-enabled" || name == "settings" {
			faults += check.Get("detail").Str + "\n"
		}
	}
	if !strings.Contains(faults, blamed) || blamed == "" && faults != "" {
		t.Errorf("doctor should blame %q:\n%s", blamed, faults)
	}
}

// waitForCheck waits until doctor gives a named check whose status and detail hold these words.
func (c *cell) waitForCheck(name, status, says string) (check gjson.Result) {
	c.t.Helper()
	query := fmt.Sprintf(`checks.#(name==%q)#|#(status==%q)#|#(detail%%%q)`, name, status, "*"+says+"*")
	testenv.Eventually(c.t, "doctor finds "+query, func() bool {
		check = gjson.Get(c.Swarph(".", "doctor", "--json").Stdout, query)
		return check.Exists()
	})
	return check
}

func TestDoctorFollowsACellIntoItsOwnConfigDirectory(t *testing.T) {
	c := newCell(t)
	c.Output("home/a", c.Path("swarph"), "init", "--register")
	settings := c.Path("home/work/settings.json")
	c.Write("home/work/.claude.json", c.Read("home/.claude.json"))
	line := `. ~/.profile; cd ~/a; CLAUDE_CONFIG_DIR=~/work exec ` + claudetest.Program(c.Machine)
	c.pane = c.server.Start("a", "home/a", line)
	c.pane.WaitFor("❯\u00a0")

	unbound := c.waitForCheck("bindings", "broken", settings)
	c.With("PATH="+c.Root).Output(".", "/bin/sh", "-c", unbound.Get("fix").Str)
	c.waitForCheck("bindings", "ok", settings)
	c.waitForCheck("hook-ran", "ok", "1 have not taken a turn yet")

	turn := func(text string) {
		time.Sleep(3 * time.Second) // The client reloads its settings a second or so after they change.
		asked := len(c.api.Requests())
		c.say(text)
		c.waitForRequests(asked + 1)
	}
	turn("one")
	c.waitForCheck("hook-ran", "ok", "has run for 1 live")

	// The client drops the whole file for this key, which doctor does not know. Only the effect shows.
	whole := c.Read(settings)
	c.Write(settings, strings.Replace(whole, "{", `{"spinnerTipsEnabled": "no",`, 1))
	turn("two")
	c.waitForCheck("hook-ran", "broken", "a turn that the hook did not record")
	c.check("--threshold", "1h")
	c.Write(settings, whole)
	c.waitForCheck("hook-ran", "ok", "")
}
