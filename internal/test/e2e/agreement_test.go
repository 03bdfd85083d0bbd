//go:build e2e

package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// The session files are undocumented; "claude agents --json" is not.
func TestSessionFilesAgreeWithTheClientsOwnListing(t *testing.T) {
	c := running(t)
	c.waitFor(claude.Idle)
	c.kill()
	c.api.Then(claudetest.Bash("touch ran"))
	c.pane, c.client = c.start("asks", "--permission-mode", "default")
	c.say("go")
	c.waitFor(claude.Waiting)
	time.Sleep(time.Second)

	var listed []struct {
		PID                                int
		SessionID, Cwd, Status, WaitingFor string
	}
	listing := c.With(c.api.Env()...).Output(".", claudetest.Program(c.Machine), "agents", "--json")
	testenv.Must(t, json.Unmarshal([]byte(listing), &listed))
	ours := c.liveSessions()
	if len(listed) != 1 || len(ours) != 1 {
		t.Fatalf("the client lists %+v; we read %+v", listed, ours)
	}
	theirs := listed[0]
	session := ours[theirs.PID]
	sameSession := theirs.SessionID == session.ID && theirs.Cwd == session.Cwd
	sameStatus := theirs.Status == string(session.Status) && theirs.WaitingFor == session.WaitingFor
	if !sameSession || !sameStatus {
		t.Errorf("the client lists %+v; we read %+v", theirs, session)
	}
}

func TestFlagAritiesAgreeWithTheClientsHelp(t *testing.T) {
	m := twoCells(t)
	flags := 0
	for line := range strings.Lines(m.Output(".", claudetest.Program(m), "--help")) {
		if !strings.HasPrefix(line, "  -") {
			continue
		}
		usage, _, _ := strings.Cut(strings.TrimSpace(line), "  ")
		want := claude.NoValue
		switch {
		case strings.HasSuffix(usage, "...>"):
			want = claude.ManyValues
		case strings.HasSuffix(usage, ">"):
			want = claude.OneValue
		case strings.HasSuffix(usage, "]"):
			want = claude.OptionalValue
		}
		for word := range strings.FieldsSeq(strings.ReplaceAll(usage, ",", "")) {
			flags++
			if word[0] == '-' && claude.FlagArity(word) != want {
				t.Errorf("%s: we have arity %d", usage, claude.FlagArity(word))
			}
		}
	}
	if flags < 50 {
		t.Errorf("only %d flags in the help", flags)
	}
}
