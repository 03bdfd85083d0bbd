package rule

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"swarph/internal/message/span"
)

// Guest is a live session in the cell's directory that is not its own.
type Guest struct {
	Name    string
	Process ProcessID
	Session
	// Turn takes in its subagents' transcripts.
	Turn Turn
	// Replays is set when it was started with the words of one of swarph's prompts, unquoted.
	// tmux-resurrect does that when it restores a client that swarph had respawned.
	Replays bool
}

// GuestPatience keeps a person who is at work in a session from being told of their own dialogs.
const GuestPatience = 5 * time.Minute

// failed reports whether the guest's last turn ended in an error that needs a person.
func (g Guest) failed() bool {
	return g.Status.AtRest() && g.Turn.Failure.Error != "" && !g.Turn.Failure.passes()
}

// guestTrouble finishes a sentence about a guest that needs a person, or is "".
func (j *judge) guestTrouble(g Guest) string {
	silent := j.since(j.newestOf([]Sign{{At: g.Started}, {At: g.StatusSince}, {At: g.Turn.Moved}}).At)
	waitsForModel := g.Status == StatusBusy && g.Turn.Open.Name == "" && g.Turn.Fault == ""
	switch {
	case g.failed():
		return "needs a person, since its last turn failed: " + g.Turn.Failure.words()
	case g.Status == StatusWaiting && silent > min(j.Threshold, GuestPatience):
		waited := span.Format(j.since(g.StatusSince))
		return "has waited " + waited + " " + asks(g.Session, g.Turn.Open.Name, g.Turn.Question)
	case waitsForModel && silent > j.Threshold:
		return "is busy, with no tool call open, and has been silent for " + span.Format(silent)
	}
	return ""
}

// guestNotices tells of the other sessions in the cell's directory that need a person.
func (j *judge) guestNotices(state State) (notices []Message) {
	add := func(about, trouble string) {
		text := fmt.Sprintf("In %s's directory, %s. To see more: swarph status %[1]s", j.Role, trouble)
		notices = append(notices, Message{Notice: NoticeGuest, State: state.String(), Text: text, About: about})
	}
	for _, guest := range j.Guests {
		trouble := j.guestTrouble(guest)
		if trouble != "" {
			add(strconv.Itoa(guest.PID), guest.Name+" "+trouble+". swarph never touches a guest")
		}
	}

	// A headless session has as a rule ended by the time that a pass reads of its failure.
	failure := j.Journal.GuestFailure
	at := j.adjustForClockSteps(failure.At)
	needsPerson := failure.Error != "" && !failure.passes()
	if needsPerson && j.since(at) <= j.Threshold && !slices.ContainsFunc(j.Guests, Guest.failed) {
		add(failure.Error, fmt.Sprintf("a headless session's turn failed %s: %s, which needs a person",
			j.ago(at), failure.words()))
	}
	return notices
}
