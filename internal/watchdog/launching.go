package watchdog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/parallel"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
)

// This file has every call that the watchdog makes into package launch.

// launchOrder says how a client is to be started.
type launchOrder struct {
	// conversation is the one to resume, or "" for a new one.
	conversation string
	// prompt starts a turn, unless it is "".
	prompt string
	// fresh is set when the operator asks for a new conversation.
	fresh bool
	force bool
}

// noteLaunch reads how the cell's live client was started, if no look has yet. A look
// that is read-only runs no login shell, unless it is doctor's.
func (c *realCell) noteLaunch(ctx context.Context) error {
	client := &c.seen.Observed.Client
	inPane := client.InPane()
	if !c.snapshot.Table().Has(proc.ID(inPane)) {
		return nil
	}
	isNoted := client.Launch.Client == inPane && c.record.Client.Process.Boot == c.Boot
	if !isNoted {
		noted, err := c.captureLaunch(inPane)
		if err != nil {
			return err
		}
		c.seen.ChangedVariables = launch.Changed(client.Launch, inPane.PID, c.Settings.Ignores)
		client.Launch = noted
	}
	if len(client.Launch.OnlyInClient) > 0 && c.mayReconsider() {
		client.Launch = launch.Reconsider(ctx, c.request(launchOrder{}))
	}
	if c.readOnly {
		return nil
	}
	if c.dog.Every > 0 {
		c.dog.launches.Hold(c.Identity.Cell.Role, client.Launch)
	}
	if !client.Launch.Compared {
		client.Launch = launch.Compare(ctx, c.requestWithPlace(launchOrder{}))
	}
	return nil
}

// mayReconsider reports whether this look may ask the login shell again for the variables
// that only the client had. That matters only under cron, whose passes ask once an hour,
// since each run of a profile may leave a daemon behind.
func (c *realCell) mayReconsider() bool {
	if c.readOnly {
		return c.dog.CheckCredentials
	}
	thisHour := c.seen.Observed.Clock.Wall.Truncate(time.Hour)
	return c.dog.Every == 0 && c.record.Watch.Checked.Before(thisHour)
}

func (c *realCell) captureLaunch(inPane rule.ProcessID) (rule.Launch, error) {
	cell, earlier := c.Identity.Cell, c.record.Client
	// A live client is read a second time only if its record came from an older format.
	isSameClient := earlier.Process.Boot == c.Boot && earlier.InPane() == inPane
	dir := cell.Dir
	if isSameClient {
		dir = cmp.Or(earlier.Launch.Dir, dir)
	}
	table := c.snapshot.Table()
	noted, err := unlessHung(c, func() (rule.Launch, error) { return launch.Capture(proc.ID(inPane), table, dir) })
	if err != nil {
		return rule.Launch{}, err
	}
	if isSameClient && !slices.Equal(noted.Flags, earlier.Launch.Flags) {
		noted.FirstFlags = earlier.Launch.Flags
	}
	return launch.Succeed(noted, earlier.Launch, table, launch.HomeOf(c.dog.Machine.Env, cell.Role)), nil
}

// launched is the cell's client as this look found it, or as recorded if the look found nothing.
func (c *realCell) launched() rule.Client {
	if c.seen.Observed.Clock.Wall.IsZero() {
		return c.record.Client
	}
	return c.seen.Observed.Client
}

func (c *realCell) request(order launchOrder) launch.Request {
	client, cell := c.launched(), c.Identity.Cell
	state := rule.Dead
	if c.seen.Presence == rule.Live {
		state = rule.Stalled
	}
	// A cell that has never run has no self to differ from.
	hasNeverRun := len(client.Launch.Program) == 0 && !client.Known()
	r := launch.Request{
		Launch:       client.Launch,
		Role:         cell.Role,
		Home:         launch.HomeOf(c.dog.Machine.Env, cell.Role),
		Dir:          cell.Dir,
		FallbackRole: cell.File == "",
		Ignores:      c.Settings.Ignores,
		ConfigDir:    client.Conversation.ConfigDir,
		SessionID:    order.conversation,
		MovedTo:      client.Conversation.Dir,
		Fresh:        order.fresh,
		Prompt:       order.prompt,
		Command:      c.Settings.Command,
		RespawnCmd:   c.dog.Commands.Respawn,
		Variables:    c.variables(state),
		Force:        order.force || hasNeverRun,
		Session:      cell.TmuxSession,
		Environ:      c.dog.Machine.Environ,
		Memory:       c.dog.launches,
		Trust:        c.trust,
		Looked:       c.seen.Observed.Clock.Awake,
		Deadline:     c.dog.Machine.Deadline,
	}
	// The flags say what was chosen until the client started, but only if they are that client's.
	if client.Launch.Client == client.Process.ProcessID {
		r.Started = client.Process.Started
	}
	if mode := c.record.Mode; !mode.Seen.Before(r.Started) {
		r.Mode = claude.SeenMode{Name: mode.Name, At: mode.Seen}
	}
	return r
}

