package remedy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
)

const line = "please say whether you are still there"

var oldClient = rule.ProcessID{PID: 2}

// fakeCell is a client with a prompt, and a list of the steps that were taken on it.
type fakeCell struct {
	elapsed time.Duration
	record  rule.Record
	pane    rule.Pane
	steps   []string
	// after changes the cell when a step has been taken, or an event of some type is saved.
	after map[string]func()

	running []rule.ProcessID
	// frozen echoes nothing, and unkillable outlives every attempt to stop it.
	frozen, unkillable, clockStepped bool
	stopJobErr, listErr, commitErr   error
	// onSleep changes the cell as time passes.
	onSleep func()
	// seen is what a fresh look finds.
	seen      rule.Evidence
	obstacles []rule.Obstacle
}

func newFakeCell() *fakeCell {
	c := &fakeCell{
		pane:    rule.Pane{Read: true, HasPrompt: true},
		after:   map[string]func(){},
		running: []rule.ProcessID{oldClient},
		seen:    rule.Evidence{Presence: rule.Lost},
	}
	c.record.Client.Process.ProcessID = oldClient
	return c
}

func (c *fakeCell) happened(what string) {
	if change := c.after[what]; change != nil {
		change()
	}
}

func (c *fakeCell) step(name string) error {
	c.steps = append(c.steps, name)
	c.happened(name)
	return nil
}

func (c *fakeCell) Now() time.Time                 { return time.Unix(1e9, 0).Add(c.elapsed) }
func (c *fakeCell) Look(context.Context) rule.Pane { return c.pane }
func (c *fakeCell) Escape(context.Context) error   { return c.step("escape") }
func (c *fakeCell) Alive(id rule.ProcessID) bool   { return slices.Contains(c.running, id) }

func (c *fakeCell) Sleep(d time.Duration) {
	c.elapsed += d
	if c.onSleep != nil {
		c.onSleep()
	}
}

func (c *fakeCell) Paste(_ context.Context, text string) error {
	if !c.frozen {
		c.pane.Typed += rule.Squeeze(text)
	}
	return c.step("paste")
}

func (c *fakeCell) Enter(context.Context) error {
	c.pane.Queued, c.pane.Typed = c.pane.Typed, ""
	return c.step("enter")
}

func (c *fakeCell) ProcessesToStop(rule.Record) ([]rule.ProcessID, error) {
	return c.running, c.listErr
}

func (c *fakeCell) Signal(_ rule.ProcessID, signal syscall.Signal) error {
	if signal == syscall.SIGCONT {
		return nil
	}
	if !c.unkillable {
		c.running = nil
	}
	return c.step("signal")
}

func (c *fakeCell) StopJob(context.Context, rule.Client) error {
	if !c.unkillable {
		c.running = nil
	}
	return errors.Join(c.step("stop-job"), c.stopJobErr)
}

func (c *fakeCell) Open(context.Context, launch.Plan) error { return c.step("open") }

func (c *fakeCell) remedy() Remedy {
	return Remedy{
		Controls: c, Clock: c, Origin: rule.ByWatchdog, InputGrace: time.Minute,
		Record:       func() rule.Record { return c.record },
		ClockStepped: func() bool { return c.clockStepped },
		Commit: func(e rule.Event) error {
			c.record.Apply(e)
			c.happened(fmt.Sprintf("%T", e))
			return c.commitErr
		},
		Observe: func(context.Context) rule.Evidence {
			c.seen.Record = c.record
			return c.seen
		},
	}
}

func (c *fakeCell) ping(ctx context.Context) error {
	_, err := c.remedy().TypeLine(ctx, rule.Ping, line, "")
	return err
}

func (c *fakeCell) interrupt(ctx context.Context) error { return c.remedy().Interrupt(ctx, line, "") }

func (c *fakeCell) closeMenu(ctx context.Context) error { return c.remedy().CloseMenu(ctx) }

func (c *fakeCell) respawn(ctx context.Context) error {
	return c.remedy().Respawn(ctx, Order{
		Loss: rule.Loss{Client: oldClient},
		Gate: func(rule.Evidence) []rule.Obstacle { return c.obstacles },
	})
}

func (c *fakeCell) personTypes() { c.pane.LastInput = c.Now() }

// newClientComes is a client that is up, whoever started it.
func (c *fakeCell) newClientComes() {
	c.record.Client.Process.ProcessID = rule.ProcessID{PID: 3}
	c.running = []rule.ProcessID{{PID: 3}}
	c.seen.Presence, c.seen.Faults = rule.Live, nil
}

