package fleet

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

func TestClassify(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	config := rundir.Config{Stale: 25 * time.Minute, Cycle: 15 * time.Minute}
	artifact := func(r Result) func(*Lane) {
		return func(l *Lane) { l.Artifacts = append(l.Artifacts, Artifact{Result: r}) }
	}
	blocker := func(s Status) func(*Lane) {
		return func(l *Lane) { l.Blockers = append(l.Blockers, Blocker{Status: s}) }
	}
	pinged := func(ago time.Duration) func(*Lane) { return func(l *Lane) { l.Ping.Time = now.Add(-ago) } }
	deadCell := &Local{Report: watchdog.Report{Verdict: rule.Verdict{State: rule.Dead}}}
	facts := map[string]func(*Lane){
		"moved":        artifact(Moved),
		"still":        artifact(Still),
		"absent":       artifact(Absent),
		"unread":       artifact(Unread),
		"cleared":      blocker(Cleared),
		"pending":      blocker(Pending),
		"unmerged":     blocker(ClosedUnmerged),
		"unknown":      blocker(Unknown),
		"pinged":       pinged(config.Cycle),
		"just-pinged":  pinged(config.Cycle - time.Second),
		"pinged-early": pinged(time.Hour),
		"reminded":     func(l *Lane) { l.Reminded = now.Add(-time.Hour) },
		"told":         func(l *Lane) { l.Told = now.Add(-config.Cycle) },
		"just-told":    func(l *Lane) { l.Told = now.Add(time.Second - config.Cycle) },
		"retired":      func(l *Lane) { l.Retired = "succeeded" },
		"bad-line":     func(l *Lane) { l.Beats.BadLine = 3 },
		"no-heartbeat": func(l *Lane) { l.Beats.Text = "" },
		"file-unread":  func(l *Lane) { l.Beats.Text, l.Unread = "", errors.New("denied") },
		"long-call":    func(l *Lane) { l.Beats.Last.Note = "Expect Silence" },
		"foreground":   func(l *Lane) { l.Beats.Last.Note = "in the foreground" },
		"dead-cell":    func(l *Lane) { l.Match.Local = deadCell },
	}
	met := map[Class]bool{}
	for _, row := range []struct {
		state      heartbeat.State
		age, facts string
		class      Class
		next       []Step
	}{
		{"working", "2h", "retired pinged", Retired, nil},
		{"working", "2h", "pinged still absent", Hung, []Step{ReplaceIt}},
		{"working", "2h", "pinged bad-line", Hung, []Step{ReplaceIt}},
		{"", "2h", "pinged no-heartbeat", Hung, []Step{ReplaceIt}},
		{"waiting", "2h", "pinged pending", Hung, []Step{ReplaceIt}},
		{"waiting", "2h", "pinged cleared", Hung, []Step{ReplaceIt}},
		{"working", "40m", "pinged-early", Hung, []Step{ReplaceIt}},
		{"waiting", "6h15m", "pinged long-call", Hung, []Step{ReplaceIt}},
		{"working", "1m", "bad-line", Malformed, []Step{MendItsLine}},
		{"working", "2h", "bad-line", Malformed, []Step{MendItsLine, PingIt}},
		{"working", "2h", "bad-line moved", Malformed, []Step{MendItsLine}},
		{"standby", "2h", "bad-line", Malformed, []Step{MendItsLine}},
		{"", "1m", "no-heartbeat", NoHeartbeat, []Step{LookAtItsSession}},
		{"", "2h", "no-heartbeat", NoHeartbeat, []Step{LookAtItsSession, PingIt}},
		{"", "2h", "pinged file-unread", NoHeartbeat, []Step{LookAtItsSession, MendWhatIsUnread}},
		{"standby", "99h", "pinged cleared", Standby, nil},
		{"waiting", "1m", "cleared cleared", Unblocked, []Step{TellItCleared}},
		{"blocked", "9h", "pinged cleared", Unblocked, []Step{TellItCleared}},
		{"waiting", "2h", "cleared just-told", Unblocked, nil},
		{"waiting", "2h", "cleared told", Unblocked, []Step{PingIt}},
		{"waiting", "2h", "cleared told long-call", Unblocked, nil},
		{"waiting", "1m", "cleared told", Unblocked, nil},
		{"blocked", "2h", "cleared told", Unblocked, nil},
		{"blocked", "9h", "pinged", Blocked, nil},
		{"blocked", "1m", "cleared unmerged", Blocked, nil},
		{"waiting", "25m", "cleared pending", Waiting, nil},
		{"waiting", "1m", "cleared unknown", Waiting, nil},
		{"working", "25m", "pinged-early cleared", Active, nil},
		{"", "1m", "", Active, nil},
		{"waiting", "6h", "pinged long-call", BlockedByDesign, nil},
		{"waiting", "2h", "foreground moved", BlockedByDesign, nil},
		{"working", "2h", "pinged unread moved", Moving, []Step{RemindIt}},
		{"working", "2h", "moved reminded", Moving, nil},
		{"waiting", "2h", "long-call dead-cell", WaitingStale, []Step{PingIt}},
		{"waiting", "6h14m", "pinged long-call", WaitingStale, []Step{AwaitItsAnswer}},
		{"working", "2h", "long-call", HungCandidate, []Step{PingIt}},
		{"delivered", "26m", "", HungCandidate, []Step{PingIt}},
		{"working", "2h", "just-pinged", HungCandidate, []Step{AwaitItsAnswer}},
		{"working", "39m", "pinged-early", HungCandidate, []Step{AwaitItsAnswer}},
		{"working", "2h", "pinged still unread", HungCandidate, []Step{MendWhatIsUnread}},
	} {
		age, _ := time.ParseDuration(row.age)
		lane := &Lane{
			Lane:  &rundir.Lane{},
			Beats: heartbeat.Summary{Text: "a line"},
			State: row.state,
			Since: now.Add(-age),
			Stale: age > config.Stale,
		}
		for fact := range strings.FieldsSeq(row.facts) {
			facts[fact](lane)
		}
		met[row.class] = true
		lane.Class = lane.classify(config, now)
		next := lane.nextSteps(config, now)
		if lane.Class != row.class || !slices.Equal(next, row.next) {
			t.Errorf("%v: got %s %v", row, lane.Class, next)
		}
	}
	if len(met) != len(Classes()) {
		t.Errorf("the table has only %v", met)
	}
}
