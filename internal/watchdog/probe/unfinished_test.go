package probe

import (
	"testing"
	"time"

	"swarph/internal/watchdog/rule"
)

func TestADialogIsATurnCutShortOnlyIfItOpenedInOne(t *testing.T) {
	for name, c := range map[string]struct {
		turn rule.Turn
		want bool
	}{
		"in a turn":          {rule.Turn{}, true},
		"after an Escape":    {rule.Turn{Over: true, Interrupted: true}, false},
		"at a limit's menu":  {rule.Turn{Over: true, Failure: rule.APIFailure{Error: "rate_limit"}}, true},
		"after a turn's end": {rule.Turn{Over: true}, false},
	} {
		dir := t.TempDir()
		conversation := rule.Conversation{ID: "talk", ConfigDir: dir}
		left := remains{turn: c.turn, status: rule.StatusWaiting, conversation: conversation, transcript: dir + "/talk"}
		if got := readUnfinished(left).Turn; got != c.want {
			t.Errorf("%s: cut short = %v", name, got)
		}
	}
}

func TestATurnIsUnfinishedUnlessAPassHasSeenTheCellIdleSince(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	const born, prompted, now = 10, 100, 200
	for name, c := range map[string]struct {
		state             rule.State
		looked, passEnded int64
		want              bool
	}{
		"seen idle since":               {rule.Idle, 110, 111, false},
		"seen working since":            {rule.Working, 110, 111, true},
		"woken by that pass":            {rule.Idle, 99, 101, true},
		"looked at by a later command":  {rule.Idle, 110, 90, true},
		"before the clock was set back": {rule.Idle, 300, 301, true},
	} {
		record := rule.Record{
			Clock: rule.Clock{Wall: at(c.looked)},
			Watch: rule.Watch{State: c.state.String(), Checked: at(c.passEnded)},
		}
		left := remains{turn: rule.Turn{Moved: at(prompted)}, born: at(born), seenIdle: seenIdle(record, at(now))}
		if got := left.wasInTurn(); got != c.want {
			t.Errorf("%s: in a turn = %v", name, got)
		}
	}
}