// at makes a change once, when some time has passed.
func (c *fakeCell) at(elapsed time.Duration, change func()) {
	c.onSleep = func() {
		if c.elapsed >= elapsed {
			c.onSleep = nil
			change()
		}
	}
}

// earlierPing is on record, and got as far as a stage.
func (c *fakeCell) earlierPing(text string, stage rule.Stage) {
	c.record.Apply(rule.Attempted{Kind: rule.Ping, Origin: rule.ByWatchdog, Text: text, Stage: stage})
}

// trial is a remedy on a cell that has been set up, the steps that it must take, and
// some words of its error, or "" if it must succeed.
type trial struct {
	setUp        func(*fakeCell)
	steps, error string
}

func play(t *testing.T, remedy func(*fakeCell, context.Context) error, trials map[string]trial) {
	t.Helper()
	for name, want := range trials {
		c := newFakeCell()
		want.setUp(c)
		err := remedy(c, t.Context())
		if steps := strings.Join(c.steps, " "); steps != want.steps {
			t.Errorf("%s: the steps were %q, want %q", name, steps, want.steps)
		}
		if (err == nil) != (want.error == "") || !strings.Contains(fmt.Sprint(err), want.error) {
			t.Errorf("%s: the error is %v, want %q", name, err, want.error)
		}
	}
}

func TestEachStepOfTypingIsGuarded(t *testing.T) {
	play(t, (*fakeCell).ping, map[string]trial{
		"nothing in the way": {func(*fakeCell) {}, "paste enter", ""},
		"an unreadable pane": {func(c *fakeCell) { c.pane.Fault = "tmux failed" }, "", "tmux failed"},
		"a suspend":          {func(c *fakeCell) { c.clockStepped = true }, "", "has slept"},
		"a frozen client":    {func(c *fakeCell) { c.frozen = true }, "paste", ""},
		"a draft that is sent a moment later": {func(c *fakeCell) {
			c.pane.Typed = "mine"
			c.after["rule.Attempted"] = func() { c.pane.Typed = "" }
		}, "", "draft"},
		"a person, while the attempt is saved": {func(c *fakeCell) {
			c.after["rule.Attempted"] = c.personTypes
		}, "", "a person"},
		"a person, while the echo is awaited": {func(c *fakeCell) {
			c.frozen = true
			c.after["paste"] = c.personTypes
		}, "paste", "a person"},
		"a person, while the Enter is saved": {func(c *fakeCell) {
			c.after["paste"] = func() { c.after["rule.Attempted"] = c.personTypes }
		}, "paste", "a person"},
		"a line that goes before its Enter": {func(c *fakeCell) {
			c.after["paste"] = func() { c.after["rule.Attempted"] = func() { c.pane.Typed = "" } }
		}, "paste", "its screen changed"},
	})
}

func TestOnlyTheSameUnsentLineGetsJustItsEnter(t *testing.T) {
	inPrompt := func(text string, stage rule.Stage) func(*fakeCell) {
		return func(c *fakeCell) {
			c.earlierPing(text, stage)
			c.pane.Typed = rule.Squeeze(text)
		}
	}
	play(t, (*fakeCell).ping, map[string]trial{
		"the same line":         {inPrompt(line, rule.Unechoed), "enter", ""},
		"another line":          {inPrompt("another", rule.Unechoed), "paste enter", ""},
		"one that had an Enter": {inPrompt(line, rule.Entered), "paste enter", ""},
		"one that never showed": {func(c *fakeCell) { c.earlierPing(line, rule.Unechoed) }, "paste enter", ""},
	})
}

