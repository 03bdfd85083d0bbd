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
		read := Gate{Now: now}.Read([]byte(b.line))
		trials = append(trials, Trial{
			Claim:  fmt.Sprintf("rejects (%s): %s", b.name, b.line),
			Passed: read.Fault == b.rule,
		})
	}
	for _, line := range []string{
		at + " | start | build",
		at + " | working | build | a | b",
		at + ` | waiting | build | C:\repos\new`,
		at + " | blocked | build | since " + at,
		at + " | delivered | build\r",
		byteOrderMark + at + " | standby | build",
	} {
		read := Gate{Now: now}.Read([]byte(line))
		trials = append(trials, Trial{Claim: "accepts: " + line, Passed: read.Attempt && read.Fault == ""})
	}
	for _, off := range bad {
		var through []string
		for _, b := range bad {
			read := Gate{Now: now, disabled: off.rule}.Read([]byte(b.line))
			if read.Fault == "" {
				through = append(through, b.name)
			}
		}
		trials = append(trials, Trial{
			Claim:  fmt.Sprintf("with %s off, lets through exactly its line: %s", off.name, through),
			Passed: slices.Equal(through, []string{off.name}),
		})
	}
	return trials
}
