package probe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/test/testenv"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/rule"
)

// stage is a machine whose clients are only shells and session files.
type stage struct {
	*testenv.Machine
	configDir string
}

func newStage(t *testing.T) stage {
	if runtime.GOOS != "linux" {
		t.Skip("macOS withholds the environment of the shells that stand for clients here")
	}
	t.Parallel()
	m := testenv.New(t)
	return stage{Machine: m, configDir: m.Mkdir("home/.claude")}
}

// shellNamed is a copy of the shell under another name.
func (s stage) shellNamed(name string) string {
	path := s.Mkdir("programs") + "/" + name
	s.Output(".", "/bin/cp", "/bin/sh", path)
	return path
}

// writeSession gives a process a session file. The fields are JSON, to go beside its pid.
func (s stage) writeSession(id proc.ID, fields string) {
	text := fmt.Sprintf(`{"pid":%d,"procStart":"%d",%s}`, id.PID, id.Start, fields)
	s.Write(fmt.Sprintf("%s/sessions/%d.json", s.configDir, id.PID), text)
}

// awaitPID returns the process whose pid is in a file, once it runs under a name.
func (s stage) awaitPID(file, name string) (p proc.Process) {
	s.T.Helper()
	testenv.Eventually(s.T, name+" is running", func() bool {
		text, _ := os.ReadFile(s.Path(file))
		pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
		p, _ = proc.Find(pid)
		return p.Name == name
	})
	return p
}

// sleeper is a shell line that sleeps, and leaves its pid in a file.
func (s stage) sleeper(file, pause string) string {
	return fmt.Sprintf(`sh -c 'echo $$ >%s; exec sleep %s'`, s.Path(file), pause)
}

// clientIn is a client that has gone from a pane of tmux session a.
func clientIn(s *Snapshot, server *testenv.Tmux, pane testenv.Pane) rule.Client {
	pid, _ := strconv.Atoi(server.Run("display-message", "-p", "#{pid}"))
	process, _ := proc.Find(pid)
	return rule.Client{
		Process: rule.Process{ProcessID: rule.ProcessID{PID: 1 << 30}, Boot: s.Boot()},
		Place:   rule.Place{Socket: server.Socket, Server: rule.ProcessID(process.ID), Pane: pane.ID, Session: "a"},
	}
}