func TestAnEscapeIsSentOnlyWithOurLineQueued(t *testing.T) {
	emptyQueue := func(c *fakeCell) func() { return func() { c.pane.Queued = "" } }
	play(t, (*fakeCell).interrupt, map[string]trial{
		"nothing in the way":   {func(*fakeCell) {}, "paste enter escape", ""},
		"a line that is taken": {func(c *fakeCell) { c.after["enter"] = emptyQueue(c) }, "paste enter", ""},
		"a person, after the Enter": {func(c *fakeCell) {
			c.after["enter"] = c.personTypes
		}, "paste enter", "a person"},
		"INSERT mode": {func(c *fakeCell) { c.pane.Inserting = true }, "paste enter escape escape", ""},
		"INSERT mode ends by itself": {func(c *fakeCell) {
			c.pane.Inserting = true
			c.after["enter"] = func() { c.after["rule.Attempted"] = func() { c.pane.Inserting = false } }
		}, "paste enter", "its screen changed"},
		"the line is taken in INSERT mode": {func(c *fakeCell) {
			c.pane.Inserting = true
			c.after["enter"] = func() { c.after["rule.Attempted"] = emptyQueue(c) }
		}, "paste enter", "its screen changed"},
	})

	escape := func(c *fakeCell, ctx context.Context) error { return c.remedy().Interrupt(ctx, "", "") }
	play(t, escape, map[string]trial{
		"a line of the fleet's": {func(c *fakeCell) {
			c.record.Apply(rule.Attempted{Kind: rule.Tell, Origin: rule.ByFleet, Text: line, Stage: rule.Entered})
			c.pane.Queued = rule.Squeeze(line)
		}, "", "its screen changed"},
	})
	play(t, (*fakeCell).closeMenu, map[string]trial{
		"the limit's menu": {func(c *fakeCell) { c.pane.LimitMenu = true }, "escape", ""},
		"another dialog":   {func(c *fakeCell) { c.pane.Dialog = true }, "", "menu is not open"},
	})
}

func TestNoClientIsStartedUntilTheOldOneIsGoneAndTheGateAgrees(t *testing.T) {
	parked := func(c *fakeCell) { c.record.Client.Place.Job = "job" }
	guest := []rule.Obstacle{{Kind: rule.ObstacleGuest, Cause: "a guest is live"}}
	play(t, (*fakeCell).respawn, map[string]trial{
		"nothing in the way":     {func(c *fakeCell) { c.after["open"] = c.newClientComes }, "signal open", ""},
		"a person":               {(*fakeCell).personTypes, "", "a person"},
		"an unkillable client":   {func(c *fakeCell) { c.unkillable = true }, "signal signal signal", "still alive"},
		"a guest after the stop": {func(c *fakeCell) { c.obstacles = guest }, "signal", "a guest is live"},
		"a client that another is starting": {func(c *fakeCell) {
			c.seen.Presence = rule.Starting
			c.at(10*time.Second, c.newClientComes)
		}, "signal", ""},
		"one that has no session file yet": {func(c *fakeCell) {
			c.seen.Faults = []string{"unlisted"}
			c.at(3*time.Second, c.newClientComes)
		}, "signal", ""},
		"processes that cannot be listed": {func(c *fakeCell) { c.listErr = errors.New("no table") }, "", "no table"},
		"a client that ends only at the last signal": {func(c *fakeCell) {
			c.unkillable = true
			c.at(2*termPatience+time.Second, func() { c.running = nil })
			c.after["open"] = c.newClientComes
		}, "signal signal signal open", ""},
		"a last list that cannot be trusted": {func(c *fakeCell) {
			c.unkillable = true
			c.at(2*termPatience+time.Second, func() { c.listErr = errors.New("no table") })
		}, "signal signal signal", "no table"},
		"a parked session that will not end": {func(c *fakeCell) {
			parked(c)
			c.unkillable = true
		}, "stop-job", "still running"},
		"a parked session that cannot be told to": {func(c *fakeCell) {
			parked(c)
			c.stopJobErr = errors.New("no service")
		}, "stop-job", "no service"},
		"the tools of a parked session that has ended": {func(c *fakeCell) {
			parked(c)
			c.running = []rule.ProcessID{{PID: 7}}
			c.after["open"] = c.newClientComes
		}, "signal open", ""},
	})
}

func TestOfTwoWritersOnlySwarphsOwnIsStopped(t *testing.T) {
	twoWriters := func(c *fakeCell) {
		c.newClientComes()
		c.seen.OtherWriter = true
		c.personTypes()
	}
	play(t, (*fakeCell).respawn, map[string]trial{
		"ours gives way": {func(c *fakeCell) {
			c.after["open"] = func() { twoWriters(c) }
		}, "signal open signal", "has not come up"},
		"neither is ours": {func(c *fakeCell) {
			c.after["open"] = func() {
				twoWriters(c)
				c.record.Apply(rule.Overtaken{})
			}
		}, "signal open", ""},
		"the other has yet to say what it is doing": {func(c *fakeCell) {
			c.after["open"] = func() {
				twoWriters(c)
				c.seen.Guests = []rule.Guest{{}}
				c.at(c.elapsed+time.Second, func() { c.seen.OtherWriter = false })
			}
		}, "signal open", ""},
		"ours has not come up": {func(c *fakeCell) {
			c.after["open"] = func() {
				c.running = []rule.ProcessID{{PID: 3}}
				c.seen = rule.Evidence{Presence: rule.Starting, OtherWriter: true}
			}
		}, "signal open", "has not come up"},
	})
}

