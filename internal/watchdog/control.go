package watchdog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"swarph/cellyaml"
)

// lockPatience outlasts a respawn by another watchdog.
const lockPatience = 2 * time.Minute

// Hold has the watchdog leave a cell alone until Release.
func (w *Watchdog) Hold(ctx context.Context, role cellyaml.Role) error {
	return w.locked(ctx, role, func() error {
		memory, err := w.load(role)
		if err != nil {
			return err
		}
		memory.Held = true
		return errors.Join(w.save(role, memory), w.log(logLine{Role: role, Event: logHold}))
	})
}

// Release ends a hold and resets the breaker.
func (w *Watchdog) Release(ctx context.Context, role cellyaml.Role) error {
	return w.locked(ctx, role, func() error {
		memory, err := w.load(role)
		if err != nil && !errors.Is(err, errGarbled) {
			return err
		}
		memory.Held, memory.Bystanders, memory.Notified = false, nil, ""
		memory.BreakerOpen, memory.Respawns, memory.Fruitless = false, nil, 0
		return errors.Join(w.save(role, memory), w.log(logLine{Role: role, Event: logRelease}))
	})
}

func (w *Watchdog) locked(ctx context.Context, role cellyaml.Role, change func() error) error {
	unlock, err := w.lock(ctx, role, lockPatience)
	if err != nil {
		return fmt.Errorf("cell %s: %w", role, err)
	}
	defer unlock()
	return change()
}

// Type types a line into a cell's own session, under the conditions for a ping.
// Like a ping, it counts as sent to a client too frozen to echo it.
func (w *Watchdog) Type(ctx context.Context, role cellyaml.Role, text string) error {
	return w.locked(ctx, role, func() error {
		o, v := w.survey().glance(ctx, role)
		switch {
		case o.seen.Guest:
			return fmt.Errorf("cell %s has only guests, and a guest is never typed into", role)
		case o.seen.Memory.Held:
			return fmt.Errorf("cell %s is on hold", role)
		case o.seen.Presence != Live, v.State == Unknown, v.State == Blocked:
			return fmt.Errorf("cell %s is %s: %s", role, v.State, v.Evidence[0])
		}
		if err := w.logVerdict(role, logRuling, v.do(Ping).because("asked to type: "+text), nil); err != nil {
			return err
		}
		return o.typeLine(ctx, text, Ping)
	})
}

// ErrLive is Retire's refusal to go on while a cell's client is running.
var ErrLive = errors.New("its client is still running")

// Retire makes sure that a cell has stopped writing for good: it is put on hold,
// and its client, if mayStop allows, and its tools are stopped as for a respawn.
// It returns the evidence. In a dry run it only checks that it could.
func (w *Watchdog) Retire(ctx context.Context, role cellyaml.Role, mayStop bool) (evidence string, err error) {
	retire := func() error {
		o := w.survey().observe(ctx, role)
		switch {
		case len(o.seen.Faults) > 0:
			return errors.New(o.seen.Faults[0])
		case len(o.guests) > 0:
			return fmt.Errorf("%s is live, and a guest is never stopped", describeGuest(o.guests[0]))
		case o.seen.Person != "":
			return errors.New(o.seen.Person + " is live")
		case o.seen.Presence == Unseen:
			return errors.New("no session of its own has been seen, so it cannot be shown to have stopped")
		case o.seen.Presence == Starting:
			return errors.New(o.seen.Whereabouts)
		case o.seen.Presence == Live && !mayStop:
			return ErrLive
		}
		if evidence = o.seen.Whereabouts; o.seen.Presence == Live {
			evidence = fmt.Sprintf("its client (pid %d) was stopped", o.process.PID)
		}
		if w.DryRun {
			return nil
		}
		o.seen.Memory.Held = true
		if err := errors.Join(w.save(role, o.seen.Memory), w.log(logLine{Role: role, Event: logStop, Evidence: []string{o.seen.Whereabouts}})); err != nil {
			return err
		}
		return o.stop()
	}
	if w.DryRun {
		err = retire()
	} else {
		err = w.locked(ctx, role, retire)
	}
	return evidence, err
}