func TestWhatKeepsKeysFromAClient(t *testing.T) {
	s := newStage(t)
	server := testenv.NewTmux(s.Machine)
	server.Start("a", ".", "set -m; "+s.sleeper("job", "600")+" & "+s.sleeper("client", "600")+"; :")
	server.Start("b", ".", s.sleeper("other", "600"))
	client, job, other := s.awaitPID("client", "sleep"), s.awaitPID("job", "sleep"), s.awaitPID("other", "sleep")

	type scene struct {
		pane   tmux.Pane
		viewer proc.ID
		// file is the session file's fields now.
		file string
	}
	const asJudged = `"sessionId":"talk","statusUpdatedAt":1000`
	read := func(change func(*scene)) rule.Pane {
		now := scene{pane: tmux.Pane{PID: client.Parent}, viewer: client.ID, file: asJudged}
		change(&now)
		s.writeSession(client.ID, now.file)
		judged := claude.Session{ConfigDir: s.configDir, PID: client.PID, ID: "talk", StatusSince: time.Unix(1, 0)}
		look := func(context.Context, tmux.Pane) (tmux.Pane, []string, error) { return now.pane, nil, nil }
		return readPaneWith(t.Context(), terminal{session: judged, viewer: now.viewer}, look)
	}
	row := func(name, want string, change func(*scene)) {
		t.Helper()
		pane := read(change)
		pane.HasPrompt = true
		got := pane.Fault + pane.Guard(rule.Record{}, rule.Ping, 0, time.Now())
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	row("nothing", "", func(*scene) {})
	row("no viewer", "in no pane", func(c *scene) { c.viewer = proc.ID{} })
	row("a reused pid", "foreground", func(c *scene) { c.viewer.Start-- })
	row("a background job", "foreground", func(c *scene) { c.viewer = job.ID })
	row("another terminal", "foreground", func(c *scene) { c.viewer = other.ID })
	row("copy mode", "copy mode", func(c *scene) { c.pane.InMode = true })
	row("synchronized panes", "synchronized", func(c *scene) { c.pane.Diverted = true })
	row("no session file", "cannot be read", func(c *scene) { c.file = "garbled" })
	row("/clear", "moved on", func(c *scene) { c.file = `"sessionId":"new","statusUpdatedAt":1000` })
	row("a new status", "moved on", func(c *scene) { c.file = `"sessionId":"talk","statusUpdatedAt":2000` })
	row("parked since", "moved on", func(c *scene) { c.file += `,"parkedJobId":"job"` })
	row("parked, and closed", "is parked", func(c *scene) { c.file += `,"kind":"bg","unwatched":true` })
	row("parked, and open", "", func(c *scene) { c.file += `,"kind":"bg"` })

	s.writeSession(other.ID, `"sessionId":"other"`)
	row("parked, beside an ordinary client", "", func(c *scene) { c.file += `,"kind":"bg"` })
	s.writeSession(proc.ID{PID: other.PID, Start: 1}, `"sessionId":"other","kind":"bg"`)
	row("parked, beside one that has ended", "", func(c *scene) { c.file += `,"kind":"bg"` })
	s.writeSession(other.ID, `"sessionId":"other","kind":"bg"`)
	row("parked with no name, beside another", "is parked", func(c *scene) { c.file += `,"kind":"bg"` })
	row("not parked, beside one that is", "", func(*scene) {})
}

func TestTheLastLookReadsTheJournalAgain(t *testing.T) {
	t.Cleanup(func() { readJournal = hooks.ReadAllEvents })
	o := machineOf(testenv.New(t)).Snapshot().Observe(t.Context(), "a", rule.Record{})
	o.found.client.Process.PID = 2
	line := func(event hooks.Event, pid int, after time.Duration) hooks.Entry {
		return hooks.Entry{Event: event, PID: pid, Time: o.snapshot.now().Add(after)}
	}
	fresh, old := line("PostToolUse", 2, time.Nanosecond), line("PostToolUse", 2, -time.Hour)
	guests := line("PostToolUse", 3, time.Nanosecond)
	busyGuest := slices.Repeat(lines{guests}, 2*recentEntries)

	for name, c := range map[string]struct {
		journal, judged lines
		err             error
		want            bool
	}{
		"a new line":                       {journal: lines{fresh, old}, want: true},
		"a new line behind a late one":     {journal: lines{old, fresh}, want: true},
		"a new line behind a guest's many": {journal: append(busyGuest, fresh), want: true},
		"a journal that cannot be read":    {err: errors.New("broken"), want: true},
		"a journal too long to read whole": {journal: append(slices.Repeat(lines{old}, recentEntries), fresh)},
		"an old line":                      {journal: lines{old}},
		"a line that was judged":           {journal: lines{fresh}, judged: lines{fresh}},
		"a line from the future":           {journal: lines{line("PostToolUse", 2, 24*time.Hour)}},
		"a line that is no activity":       {journal: lines{line("SessionStart", 2, time.Nanosecond)}},
		"a guest's line":                   {journal: lines{guests}},
	} {
		readJournal = func(_ hooks.Env, _ cellyaml.Role, _ int64, visit func(hooks.Entry) bool) error {
			for _, e := range c.journal {
				if !visit(e) {
					break
				}
			}
			return c.err
		}
		o.own = c.judged
		if got := o.Look(t.Context()).MovedOn; got != c.want {
			t.Errorf("%s: moved on is %t", name, got)
		}
	}
}

func TestWhoIsAnotherWriter(t *testing.T) {
	s := newStage(t)
	self, _ := proc.Find(os.Getpid())
	s.writeSession(self.ID, `"sessionId":"talk"`)
	snapshot := machineOf(s.Machine).Snapshot()
	other := snapshot.inv.Config(s.configDir).File(self.PID)
	live, began := *other, time.Now()

	row := func(name string, want bool, change func(*sighting)) {
		t.Helper()
		*other = live
		other.Started = began.Add(time.Hour)
		var found sighting
		found.client.Conversation = rule.Conversation{ConfigDir: s.configDir, ID: "talk"}
		found.client.Process = rule.Process{Started: began, Boot: snapshot.Boot()}
		change(&found)
		if got := snapshot.otherWriter(found).otherWriter; got != want {
			t.Errorf("%s: %t", name, got)
		}
	}
	elsewhere := func(*sighting) { other.Running, other.Foreign = proc.ID{}, true }
	row("a live session", true, func(*sighting) {})
	row("one that has ended", false, func(*sighting) { other.Running = proc.ID{} })
	row("the viewer of a parked one", false, func(*sighting) { other.ParkedJobID = "job" })
	row("the session described", false, func(f *sighting) { f.session = other })
	row("the cell's own viewer", false, func(f *sighting) { f.client.Place.Viewer = rule.ProcessID(self.ID) })
	row("a later one on another host", true, elsewhere)
	row("an earlier one on another host", false, func(f *sighting) {
		elsewhere(f)
		other.Started = began.Add(-time.Hour)
	})
}

func TestOnlyAPersonsSessionInTheCellsDirectoryIsANewcomer(t *testing.T) {
	cell := hooks.Cell{Dir: t.TempDir()}
	person := claude.Session{Interactive: true}
	clone := inventory.Origin{Cell: hooks.Cell{File: "/cell.yaml", Dir: "/"}}
	for name, c := range map[string]struct {
		guest inventory.Session
		want  bool
	}{
		"a person, with no cell file": {inventory.Session{Session: person}, true},
		"claude -p":                   {inventory.Session{}, false},
		"a person in a clone":         {inventory.Session{Session: person, Origin: clone}, false},
	} {
		if got := newcomer(cell, []*inventory.Session{&c.guest}, nil); (got != blocker{}) != c.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestWhenAClientMayBeAliveElsewhere(t *testing.T) {
	s := machineOf(testenv.New(t)).Snapshot()
	began := time.Now()
	foreign := func(file claude.Session, after time.Duration) []*inventory.Session {
		file.Started = began.Add(after)
		return []*inventory.Session{{Session: file, Foreign: true}}
	}
	for name, c := range map[string]struct {
		process rule.Process
		related []*inventory.Session
		want    bool
	}{
		"another host":                {process: rule.Process{Host: "not " + s.inv.Host}, want: true},
		"another namespace":           {process: rule.Process{Boot: s.Boot(), Domain: "other"}, want: true},
		"an earlier boot's namespace": {process: rule.Process{Boot: "earlier", Domain: "other"}},
		"no namespace on record":      {process: rule.Process{Boot: s.Boot()}},
		"a later client":              {related: foreign(claude.Session{Interactive: true}, time.Hour), want: true},
		"a later parked session":      {related: foreign(claude.Session{Background: true}, time.Hour), want: true},
		"a later headless session":    {related: foreign(claude.Session{}, time.Hour)},
		"an earlier client":           {related: foreign(claude.Session{Interactive: true}, -time.Hour)},
	} {
		var sub subject
		sub.record.Client.Process = c.process
		sub.record.Client.Process.Started = began
		found, err := s.sightAbsent(t.Context(), sub, c.related, nil)
		if found.foreign != c.want || (err != nil) != c.want {
			t.Errorf("%s: foreign is %t, with the error %v", name, found.foreign, err)
		}
	}
}

func TestWhichUnlistedClientsBarARespawn(t *testing.T) {
	for name, c := range map[string]struct {
		session, dir, args string
		listed, want       bool
	}{
		"one in its tmux session":     {session: "a", dir: "a", args: "wait", want: true},
		"one in another tmux session": {session: "b", dir: "a", args: "wait"},
		"another cell's":              {session: "a", dir: "b", args: "wait"},
		"one in a fresh clone":        {session: "a", dir: "new", args: "wait"},
		"one there that resumes it":   {session: "a", dir: "new", args: "wait --resume=talk", want: true},
		"a teammate":                  {session: "a", dir: "a", args: "wait --parent-session-id lead"},
		"the agent view":              {session: "a", dir: "a", args: "agents"},
		"one with a session file":     {session: "a", dir: "a", args: "wait", listed: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.Write("a/cell.yaml", "role: a")
			s.Write("b/cell.yaml", "role: b")
			s.Write(c.dir+"/"+strings.Fields(c.args)[0], "echo $$ >"+s.Path("pid")+"; read -r line")
			server := testenv.NewTmux(s.Machine)
			pane := server.Start(c.session, c.dir, s.shellNamed("claude")+" "+c.args)
			client := s.awaitPID("pid", "claude")
			if c.listed {
				s.writeSession(client.ID, `"sessionId":"talk"`)
			}

			snapshot := machineOf(s.Machine).Snapshot()
			sub := subject{cell: hooks.Cell{Role: "a", Dir: s.Path("a")}}
			dead := clientIn(snapshot, server, pane)
			dead.Conversation.ID = "talk"
			err := snapshot.checkNoneUnlisted(t.Context(), sub, dead)
			if (err != nil) != c.want {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestWhichSleepsAreARestartLoop(t *testing.T) {
	for name, c := range map[string]struct {
		// line runs in the old pane, with the sleep in place of %s.
		line, pause string
		change      func(*rule.Client)
		want        bool
	}{
		"a pause in its pane":   {line: "%s; :", pause: "200", want: true},
		"a long sleep":          {line: "%s; :", pause: "600"},
		"an endless sleep":      {line: "%s; :", pause: "infinity"},
		"a background job":      {line: "set -m; %s & read -r line", pause: "200"},
		"the pane's last act":   {line: "exec %s", pause: "200"},
		"the old client's tool": {line: "CLAUDE_PID=1073741824 %s; :", pause: "200"},
		"another pane":          {line: "%s; :", pause: "200", change: func(c *rule.Client) { c.Place.Pane = "%99" }},
		"a later server":        {line: "%s; :", pause: "200", change: func(c *rule.Client) { c.Place.Server.Start-- }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			server := testenv.NewTmux(s.Machine)
			pane := server.Start("a", ".", fmt.Sprintf(c.line, s.sleeper("pid", c.pause)))
			s.awaitPID("pid", "sleep")

			snapshot := machineOf(s.Machine).Snapshot()
			client := clientIn(snapshot, server, pane)
			if c.change != nil {
				c.change(&client)
			}
			got, err := snapshot.findRestartLoop(t.Context(), client)
			if err != nil || got.looping != c.want {
				t.Errorf("got %+v, with the error %v", got, err)
			}
		})
	}
}

func TestAnotherProgramWithANumberIsNoSleep(t *testing.T) {
	s := newStage(t)
	s.Write("5", "echo $$ >pid; read -r line")
	testenv.NewTmux(s.Machine).Start("a", ".", s.shellNamed("game")+" 5; :")
	game := s.awaitPID("pid", "game")
	if slices.Contains(shortSleeps(machineOf(s.Machine).Inventory()), game.PID) {
		t.Error("it is taken for one")
	}
}

func TestAParkedSessionIsNotTakenForOpenIfTheOthersCannotBeRead(t *testing.T) {
	if isOpenIn(tmux.Pane{}, claude.Session{ConfigDir: t.TempDir(), Background: true}) {
		t.Error("it is")
	}
}
