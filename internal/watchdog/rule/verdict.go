package rule

import "slices"

// State is what a cell is judged to be doing.
type State int

// The states, in the order in which they are tried.
const (
	Unknown State = iota
	Stopped
	Dead
	Blocked
	Throttled
	Idle
	Working
	InTool
	Stalled
)

// States lists every state.
func States() []State {
	return []State{Unknown, Stopped, Dead, Blocked, Throttled, Idle, Working, InTool, Stalled}
}

func (s State) String() string {
	return [...]string{"unknown", "stopped", "dead", "blocked", "throttled", "idle", "working", "in-tool", "stalled"}[s]
}

// Action is what the watchdog should do. The zero value is nothing.
type Action string

// The actions. Wake and Ping type the same line; only a ping can lead to a respawn.
const (
	Wake        Action = "wake"
	Ping        Action = "ping"
	Respawn     Action = "respawn"
	OpenBreaker Action = "open-breaker"
)

// NudgeText starts with no character that switches the prompt's mode, and names no
// command, should a shell ever come to hold it.
const NudgeText = "[swarph] Watchdog check: carry on, and take any waiting work."

// Notice is a kind of news for the operator, who is told of each once.
type Notice string

// The notices.
const (
	NoticeStopped     Notice = "stopped"
	NoticeBlocked     Notice = "blocked"
	NoticeLongTool    Notice = "long-tool"
	NoticeUnreachable Notice = "unreachable"
	NoticeDeferred    Notice = "deferred"
	NoticeWithheld    Notice = "would-respawn"
	NoticeBreaker     Notice = "breaker-open"
	NoticeRespawned   Notice = "respawned"
	NoticeFailed      Notice = "failed"
)

// Need is a costly piece of evidence that Decide has to have.
type Need int

// The needs.
const (
	NeedNothing Need = iota
	NeedWork
	NeedPane
	NeedPending
)

// Verdict is a decision and the evidence behind it.
type Verdict struct {
	State  State
	Action Action
	Notice Notice
	// Evidence has a sentence for each thing that the verdict rests on, the
	// deciding one first.
	Evidence []string
	// Doing says in a few words what the session is at.
	Doing string
	// Life is the newest sign of life.
	Life Sign
	// Unsure is set when the cell's state, or whether to act, could not be told.
	Unsure bool
	// Need, unless it is NeedNothing, makes the verdict provisional: it has no
	// action until that is read and Decide is asked again.
	Need Need
}

func verdict(state State, evidence ...string) Verdict {
	return Verdict{State: state, Evidence: slices.Clone(evidence)}
}

// Because adds a sentence to the evidence.
func (v Verdict) Because(why string) Verdict {
	v.Evidence = append(slices.Clip(v.Evidence), why)
	return v
}

// Do sets the action.
func (v Verdict) Do(action Action) Verdict {
	v.Action = action
	return v
}

// Notify sets the notice.
func (v Verdict) Notify(notice Notice) Verdict {
	v.Notice = notice
	return v
}

func (v Verdict) need(need Need) Verdict {
	v.Need = need
	return v
}
