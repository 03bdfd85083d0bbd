package probe

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/testenv"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
)

// town is cell a and the clients around it, in one tmux server.
type town struct {
	stage
	server *testenv.Tmux
	claude string
	record rule.Record
	// names has the clients by pid.
	names map[int]string
}

// resident is a client, whose conversation has its name.
type resident struct {
	proc.ID
	pane string
}

func newTown(t *testing.T) *town {
	w := &town{stage: newStage(t), names: map[int]string{}}
	w.server, w.claude = testenv.NewTmux(w.Machine), w.shellNamed("claude")
	w.Mkdir("a/below")
	w.Write("wait", `echo $$ >"$1"; read -r line`)
	// This is what a pane of swarph's runs, as far as its arguments show.
	w.Write("a/pane", `eval "$LINE"; :`)
	w.server.Start("other", ".", "read -r line")
	w.server.Start("a", ".", "read -r line")

	w.record.Client = clientIn(machineOf(w.Machine).Snapshot(), w.server, testenv.Pane{ID: "%99"})
	w.record.Client.Conversation = rule.Conversation{ConfigDir: w.configDir, ID: "old"}
	return w
}

// window runs a program in a new window, and returns its pane.
func (w *town) window(session, dir string, args ...string) string {
	open := []string{"new-window", "-d", "-P", "-F", "#{pane_id}", "-t", session + ":", "-c", w.Path(dir)}
	return w.server.Run(append(open, args...)...)
}

// list writes a client's session file. The fields, which end with a comma, come first and so win.
func (w *town) list(id proc.ID, name, dir, fields string) {
	w.names[id.PID] = name
	const usual = `"sessionId":%q,"cwd":%q,"kind":"interactive","entrypoint":"cli","startedAt":%d`
	w.writeSession(id, fields+fmt.Sprintf(usual, name, w.Path(dir), time.Now().UnixMilli()))
}

func (w *town) open(name, session, dir, fields string) resident {
	pane := w.window(session, dir, w.claude, w.Path("wait"), w.Path(name+".pid"))
	id := w.awaitPID(name+".pid", "claude").ID
	w.list(id, name, dir, fields)
	return resident{ID: id, pane: pane}
}

// outsideTmux starts a client that has no pane.
func (w *town) outsideTmux(name, fields string) proc.ID {
	id := idleShell(w.With("PWD="+w.Path("a")), w.claude)
	w.list(id, name, "a", fields)
	return id
}

// launch opens a pane of swarph's, whose client has yet to write its session file.
func (w *town) launch() proc.ID {
	w.record.Respawn.Phase = rule.PhaseLaunched
	line := command.Join(w.claude, w.Path("wait"), w.Path("ours.pid"))
	w.window("other", "a", "-e", "LINE="+line, "/bin/sh", "pane", string(launch.HomeOf(w.Getenv, "a")), "pipe")
	return w.awaitPID("ours.pid", "claude").ID
}

func (w *town) remember(id proc.ID) {
	w.record.Client.Process.ProcessID = rule.ProcessID(id)
	w.record.Client.Process.Started = claude.ReadSession(w.configDir, id.PID).Started
}

// unplaced opens a client whose pane cannot be told, as it names its server by a relative path.
func (w *town) unplaced(name string) proc.ID {
	w.window("a", "a", "env", "TMUX=relative,1,0", w.claude, w.Path("wait"), w.Path(name+".pid"))
	id := w.awaitPID(name+".pid", "claude").ID
	w.list(id, name, "a", "")
	return id
}

// locate names the cell's own session, or says what there is in its place.
func (w *town) locate() string {
	cell := hooks.Cell{Role: "a", Dir: w.Path("a"), TmuxSession: "a"}
	found, err := machineOf(w.Machine).Snapshot().locate(w.T.Context(), subject{cell: cell, record: w.record})
	switch {
	case err != nil:
		return "fault: " + err.Error()
	case found.presence == rule.Starting:
		return "starting"
	case found.onlyGuests:
		return "only guests"
	case found.presence != rule.Live:
		return fmt.Sprintf("gone from %s, with %d guests", found.client.Conversation.ID, len(found.guests))
	case found.viewer == nil:
		return w.names[found.session.PID] + ", in no pane"
	case found.blocker.otherWriter:
		return w.names[found.session.PID] + ", beside another writer"
	}
	return "own: " + w.names[found.session.PID] + "."
}

