package rule

import (
	"slices"
	"strconv"
	"time"

	"swarph/internal/message/span"
)

// Guest is a live session in the cell's directory that is not its own.
type Guest struct {
	Name string
	Session
	// Turn takes in its subagents' transcripts.
	Turn Turn
}

// guestPatience keeps a person at work in a cell's directory from being told of their own dialogs.
const guestPatience = 5 * time.Minute

func (g Guest) failed() bool {
	return g.Status.AtRest() && g.Turn.Failure.Error != "" && !g.Turn.Failure.passes()
}

func (j *judge) guestTrouble(g Guest) string {
	silent := j.since(j.newestOf([]Sign{{At: g.Started}, {At: g.StatusSince}, {At: g.Turn.Moved}}).At)
	switch {
	case g.failed():
		return "had its last turn end with " + g.Turn.Failure.Error + ", which needs a person"
	case g.Status == StatusWaiting && silent > min(j.Threshold, guestPatience):
		return "has waited " + span.Format(j.since(g.StatusSince)) + " " + asks(g.Session, g.Turn.Open.Name, g.Turn.Question)
	case g.Status == StatusBusy && g.Turn.Open.Name == "" && g.Turn.Fault == "" && silent > j.Threshold:
		return "is busy, with no tool call open, and has been silent for " + span.Format(silent)
	}
	return ""
}

// guestNotices tells of the other sessions in the cell's directory that need a person.
func (j *judge) guestNotices(state State) (notices []Message) {
	add := func(notice Notice, about, text string) {
		notices = append(notices, Message{Notice: notice, State: state.String(), Text: text, About: about})
	}
	for _, guest := range j.Guests {
		if trouble := j.guestTrouble(guest); trouble != "" {
			add(NoticeGuest, strconv.Itoa(guest.PID), "In "+j.Role+"'s directory, "+guest.Name+" "+trouble+". swarph never touches a guest. To see more: swarph status "+j.Role)
		}
	}
	if f := j.Journal.GuestFailure; f.Error != "" && !f.passes() && j.since(j.steady(f.At)) <= j.Threshold && !slices.ContainsFunc(j.Guests, Guest.failed) {
		add(NoticeGuest, f.Error, "In "+j.Role+"'s directory, a headless session's turn ended "+j.ago(j.steady(f.At))+" with "+f.Error+", which needs a person. To see more: swarph status "+j.Role)
	}
	return notices
}
