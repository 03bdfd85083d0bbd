package probe

import (
	"fmt"
	"strings"
	"time"

	"swarph/internal/claude"
	"swarph/internal/watchdog/rule"
)

// readSessionTurn reads the end of a conversation whose client started at born.
func readSessionTurn(s claude.Session, born time.Time) (turn rule.Turn, transcript string) {
	transcript, err := s.Transcript()
	if err != nil {
		return rule.Turn{Fault: err.Error()}, ""
	}
	if transcript == "" {
		return rule.Turn{Fault: fmt.Sprintf("the transcript of session %s is missing", s.ID)}, ""
	}
	x, err := claude.ReadExchange(transcript)
	if err != nil {
		return rule.Turn{Fault: err.Error()}, transcript
	}
	turn = rule.Turn{
		Moved:       x.Progress,
		Prompted:    x.PromptAt,
		Responded:   x.LastGood,
		Ours:        strings.HasPrefix(x.Prompt, claude.OwnPrefix),
		Over:        !x.MidTurn,
		Interrupted: x.Interrupted,
	}
	if x.Error != "" {
		turn.Failure = rule.APIFailure{Error: x.Error, At: x.ErrorAt, InARow: x.ErrorsInARow, ResetsAt: x.ResetsAt}
	}
	// A call from before this client started died with the one that made it.
	if x.Open.At.After(born) {
		turn.Open = rule.ToolCall(x.Open)
	}
	return turn, transcript
}

// askQuestion adds what the session's open dialog asks, if the transcript says.
func askQuestion(turn *rule.Turn, s claude.Session, transcript string) {
	if s.Status == claude.Waiting && turn.Open.ID != "" {
		turn.Question, _ = claude.FindCall(transcript, turn.Open.ID)
	}
}