func TestNothingIsTypedUntilTheMenuHasGivenWayToThePrompt(t *testing.T) {
	for _, closing := range []rule.Pane{{}, {HasPrompt: true, Dialog: true}} {
		c := newFakeCell()
		prompt := c.pane
		c.pane.LimitMenu = true
		c.after["escape"] = func() { c.pane = closing }
		c.at(time.Second, func() { c.pane = prompt })
		if err := errors.Join(c.closeMenu(t.Context()), c.ping(t.Context())); err != nil {
			t.Errorf("after %+v: %v", closing, err)
		}
	}
}

func TestANewClientIsWatchedForAsLongAsItsStartIsInDoubt(t *testing.T) {
	// row wants the watch to last about so long. The change comes once the client is opened.
	row := func(name string, want time.Duration, before, opened func(*fakeCell)) {
		t.Helper()
		c := newFakeCell()
		server := rule.ProcessID{PID: 9}
		c.record.Client.Place.Server = server
		c.after["rule.Launching"] = func() {
			c.running = []rule.ProcessID{server}
			before(c)
		}
		c.after["open"] = func() {
			c.elapsed = 0
			opened(c)
		}
		err := c.respawn(t.Context())
		if c.elapsed < want || c.elapsed > want+time.Second {
			t.Errorf("%s: it was watched for %v, want %v (%v)", name, c.elapsed, want, err)
		}
	}
	nothing, up := func(*fakeCell) {}, (*fakeCell).newClientComes
	const atMost = startPatience + settleTime

	row("on its old tmux server", settleTime, nothing, up)
	row("on a new one", restoreTime, func(c *fakeCell) { c.running = nil }, up)
	row("after a reboot", restoreTime, func(c *fakeCell) { c.record.Clock.Boot = "next" }, up)
	row("a cell's first", settleTime, func(c *fakeCell) { c.record.Client = rule.Client{} }, up)

	row("none comes", 2*settleTime, nothing, nothing)
	row("a person leaves it", 0, nothing, func(c *fakeCell) { c.seen.Presence = rule.ExitedCleanly })
	row("it is starting", atMost, nothing, func(c *fakeCell) { c.seen.Presence = rule.Starting })
	row("it cannot be read", atMost, nothing, func(c *fakeCell) { c.seen.Faults = []string{"x"} })
	row("it is loading", atMost, nothing, func(c *fakeCell) {
		c.newClientComes()
		c.record.Respawn.Conversation = "old"
	})
	row("it cannot be recorded", 0, nothing, func(c *fakeCell) { c.commitErr = errors.New("disk full") })
	row("it comes late", 2*time.Second+settleTime, nothing, func(c *fakeCell) { c.at(2*time.Second, c.newClientComes) })
}

func TestACellsFirstClientIsStartedAtOnce(t *testing.T) {
	c := newFakeCell()
	c.record, c.running = rule.Record{}, nil
	waited := time.Duration(-1)
	c.after["rule.Stopping"] = func() { t.Error("a stop was recorded, with nothing to stop") }
	c.after["open"] = func() {
		waited = c.elapsed
		c.newClientComes()
	}
	if err := c.respawn(t.Context()); err != nil || waited != 0 {
		t.Errorf("it waited %v, with the error %v", waited, err)
	}
}

func TestAnIdleCopyIsEndedOnlyByTheWatchdog(t *testing.T) {
	c := newFakeCell()
	c.newClientComes()
	c.seen.Guests = []rule.Guest{{Process: rule.ProcessID{PID: 4}, Session: rule.Session{Status: rule.StatusIdle}}}
	r := c.remedy()
	r.Origin = rule.ByOperator
	err := r.leaveOneWriter(t.Context(), c.seen)
	if stopped := c.record.Respawn.Stopping; err != nil || !slices.Equal(stopped, []rule.ProcessID{{PID: 3}}) {
		t.Errorf("it stopped %v, with the error %v", stopped, err)
	}
}
