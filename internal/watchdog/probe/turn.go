package probe

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"swarph/internal/claude"
	"swarph/internal/watchdog/rule"
)

// readTurns reads the end of the cell's transcript, and of each guest's.
func (o *Cell) readTurns() {
	o.seen.Turn, o.transcript = o.readOwnTurn()
	askQuestion(&o.seen.Turn, o.session, o.transcript)

	for _, s := range o.guests {
		turn, transcript := readTurn(s.ConfigDir, s.ID, s.born(o.clock))
		if askQuestion(&turn, s, transcript); transcript != "" {
			agents, _ := claude.ReadSubagents(transcript, s.born(o.clock))
			for _, agent := range agents {
				if turn.Open = cmp.Or(turn.Open, rule.ToolCall(agent.Open)); agent.Progress.After(turn.Moved) {
					turn.Moved = agent.Progress
				}
			}
		}
		o.seen.Guests = append(o.seen.Guests, rule.Guest{Name: describeGuest(s), Session: s.facts(), Turn: turn})
	}
}

func (o *Cell) readOwnTurn() (turn rule.Turn, transcript string) {
	switch c := o.client.Conversation; {
	case o.seen.OnlyGuests && o.session.live():
		return readTurn(o.session.ConfigDir, o.session.ID, o.born())
	case c.ID != "":
		return readTurn(c.ConfigDir, c.ID, o.born())
	}
	return turn, ""
}

func readTurn(configDir, sessionID string, born time.Time) (turn rule.Turn, transcript string) {
	transcript, err := claude.FindTranscript(configDir, sessionID)
	if transcript == "" {
		return rule.Turn{Fault: cmp.Or(err, fmt.Errorf("the transcript of session %s is missing", sessionID)).Error()}, ""
	}
	x, err := claude.ReadExchange(transcript)
	if err != nil {
		return rule.Turn{Fault: err.Error()}, transcript
	}
	turn = rule.Turn{
		Moved: x.Progress, Prompted: x.PromptAt, Responded: x.LastGood,
		Ours: strings.HasPrefix(x.Prompt, claude.OwnPrefix), Over: !x.MidTurn, Interrupted: x.Interrupted,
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

func askQuestion(turn *rule.Turn, s *session, transcript string) {
	if s.Status == claude.Waiting && turn.Open.ID != "" {
		turn.Question, _ = claude.FindCall(transcript, turn.Open.ID)
	}
}
