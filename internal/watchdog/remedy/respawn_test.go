package remedy

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"testing"
	"time"

	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/rule"
)

// restartLoop is a pane that runs "claude; sleep PAUSE; claude", from the end of the first.
type restartLoop struct {
	Controls
	pause, elapsed time.Duration
	// conversation is the one that the loop's next client holds.
	conversation string
	record       rule.Record
}

// handover is how long a look may see neither the sleep nor the client that follows it.
const handover = 500 * time.Millisecond

func (l *restartLoop) Now() time.Time        { return time.Unix(0, 0).Add(l.elapsed) }
func (l *restartLoop) Sleep(d time.Duration) { l.elapsed += d }

func (l *restartLoop) observe(context.Context) rule.Evidence {
	if l.elapsed < l.pause+handover {
		return rule.Evidence{Presence: rule.Lost, Looping: l.elapsed < l.pause, Record: l.record}
	}
	l.record.Client.Process.PID = 3
	l.record.Client.Conversation.ID = l.conversation
	return rule.Evidence{Presence: rule.Live, Session: rule.Session{Status: rule.StatusIdle}, Record: l.record}
}

func (*restartLoop) ProcessesToStop(rule.Record) ([]rule.ProcessID, error) { return nil, nil }

func (*restartLoop) Alive(rule.ProcessID) bool { return true }

func (*restartLoop) Open(context.Context, launch.Plan) error {
	return errors.New("a second client was started")
}

type scene interface {
	Controls
	Clock
}

// respawn replaces pid 2, which held the conversation "old".
func respawn(ctx context.Context, s scene, observe func(context.Context) rule.Evidence, record *rule.Record) error {
	record.Client.Process.PID = 2
	r := Remedy{
		Controls: s, Clock: s, Observe: observe, Origin: rule.ByWatchdog, InputGrace: time.Hour, Unguarded: true,
		Record: func() rule.Record { return *record },
		Commit: func(e rule.Event) error {
			record.Apply(e)
			return nil
		},
	}
	return r.Respawn(ctx, Order{
		Loss: rule.Loss{Client: rule.ProcessID{PID: 2}, Conversation: "old"},
		Gate: func(rule.Evidence) []rule.Obstacle { return nil },
	})
}

func TestNoClientIsStartedBesideARestartLoopWhateverItsPause(t *testing.T) {
	for pause := time.Duration(0); pause <= 5*time.Second; pause += 250 * time.Millisecond {
		resumes := &restartLoop{pause: pause, conversation: "old"}
		if err := respawn(t.Context(), resumes, resumes.observe, &resumes.record); err != nil {
			t.Errorf("with a pause of %v: %v", pause, err)
		}
		blank := &restartLoop{pause: pause, conversation: "blank"}
		if err := respawn(t.Context(), blank, blank.observe, &blank.record); !errors.Is(err, ErrDisplaced) {
			t.Errorf("a blank client after a pause of %v: %v", pause, err)
		}
	}
}

// race is a respawn after which swarph's client (pid 3) and a restored one (pid 4) hold one conversation.
type race struct {
	restartLoop
	restored rule.Status
	lastKey  time.Time
	opened   bool
	ended    []int
}

func (r *race) Open(context.Context, launch.Plan) error {
	r.opened = true
	return nil
}

func (r *race) Alive(id rule.ProcessID) bool { return id.PID != 2 && !slices.Contains(r.ended, id.PID) }

func (r *race) ProcessesToStop(record rule.Record) ([]rule.ProcessID, error) {
	client := []rule.ProcessID{record.Client.Process.ProcessID}
	return slices.DeleteFunc(client, func(id rule.ProcessID) bool { return !r.Alive(id) }), nil
}

func (r *race) Signal(id rule.ProcessID, signal syscall.Signal) error {
	if signal == syscall.SIGTERM {
		r.ended = append(r.ended, id.PID)
	}
	return nil
}

func (r *race) observe(context.Context) rule.Evidence {
	if !r.opened {
		return rule.Evidence{Presence: rule.Lost, Record: r.record}
	}
	seen := rule.Evidence{Presence: rule.Live, Session: rule.Session{ID: "old", Status: rule.StatusBusy}}
	seen.Pane.LastServerInput = r.lastKey
	r.record.Client.Conversation.ID = "old"
	r.record.Client.Process.PID = 3
	if slices.Contains(r.ended, 3) {
		r.record.Client.Process.PID = 4
	}
	if len(r.ended) == 0 {
		restored := rule.Session{ID: "old", Status: r.restored}
		seen.OtherWriter = true
		seen.Guests = []rule.Guest{{Process: rule.ProcessID{PID: 4}, Session: restored}}
	}
	seen.Record = r.record
	return seen
}

func TestOfTwoClientsThatResumeAtOnceTheOneThatLosesNothingIsEnded(t *testing.T) {
	for name, tc := range map[string]struct {
		race *race
		ends int
	}{
		"the restored one is idle":    {&race{restored: rule.StatusIdle}, 4},
		"the restored one is at work": {&race{restored: rule.StatusBusy}, 3},
		"a person is there":           {&race{restored: rule.StatusIdle, lastKey: time.Unix(0, 0)}, 3},
	} {
		err := respawn(t.Context(), tc.race, tc.race.observe, &tc.race.record)
		if err != nil || !slices.Equal(tc.race.ended, []int{tc.ends}) {
			t.Errorf("%s: ended %v, want pid %d: %v", name, tc.race.ended, tc.ends, err)
		}
	}
}
