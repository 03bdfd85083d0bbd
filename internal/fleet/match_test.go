package fleet

import (
	"fmt"
	"strings"
	"testing"

	"swarph/cellyaml"
	"swarph/internal/fleet/rundir"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

func TestWhichSessionIsALanes(t *testing.T) {
	m := testenv.New(t)
	m.Mkdir("app-ui/.git")
	m.Write("app-api/.git", "gitdir: ../app-ui/.git")
	m.Mkdir("other/.git")
	repository := m.Path("app-ui")
	cell := func(role cellyaml.Role, dir string, state rule.State) *Local {
		local := &Local{IsCell: true}
		local.addDir(m.Mkdir(dir))
		local.Cell.Role = role
		local.State = state
		local.Evidence = []string{"evidence"}
		return local
	}
	session := func(pid int, dir string) *Local {
		local := cell("", dir, rule.Idle)
		local.IsCell = false
		local.PID = pid
		local.SessionID = fmt.Sprintf("3f9%d0000-1111", pid)
		local.title = fmt.Sprint("title ", pid)
		return local
	}
	helper := session(9, "app-ui")
	helper.isHelper = true

	check := func(name string, address rundir.Session, want string, locals ...*Local) {
		lane := &Lane{Lane: &rundir.Lane{Name: "ui", Row: rundir.Row{Session: address}}}
		census := &Census{Lanes: []*Lane{{Lane: &rundir.Lane{Name: "api"}}, lane}}
		lane.Match = census.match(lane, m.Path("app-ui"), repository, locals)
		read := new(probes).readCell(t.Context(), lane)
		got := string(read.Result) + ": " + read.Detail
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	elsewhere := []*Local{session(1, "app-api"), session(2, "app-api"), cell("lab", "app-api", rule.Idle)}
	check("nothing of its own", "", "absent", elsewhere...)
	check("a placeholder for an address", "-", "absent", elsewhere...)
	check("too short an id", "UI [3f]", "absent", elsewhere...)
	check("by its id", "3f920000-1111", "still: the session with pid 2", elsewhere...)
	check("by the start of its id", "UI [3F92]", "still: the session with pid 2", elsewhere...)
	check("by its title", "title 1", "still: the session with pid 1", elsewhere...)
	check("by the address of a cell", "cell lab", "still: cell lab", elsewhere...)
	check("by its name", "", "moved: cell ui", cell("ui", "app-api", rule.Working))
	check("by its worktree", "", "moved: cell app-ui", cell("app-ui", "app-ui", rule.InTool))
	check("in a subdirectory", "", "still: the session with pid 1", session(1, "app-ui/src"))

	idle, working := cell("ui", "app-ui", rule.Idle), cell("ui", "app-ui", rule.Working)
	check("two in its worktree", "", "unread: more than one", idle, session(1, "app-ui"))
	check("one by name and one by address", "title 1", "unread: more than one", idle, session(1, "app-api"))
	check("one that may be respawned", "", "unread: more", cell("ui", "app-api", rule.Dead), session(1, "app-ui"))
	check("one that was stopped", "", "still: the session", cell("ui", "app-api", rule.Stopped), session(1, "app-ui"))
	check("only one that was stopped", "", "still: cell app-ui", cell("app-ui", "app-ui", rule.Stopped))
	check("another lane's, in its worktree", "", "unread: cell api is in", cell("api", "app-ui", rule.Idle))
	check("a helper beside a cell at work", "", "moved: cell ui", working, helper)
	check("a helper beside an idle cell", "", "unread: cell ui", idle, helper)
	check("only a helper", "", "still: the session with pid 9", helper)

	namesake, exited := cell("ui", "other", rule.Idle), cell("app-ui", "app-ui", rule.Stopped)
	check("a namesake and its own", "", "still: the session with pid 1", namesake, session(1, "app-ui"))
	check("a namesake and its own, stopped", "", "still: cell app-ui", namesake, exited)
	check("only a namesake", "", "unread: cell ui has the lane's name", namesake)
	check("only a namesake, stopped", "", "absent", cell("ui", "other", rule.Stopped))
	check("a namesake that it registered", "cell ui", "still: cell ui", namesake)
	check("a namesake above its repository", "", "still: cell ui", cell("ui", ".", rule.Idle))
	repository = ""
	check("a namesake, with no clone to go by", "", "still: cell ui", namesake)
	check("the same, and its own, stopped", "cell app-ui", "still: cell app-ui", namesake, exited)
}
