package probe

import (
	"testing"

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