func TestWhichSessionIsTheCellsOwn(t *testing.T) {
	t.Parallel()
	const (
		background = `"kind":"bg","jobId":"job",`
		parked     = `"parkedJobId":"job",`
	)
	row := func(name, want string, setUp func(*town)) {
		t.Run(name, func(t *testing.T) {
			w := newTown(t)
			setUp(w)
			testenv.MustSay(t, w.locate(), want)
		})
	}

	row("in its tmux session", "own: new.", func(w *town) { w.open("new", "a", "a", "") })
	row("in another", "gone", func(w *town) { w.open("new", "other", "a", "") })
	row("where it was last seen", "own: new.", func(w *town) {
		w.open("new", "other", "a", "")
		w.record.Client.Place.Session = "other"
	})
	row("in its old pane", "own: new.", func(w *town) {
		w.record.Client.Place.Pane = w.open("new", "other", "a", "").pane
	})
	row("in that pane of a later server", "gone", func(w *town) {
		w.record.Client.Place.Pane = w.open("new", "other", "a", "").pane
		w.record.Client.Place.Server.Start--
	})
	row("headless", "gone", func(w *town) { w.open("new", "a", "a", `"entrypoint":"sdk-cli",`) })
	row("started in a subdirectory, where its pane does not matter", "own: new.", func(w *town) {
		w.Write("a/cell.yaml", "role: a")
		w.open("old", "a", "a/below", "")
		w.list(w.unplaced("rival"), "rival", "a/below", "")
		w.open("new", "a", "a", "")
	})
	row("on its conversation, outside tmux", "gone", func(w *town) { w.outsideTmux("old", "") })
	row("beside a copy outside tmux", "old, beside another writer", func(w *town) {
		w.open("old", "a", "a", "")
		w.outsideTmux("old", "")
	})
	row("never seen", "only guests", func(w *town) {
		w.open("new", "other", "a", "")
		w.record.Client.Process = rule.Process{}
	})

	row("alive, outside tmux", "not in tmux session", func(w *town) { w.remember(w.outsideTmux("old", "")) })
	row("alive, and unlisted", "cannot be read", func(w *town) {
		id := w.outsideTmux("old", "")
		w.remember(id)
		w.writeSession(id, "garbled")
	})
	row("killed after /clear", "gone from cleared", func(w *town) {
		ended := proc.ID{PID: 1 << 30, Start: 1}
		w.list(ended, "cleared", "a", "")
		w.remember(ended)
	})

	row("its pane cannot be told", "relative socket", func(w *town) { w.remember(w.unplaced("old")) })
	row("a rival's pane cannot be told", "relative socket", func(w *town) {
		w.open("new", "a", "a", "")
		w.unplaced("rival")
	})
	row("remembered, beside such a rival", "own: old.", func(w *town) {
		w.remember(w.open("old", "a", "a", "").ID)
		w.unplaced("rival")
	})
	row("such a rival ran beside it", "own: new.", func(w *town) {
		w.open("new", "a", "a", "")
		w.record.Bystanders = []rule.ProcessID{rule.ProcessID(w.unplaced("rival"))}
	})

	row("parked, with no viewer", "job, in no pane", func(w *town) {
		w.outsideTmux("job", background)
		w.record.Client.Place.Job = "job"
	})
	row("parked, with a new viewer", "own: job.", func(w *town) {
		w.outsideTmux("job", background)
		w.open("viewer", "other", "a", parked)
		w.record.Client.Place.Job = "job"
	})
	row("resumed, and then parked", "own: job.", func(w *town) {
		w.outsideTmux("job", background)
		w.open("old", "other", "a", parked)
	})
	row("resumed in the background", "own: old.", func(w *town) {
		w.outsideTmux("old", background)
		w.open("viewer", "other", "a", parked)
	})
	row("the viewer of a job that has ended", "with 0 guests", func(w *town) { w.open("viewer", "a", "a", parked) })
	row("a killed viewer of another's job", "gone", func(w *town) {
		w.outsideTmux("job", background)
		w.list(proc.ID{PID: 1 << 29, Start: 1}, "viewer", "a", parked)
	})

	row("being started", "starting", func(w *town) { w.launch() })
	row("being started, for all that tmux will say", "tmux is broken", func(w *town) {
		w.record.Respawn.Phase = rule.PhaseLaunched
		w.Script("broken/tmux", "echo tmux is broken >&2; exit 1")
		w.Machine = w.With("PATH=" + w.Path("broken"))
	})
	row("being started, beside a quicker one", "starting", func(w *town) {
		w.launch()
		w.open("old", "a", "a", "")
	})
	row("started, beside a quicker one", "own: ours.", func(w *town) {
		w.open("new", "a", "a", "")
		w.list(w.launch(), "ours", "a", "")
	})
	row("remembered, while another is being started", "own: old.", func(w *town) {
		w.launch()
		w.remember(w.open("old", "a", "a", "").ID)
	})
	row("new, while an old pane of swarph's is being stopped", "own: new.", func(w *town) {
		w.launch()
		w.record.Respawn.Phase = rule.PhaseStopping
		w.open("new", "a", "a", "")
	})
	row("new, after a launch that failed", "own: new.", func(w *town) {
		w.record.Respawn.Phase = rule.PhaseLaunched
		w.open("new", "a", "a", "")
	})
}

