package bench

import (
	"fmt"
	"strings"
	"testing"

	"swarph/internal/claude"
	"swarph/internal/test/testenv"
)

// passOverLongLines is a pass over silent cells whose transcripts each end in a tool's result of this size.
func passOverLongLines(b *testing.B, cells, bytes int) process {
	m := newLiveMachine(b)
	m.start(cells, claude.Busy)
	m.adoption(b).output(b)
	line := fmt.Sprintf(`{"type":"user","message":{"role":"user","content":[`+
		`{"type":"tool_result","tool_use_id":"toolu_1","content":"%s"}]},"timestamp":"2020-01-01T00:01:00Z"}`,
		strings.Repeat("x", bytes))
	for _, session := range m.sessions() {
		transcript, err := claude.FindTranscript(session.ConfigDir, session.ID)
		testenv.Must(b, err)
		m.Write(transcript, m.Read(transcript)+line+"\n")
	}
	pass := swarph(b, m.Machine, "watchdog", "--check", "--all", "--dry-run", "--json")
	pass.code = exitPinged
	return pass
}

func BenchmarkLongTranscriptLines(b *testing.B) {
	const cells = 8
	bytes := scaled(50e6)
	pass := passOverLongLines(b, cells, bytes)
	if output := pass.output(b); states(output)["stalled"] != cells {
		b.Fatalf("the lines were not read:\n%.3000s", output)
	}
	budget(b, pass.peakMB(b), 150, fmt.Sprintf("8-lines-of-%dMB-MB", bytes/1e6))
}

// BenchmarkLongestTranscriptLine fails unless the line is read, or is refused by a limit that is named.
func BenchmarkLongestTranscriptLine(b *testing.B) {
	bytes := scaled(70e6)
	pass := passOverLongLines(b, 1, bytes)
	got := pass.machine.Swarph(".", pass.args[1:]...)
	wasRead := states(got.Stdout)["stalled"] == 1
	wasRefused := strings.Contains(got.Stdout, "limit of")
	if !wasRead && !wasRefused || strings.Contains(got.Stdout, "damaged") {
		b.Fatalf("%+v", got)
	}
	pass.code = got.Code
	budget(b, pass.peakMB(b), 150, fmt.Sprintf("line-of-%dMB-MB", bytes/1e6))
}
