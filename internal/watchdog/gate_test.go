package watchdog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"swarph/cellyaml"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/remedy"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// gatedHost has one idle cell, and lists the costly or drastic steps that a command takes.
// It ends the command at the first that would change the cell.
type gatedHost struct {
	record rule.Record
	seen   rule.Evidence
	// pane is what the gate sees, and lastLook what the guard sees.
	pane, lastLook rule.Pane
	refusal        rule.Refusal
	steps          []string
	// duringRehearsal, if it is set, changes the cell while the login shell runs.
	duringRehearsal func(*gatedHost)
}

// gatedCell is a look at the host's cell.
type gatedCell struct {
	observation
	*gatedHost
}

var errWentAhead = errors.New("went ahead")

func newGatedHost() *gatedHost {
	prompt := rule.Pane{Read: true, HasPrompt: true}
	h := &gatedHost{pane: prompt, lastLook: prompt}
	h.record.Client.Process.PID = 2
	h.seen = rule.Evidence{Role: "a", Presence: rule.Live, Work: rule.Work{Read: true}}
	h.seen.Session = rule.Session{Status: rule.StatusIdle, StatusSince: h.Now()}
	return h
}

func (*gatedHost) Now() time.Time                 { return time.Unix(1e9, 0) }
func (*gatedHost) Sleep(time.Duration)            {}
func (*gatedHost) ReadClock() (rule.Clock, error) { return rule.Clock{}, errors.New("no clock") }
func (*gatedHost) Append(store.Line) error        { return nil }

func (h *gatedHost) Load(cellyaml.Role) (rule.Record, error) { return h.record, nil }
func (*gatedHost) Save(cellyaml.Role, rule.Record) error     { return nil }

func (*gatedHost) Lock(context.Context, cellyaml.Role, time.Duration) (func(), error) {
	return func() {}, nil
}

func (h *gatedHost) snapshot() snapshot {
	return func(_ context.Context, _ cellyaml.Role, record rule.Record) observation {
		if !record.Client.Known() {
			h.seen.Presence, h.seen.Foreign, h.seen.Faults = rule.Unseen, false, nil
		}
		return gatedCell{gatedHost: h}
	}
}

func (h *gatedHost) goAhead(step string) error {
	h.steps = append(h.steps, step)
	return errWentAhead
}

func (gatedCell) identity() probe.Identity              { return probe.Identity{} }
func (gatedCell) Resumable() (string, error)            { return "", nil }
func (gatedCell) Alive(rule.ProcessID) bool             { return false }
func (c gatedCell) Evidence() rule.Evidence             { return c.seen }
func (c gatedCell) Look(context.Context) rule.Pane      { return c.lastLook }
func (c gatedCell) Paste(context.Context, string) error { return c.goAhead("paste") }

func (c gatedCell) Escape(context.Context) error {
	c.steps = append(c.steps, "escape")
	c.lastLook = c.pane
	return nil
}

func (c gatedCell) Read(_ context.Context, _ rule.Need, seen rule.Evidence) rule.Evidence {
	seen.Pane = c.pane
	return seen
}

func (c gatedCell) rehearse(context.Context, launchOrder) (launch.Plan, rule.Refusal) {
	c.steps = append(c.steps, "rehearse")
	if c.duringRehearsal != nil {
		c.duringRehearsal(c.gatedHost)
	}
	return launch.Plan{}, c.refusal
}

func (c gatedCell) ProcessesToStop(rule.Record) ([]rule.ProcessID, error) {
	if c.seen.Presence != rule.Live {
		return nil, nil
	}
	return []rule.ProcessID{{PID: 2}}, nil
}

func (c gatedCell) Signal(_ rule.ProcessID, signal syscall.Signal) error {
	if signal == syscall.SIGCONT {
		return nil
	}
	return c.goAhead("signal")
}

func (c gatedCell) Open(context.Context, launch.Plan) error { return c.goAhead("open") }

