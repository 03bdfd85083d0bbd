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
}

// handover is how long a look may see neither the sleep nor the client that follows it.
const handover = 500 * time.Millisecond

func (l *restartLoop) Now() time.Time        { return time.Unix(0, 0).Add(l.elapsed) }
func (l *restartLoop) Sleep(d time.Duration) { l.elapsed += d }

func (l *restartLoop) observe(context.Context) rule.Evidence {
	if l.elapsed >= l.pause+handover {
		return rule.Evidence{Presence: rule.Live}
	}
	return rule.Evidence{Presence: rule.Lost, Looping: l.elapsed < l.pause}
}

func (*restartLoop) ProcessesToStop(rule.Record) ([]rule.ProcessID, error) { return nil, nil }

func (*restartLoop) Open(context.Context, rule.Client, launch.Plan) error {
	return errors.New("a second client was started")
}

func TestNoClientIsStartedBesideARestartLoopWhateverItsPause(t *testing.T) {
	var record rule.Record
	record.Client.Process.PID, record.Client.Process.Started = 2, time.Unix(0, 0)
	for pause := time.Duration(0); pause <= 5*time.Second; pause += 250 * time.Millisecond {
		loop := &restartLoop{pause: pause}
		r := Remedy{
			Controls: loop, Clock: loop, Observe: loop.observe, Unguarded: true,
			Record: func() rule.Record { return record }, Commit: func(rule.Event) error { return nil },
		}
		if err := r.Respawn(t.Context(), Order{}); err != nil {
			t.Errorf("with a pause of %v: %v", pause, err)
		}
	}
}