func TestOnlyWhatRunsUnderAPaneOfSwarphsIsItsLaunch(t *testing.T) {
	w := newTown(t)
	w.open("stranger", "a", "a", "")
	want := []rule.ProcessID{rule.ProcessID(w.launch())}
	got, err := Launched(w.Getenv, "a")
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v: %v", got, want, err)
	}
}

func TestKeysThatTmuxDoesNotTimeAreReadFromTheTerminal(t *testing.T) {
	w := newTown(t)
	client := w.open("old", "a", "a", "")
	server := machineOf(w.Machine).Tmux(w.record.Client)
	panes, err := server.List(t.Context())
	testenv.Must(t, err)
	pane := panes[slices.IndexFunc(panes, func(p tmux.Pane) bool { return p.PID == client.PID })]
	lastKey := pane.LastKey()

	// read shows a prompt with some text, after a long turn that was prompted at a given time.
	read := func(cursorX int, prompted time.Time) rule.Pane {
		const times = `"sessionId":"old","promptedAt":%d,"statusUpdatedAt":%d`
		w.writeSession(client.ID, fmt.Sprintf(times, prompted.UnixMilli(), lastKey.Add(time.Hour).UnixMilli()))
		pane.CursorX, pane.CursorY = cursorX, 1
		look := func(context.Context, tmux.Pane) (tmux.Pane, []string, error) {
			return pane, []string{"────", "❯\u00a0text", "────"}, nil
		}
		judged := claude.Session{ConfigDir: w.configDir, PID: client.PID}
		return readPaneWith(t.Context(), terminal{session: judged, viewer: client.ID}, look)
	}
	const atStart, atEnd = 2, 6
	before, after := lastKey.Add(-time.Minute), lastKey.Add(time.Second)
	got := []string{read(atStart, after).Typed, read(atStart, before).Typed, read(atEnd, after).Typed}
	if !slices.Equal(got, []string{"", "text", "text"}) {
		t.Errorf("a hint, a draft after a key, and a plain draft are read as %q", got)
	}

	pane.Controlled = true
	if key := read(atEnd, after).UnattributedKey; key.IsZero() {
		t.Error("a key from a control-mode client is missed")
	}
}
