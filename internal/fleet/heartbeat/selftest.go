package heartbeat

import (
	"fmt"
	"slices"
	"time"
)

// Trial is one check of the self-test.
type Trial struct {
	Claim  string
	Passed bool
}

// SelfTest runs the real gate on lines that it must reject and lines that it must
// accept. Then it switches each of those rules off in turn, which must let through
// that rule's line and no other: so each rejection is shown to be that rule's work.
func SelfTest(now time.Time) (trials []Trial) {
	at := Stamp(now)
	bad := []struct {
		rule       Rule
		name, line string
	}{
		{LeadingPipe, "leading-pipe", "| " + at + " | working | build"},
		{LiteralNewline, "literal-newline", at + ` | working | build | tests pass\n`},
		{Fused, "fused", at + " | working | build" + at + " | delivered | build"},
		{UnknownState, "unknown-state", at + " | busy | build"},
		{EmptyTask, "empty-task", at + " | working | | a note"},
		{Future, "future", Stamp(now.Add(time.Hour)) + " | working | build"},
	}
	for _, b := range bad {
		trials = append(trials, Trial{fmt.Sprintf("rejects (%s): %s", b.name, b.line), Gate{Now: now}.Read([]byte(b.line)).Fault == b.rule})
	}
	for _, line := range []string{
		at + " | start | build",
		at + " | working | build | a | b",
		at + ` | waiting | build | C:\repos\new`,
		at + " | blocked | build | since " + at,
		at + " | delivered | build\r",
		"\ufeff" + at + " | standby | build",
	} {
		read := Gate{Now: now}.Read([]byte(line))
		trials = append(trials, Trial{"accepts: " + line, read.Attempt && read.Fault == ""})
	}
	for _, off := range bad {
		var through []string
		for _, b := range bad {
			if (Gate{now, off.rule}).Read([]byte(b.line)).Fault == "" {
				through = append(through, b.name)
			}
		}
		trials = append(trials, Trial{fmt.Sprintf("with %s off, lets through exactly its line: %s", off.name, through), slices.Equal(through, []string{off.name})})
	}
	return trials
}