func TestEachCommandObeysTheGateAndTheGuard(t *testing.T) {
	type command func(*Watchdog) error
	type change func(*gatedHost)
	// row wants some steps, and an error that ends with some words, or no error for "".
	row := func(name string, run command, steps, ending string, changes ...change) {
		t.Helper()
		h := newGatedHost()
		for _, apply := range changes {
			apply(h)
		}
		w := New(func(string) string { return "" }, nil)
		w.simulated = h
		err := run(w)
		if got := strings.Join(slices.Compact(h.steps), " "); got != steps {
			t.Errorf("%s: the steps were %q, want %q", name, got, steps)
		}
		if (err == nil) != (ending == "") || !strings.HasSuffix(fmt.Sprint(err), ending) {
			t.Errorf("%s: the error is %v, want it to end with %q", name, err, ending)
		}
	}

	ctx := t.Context()
	tell := func(w *Watchdog) error { return w.Type(ctx, "a", "hello") }
	stop := func(force bool) command { return func(w *Watchdog) error { return w.Stop(ctx, "a", force) } }
	restart := func(force bool) command { return func(w *Watchdog) error { return w.Restart(ctx, "a", force) } }
	start := func(o StartOptions) command { return func(w *Watchdog) error { return w.Start(ctx, "a", o) } }
	retire := func(mayStop bool) command {
		return func(w *Watchdog) error {
			_, err := w.Retire(ctx, "a", mayStop)
			return err
		}
	}
	dry := func(run command) command {
		return func(w *Watchdog) error {
			w.DryRun = true
			return run(w)
		}
	}

	all := func(run command) command {
		return func(w *Watchdog) error {
			w.All = true
			return run(w)
		}
	}

	busy := func(h *gatedHost) { h.seen.Session.Status = rule.StatusBusy }
	lateDraft := func(h *gatedHost) { h.lastLook.Typed = "mine" }
	dead := func(h *gatedHost) { h.seen.Presence, h.lastLook = rule.Lost, rule.Pane{} }
	neverRan := func(h *gatedHost) { h.record = rule.Record{} }
	writer := func(h *gatedHost) { h.seen.BlockingGuest, h.seen.OtherWriter = "a guest", true }
	elsewhere := func(h *gatedHost) { h.seen.Foreign, h.seen.Faults = true, []string{"on another host"} }
	refused := func(forcible bool) change {
		return func(h *gatedHost) { h.refusal = rule.Refusal{Cause: "no key", Forcible: forcible} }
	}
	ahead := errWentAhead.Error()

	row("type", tell, "paste", ahead)
	row("type in a dry run", dry(tell), "", "")
	row("type in mid-turn", tell, "", "it is working", busy)
	row("type over a late draft", tell, "", "draft", lateDraft)
	row("type just after a person", tell, "", "ago", func(h *gatedHost) { h.lastLook.LastInput = h.Now() })
	row("type when the clock is in doubt", tell, "", "since it was judged",
		func(h *gatedHost) {
			h.seen.Observed = rule.Observed{Clock: rule.Clock{Wall: h.Now()}, Client: h.record.Client}
		})

	row("retire", retire(true), "signal", ahead)
	row("retire, but not stop", retire(false), "", ErrLive.Error())
	row("retire a dead cell", retire(false), "", "", dead)
	row("retire in mid-turn", retire(true), "", "it is working", busy)

	row("stop --all of a held cell", all(stop(false)), "", "release a", func(h *gatedHost) { h.record.Held = true })
	row("stop in a dry run", dry(stop(false)), "", "")
	row("stop in mid-turn", stop(false), "", "stop a --force", busy)
	row("stop over a late draft", stop(false), "", "draft", lateDraft)
	row("stop --force", stop(true), "signal", ahead, busy, lateDraft)
	row("stop a dead cell", stop(false), "", "", dead)

	row("restart in a dry run", dry(restart(false)), "rehearse", "")
	row("restart in mid-turn", restart(false), "", "restart a --force", busy)
	row("restart over a late draft", restart(false), "rehearse", "draft", lateDraft)
	row("restart --force", restart(true), "rehearse signal", ahead, busy, lateDraft)
	row("restart as another cell", restart(false), "rehearse", "restart a --force", refused(true))
	row("restart where force cannot help", restart(false), "rehearse", "no key", refused(false))
	row("restart where force has not helped", restart(true), "rehearse", "no key", refused(true))

	row("start", start(StartOptions{}), "rehearse open", ahead, dead)
	row("start, as another writer comes", start(StartOptions{}), "rehearse", "end one of them",
		dead, func(h *gatedHost) { h.duringRehearsal = writer })
	row("start --force of a running cell", start(StartOptions{Force: true}), "", "already running")
	row("start in a dry run", dry(start(StartOptions{})), "", "already running")
	row("start --force beside another writer", start(StartOptions{Force: true}), "", "end one of them", dead, writer)
	row("start --force --fresh beside it", start(StartOptions{Force: true, Fresh: true}), "rehearse open", ahead,
		dead, writer)
	row("start a cell that is elsewhere", start(StartOptions{}), "", "on another host", dead, elsewhere)
	row("start it by force", start(StartOptions{Force: true}), "rehearse open", ahead, dead, elsewhere)

	like := start(StartOptions{Like: "b"})
	row("start like another", like, "rehearse open", ahead, neverRan)
	row("start like another, beside a writer", start(StartOptions{Like: "b", Force: true}), "rehearse open", ahead,
		neverRan, writer)
	row("start like another, a second time", like, "", "already running", dead)
	row("start like another in a dry run", dry(like), "rehearse", "no key", refused(true))
}

func TestTheEvidenceForARetiredCellSaysThatItsClientWasStopped(t *testing.T) {
	w := New(func(string) string { return "" }, nil)
	w.simulated, w.DryRun = newGatedHost(), true
	evidence, err := w.Retire(t.Context(), "a", true)
	if err != nil || !strings.Contains(evidence, "was stopped") {
		t.Errorf("got %q, with the error %v", evidence, err)
	}
}

func TestAWakeAtTheLimitsMenuIsTypedOnlyIfItIsStillDue(t *testing.T) {
	for name, tc := range map[string]struct {
		lastLook rule.Pane
		steps    string
		err      error
	}{
		"the cell needs none once the menu is closed": {rule.Pane{Dialog: true, LimitMenu: true}, "escape", nil},
		"a person has closed the menu":                {rule.Pane{HasPrompt: true}, "", remedy.ErrLeftAlone},
	} {
		h := newGatedHost()
		h.lastLook = tc.lastLook
		w := New(func(string) string { return "" }, nil)
		w.simulated = h
		c := w.open("a", rule.ByWatchdog)
		v := c.inspect(t.Context(), h.snapshot()).Do(rule.Wake)
		v.AtMenu = true
		_, err := c.nudge(t.Context(), v)
		if steps := strings.Join(h.steps, " "); steps != tc.steps || !errors.Is(err, tc.err) {
			t.Errorf("%s: the steps were %q, with the error %v", name, steps, err)
		}
	}
}