// requestWithPlace adds where the client is to run, which costs a search for tmux.
func (c *realCell) requestWithPlace(order launchOrder) launch.Request {
	r, client := c.request(order), c.launched()
	r.Server = c.dog.Machine.Tmux(client)
	if client.Process.Boot == c.Boot {
		r.OldServer, r.OldPane = proc.ID(client.Place.Server), tmux.PaneID(client.Place.Pane)
	}
	return r
}

// asWatched is the request that the watchdog which checks the cell would make.
func (c *realCell) asWatched(r launch.Request) launch.Request {
	if c.Watched && c.record.Watch.RespawnCmd {
		r.RespawnCmd = cmp.Or(r.RespawnCmd, "the running watchdog's")
	}
	return r
}

// isWatchedByCron reports that the cell's watchdog ends after each pass, and so remembers nothing.
func (c *realCell) isWatchedByCron() bool { return c.Watched && c.record.Watch.Every == 0 }

// checkLaunch makes the checks that run no program, for the watchdog that checks the cell.
func (c *realCell) checkLaunch() rule.Rehearsal {
	r := c.asWatched(c.request(launchOrder{}))
	err := launch.Check(r)
	if err == nil && c.isWatchedByCron() && c.dog.Every == 0 {
		err = launch.CheckWithoutMemory(r)
	}
	return rule.Rehearsal{Refusal: refusalOf(err)}
}

// checkTrust says what a new client would stop to ask. A directory on a hung mount raises no question.
func (c *realCell) checkTrust() rule.Refusal {
	ask := func(order launchOrder) (question, timedOut error) {
		r := c.asWatched(c.request(order))
		task := "trust of " + string(r.Role)
		return parallel.Within(c.dog.Machine.Hung, task, inventory.DirPatience, func() error {
			return launch.CheckTrust(r)
		})
	}
	// Without a conversation, no transcript is read. That settles it for most cells.
	question, _ := ask(launchOrder{})
	if question == nil || c.seen.Turn.Fault != "" {
		return refusalOf(question)
	}
	// The conversation may have removed the directory. If it takes too long to read, the question stands.
	onResume, timedOut := ask(launchOrder{conversation: c.launched().Conversation.ID})
	if timedOut != nil {
		return refusalOf(question)
	}
	return refusalOf(onResume)
}

// forecast says, for doctor, whether the watchdog that checks the cell would bring it back
// as itself, after a crash and after a reboot. It starts no client.
func (c *realCell) forecast(ctx context.Context) rule.Rehearsal {
	r := c.asWatched(c.requestWithPlace(launchOrder{}))
	keepsRunning, isLive := !c.isWatchedByCron(), c.seen.HasOwnSession()
	rehearsal, err := unlessHung(c, func() (rule.Rehearsal, error) {
		if isLive && !r.Launch.Compared {
			r.Launch = launch.Compare(ctx, r) // As the next pass will.
		}
		afterCrash, afterReboot := launch.Forecast(ctx, r, keepsRunning)
		if afterCrash != nil {
			return rule.Rehearsal{Read: true, Refusal: refusalOf(afterCrash)}, nil
		}
		rehearsal := rule.Rehearsal{Read: true, AfterReboot: refusalOf(afterReboot)}
		if isLive {
			rehearsal.Unreadable = c.WorktreeFault(ctx)
		}
		return rehearsal, nil
	})
	if err != nil {
		return rule.Rehearsal{Read: true, Refusal: refusalOf(err)}
	}
	return rehearsal
}

// rehearse works out how this process would start the cell's client. It starts nothing.
func (c *realCell) rehearse(ctx context.Context, order launchOrder) (launch.Plan, rule.Refusal) {
	r := c.requestWithPlace(order)
	plan, err := unlessHung(c, func() (launch.Plan, error) { return launch.Prepare(ctx, r) })
	if len(plan.Renewed) > 0 && c.dog.Warn != nil {
		keys := strings.Join(plan.Renewed, ", ")
		c.dog.Warn(fmt.Errorf("warning: %s takes the login shell's new %s", c.Identity.Cell.Role, keys))
	}
	return plan, refusalOf(err)
}

// unlessHung gives up on a step that waits for a hung mount, as any path among a client's
// variables may lead to one.
func unlessHung[T any](c *realCell, step func() (T, error)) (T, error) {
	// A step runs up to eight programs in turn, each with a deadline of its own.
	patience := 8 * cmp.Or(c.dog.Machine.Deadline, command.DefaultDeadline)
	type outcome struct {
		value T
		err   error
	}
	task := "launch of " + string(c.Identity.Cell.Role)
	done, err := parallel.Within(c.dog.Machine.Hung, task, patience, func() outcome {
		value, err := step()
		return outcome{value, err}
	})
	if err != nil {
		return done.value, fmt.Errorf("the paths of its launch cannot be read, as on a hung mount: %w", err)
	}
	return done.value, done.err
}

func refusalOf(err error) rule.Refusal {
	if refusal, ok := errors.AsType[*launch.Refusal](err); ok {
		return rule.Refusal{Cause: refusal.Cause, Advice: refusal.Remedy, Forcible: true}
	}
	if err != nil {
		return rule.Refusal{Cause: err.Error()}
	}
	return rule.Refusal{}
}
