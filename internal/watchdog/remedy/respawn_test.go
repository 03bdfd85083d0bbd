package remedy

import (
	"context"
	"errors"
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

func (*restartLoop) Open(context.Context, rule.Client, launch.Plan) error {
	return errors.New("a second client was started")
}

func (l *restartLoop) respawn(ctx context.Context) error {
	l.record.Client.Process.PID = 2
	r := Remedy{
		Controls: l, Clock: l, Observe: l.observe, Unguarded: true,
		Record: func() rule.Record { return l.record },
		Commit: func(e rule.Event) error {
			l.record.Apply(e)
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
		if err := resumes.respawn(t.Context()); err != nil {
			t.Errorf("with a pause of %v: %v", pause, err)
		}
		blank := &restartLoop{pause: pause, conversation: "blank"}
		if err := blank.respawn(t.Context()); !errors.Is(err, ErrDisplaced) {
			t.Errorf("a blank client after a pause of %v: %v", pause, err)
		}
	}
}
