package rule

import (
	"fmt"
	"slices"
	"strings"
)

// aboutCarryOn marks the wake that tells a conversation what it lost with its last client.
const aboutCarryOn = "carry on"

// Unfinished is the work that ends with a client. It holds no message of the user's,
// since it goes into the record and onto the new client's command line.
type Unfinished struct {
	Turn bool `json:"turn,omitempty"`
	// Tool is the call that the turn was waiting on, and Fate what became of it.
	Tool string   `json:"tool,omitempty"`
	Fate CallFate `json:"tool_fate,omitempty"`
	// Tasks are the client's own background work. Daemons are processes that its tools left running.
	Tasks   []string `json:"background_tasks,omitempty"`
	Daemons []string `json:"daemons,omitempty"`
	WakeUp  bool     `json:"wake_up,omitempty"`
	// Queued counts the messages that never reached the model. Transcript is where they are.
	Queued     int    `json:"queued,omitempty"`
	Transcript string `json:"transcript,omitempty"`
	// Dir is where /cd had taken the conversation. --resume does not go back there.
	Dir string `json:"dir,omitempty"`
}

// CallFate is how far a tool call got before its client ended.
type CallFate string

// The fates.
const (
	CallCutShort CallFate = ""
	// CallNeverRan was still waiting for permission.
	CallNeverRan CallFate = "never-ran"
	// CallMayNotHaveRun was waiting at a dialog when it was last seen.
	CallMayNotHaveRun CallFate = "may-not-have-run"
)

// Any reports whether there is work to carry on with.
func (u Unfinished) Any() bool {
	return u.Turn || u.WakeUp || u.Queued > 0 || len(u.Tasks) > 0 || len(u.Daemons) > 0
}

// Prompt tells a session that swarph has resumed what it has lost. One that lost nothing
// gets no prompt, and comes back idle.
func (u Unfinished) Prompt() string {
	if !u.Any() {
		return ""
	}
	text := "[swarph] The watchdog restarted this session." + u.aboutTurn()
	if len(u.Tasks) > 0 {
		// No semicolon parts them, since tmux-resurrect may type this text into a shell.
		text += " This background work was ended: " + strings.Join(u.Tasks, ", ") + "."
	}
	return text + aboutDaemons(u.Daemons) + u.aboutRest()
}

// GoBack is the command that takes a resumed session back to Dir, or "" if it needs none.
// It takes the place of the first prompt, which is then typed.
func (u Unfinished) GoBack() string {
	if u.Dir == "" {
		return ""
	}
	return "/cd " + u.Dir
}

// carryOn is the prompt for a session that came up without one. It is typed, so it is kept short.
func (u Unfinished) carryOn() string {
	text := "[swarph] This session was resumed after its client ended." + u.aboutTurn()
	if len(u.Tasks) > 0 {
		text += " Its background work may have ended."
	}
	const mostNamed = 5
	daemons := u.Daemons
	if more := len(daemons) - mostNamed; more > 0 {
		daemons = append(slices.Clone(daemons[:mostNamed]), fmt.Sprint(more, " more"))
	}
	return text + aboutDaemons(daemons) + u.aboutRest()
}

func aboutDaemons(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " These processes that it had started were ended too: " + strings.Join(names, ", ") + "."
}

func (u Unfinished) aboutTurn() string {
	switch {
	case !u.Turn:
		return ""
	case u.Tool == "":
		return " The turn that it was in was cut short."
	case u.Fate == CallNeverRan:
		return " Its " + u.Tool + " call was still waiting for permission, and did not run."
	case u.Fate == CallMayNotHaveRun:
		return " Its " + u.Tool + " call was waiting at a dialog when last seen, and may not have run."
	}
	return " Its " + u.Tool + " call was cut short, and may have run in part."
}

func (u Unfinished) aboutRest() (text string) {
	if u.WakeUp {
		text += " A scheduled wake-up may have been lost."
	}
	if u.Queued > 0 {
		const pointer = ` The user had queued %d message(s) that never reached you. Read them in %s, ` +
			`where they are the last entries with "operation":"enqueue" that do not come from swarph.`
		text += fmt.Sprintf(pointer, u.Queued, u.Transcript)
	}
	return text + " Check what was in flight, then carry on."
}

// withCarryOn wakes a conversation that ended with work unfinished, and that has come back
// without a prompt.
func (j *judge) withCarryOn(v Verdict) Verdict {
	if v.State != Idle || j.OtherWriter || !j.owesCarryOn() {
		return v
	}
	if difference := j.successorDifference(); difference != "" {
		// To carry on with another DATABASE_URL, or in another directory, is for a person to decide.
		v = verdict(Idle, "its conversation is back, but "+difference).Notify(NoticeBlocked).about(aboutCarryOn)
		v.next = "swarph has not told it to carry on. To look: swarph attach " + j.Role
		return v
	}
	const why = "its conversation is back after its client ended, with work unfinished"
	return verdict(Idle, why).say(Wake, j.Record.Respawn.Unfinished.carryOn()).about(aboutCarryOn)
}

// successorDifference says how the new client is not the old one, or returns "".
func (j *judge) successorDifference() string {
	respawn := j.Record.Respawn
	switch {
	case j.hasNotGoneBack():
		return "not in " + respawn.Unfinished.Dir + ", where it was working"
	case len(respawn.Changed) > 0:
		return "its new client differs in " + strings.Join(respawn.Changed, ", ")
	}
	return ""
}

func (j *judge) hasNotGoneBack() bool {
	was := j.Record.Respawn.Unfinished.Dir
	return was != "" && was != j.Record.Client.Conversation.Dir
}

// owesCarryOn holds until the prompt has been sent, or the session has had any other.
func (j *judge) owesCarryOn() bool {
	left := j.Record.Respawn.Unfinished
	launchedWithPrompt := j.Record.Respawn.Phase == PhaseLaunched && left.GoBack() == ""
	if j.RespawnOutcome() != CameBack || launchedWithPrompt {
		return false
	}
	if !left.Any() && !j.hasNotGoneBack() {
		return false
	}
	sent := last(j.Record.tried(Wake)).About == aboutCarryOn
	return !sent && !j.Turn.Prompted.After(j.Session.Started)
}
