package rule

import (
	"fmt"
	"slices"
	"time"
)

// State is what a cell is judged to be doing.
type State int

// The states.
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

// Action is something to do to a cell. The zero value is nothing.
type Action string

// The watchdog's actions. Wake and Ping both type a line; only a ping is the first
// rung of the ladder that goes on to Interrupt and Respawn.
const (
	Wake        Action = "wake"
	Ping        Action = "ping"
	Interrupt   Action = "interrupt"
	Respawn     Action = "respawn"
	OpenBreaker Action = "open-breaker"
)

// The steps of those, and the actions of commands.
const (
	CloseMenu   Action = "close-menu"
	LeaveInsert Action = "leave-insert"
	Tell        Action = "message"
	Start       Action = "start"
	Restart     Action = "restart"
	Stop        Action = "stop"
)

// Need is a costly piece of evidence that Decide has to have.
type Need int

// The needs. NeedMotion is a longer look at the pane.
const (
	NeedNothing Need = iota
	NeedWork
	NeedPane
	NeedMotion
	NeedPending
	NeedRenewal
	NeedRehearsal
)

// Verdict is a decision and the evidence behind it.
type Verdict struct {
	State  State
	Action Action
	// Line is what the action types, and About what it or the notice is for.
	Line, About string
	// AtMenu is set when the usage limit's menu has to be closed first.
	AtMenu bool
	Notice Notice
	// Evidence has a sentence for each thing that the verdict rests on, the deciding
	// one first. Context is what else is worth telling.
	Evidence, Context []string
	// Doing says in a few words what the session is at.
	Doing string
	// Life is the newest sign of life.
	Life Sign
	// ResetsAt is when a usage limit ends.
	ResetsAt time.Time
	// HookGone is set when the session takes turns that the hook does not record.
	HookGone bool
	// Obstacles would keep an armed pass from recovering the cell, the gravest first.
	// Unprotected is the first of them in words, or "".
	Obstacles   []Obstacle
	Unprotected string
	// Withheld is what has held this verdict's own action back, if anything has.
	Withheld Obstacle
	// Unsure is set when the cell's state, or whether to act, could not be told.
	Unsure bool
	// Need, unless it is NeedNothing, makes the verdict provisional: it has no
	// action until that is read and Decide is asked again.
	Need Need

	// The rest is for the record and the notices.
	role string
	// gist begins the notice in place of the first evidence, and next ends it in place of
	// the usual words for its kind.
	gist, next  string
	screen      Screen
	progress    time.Time
	sideNotices []Message
	// recovered ends the troubles that the operator has been told of.
	recovered, respawnOver bool
}

// Protected reports whether no lasting obstacle stands in the way of a recovery.
func (v Verdict) Protected() bool { return len(v.Obstacles) == 0 }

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

func (v Verdict) say(action Action, line string) Verdict {
	v.Line = line
	return v.Do(action)
}

func (v Verdict) about(subject string) Verdict {
	v.About = subject
	return v
}

func (v Verdict) need(need Need) Verdict {
	v.Need = need
	return v.Do("")
}

// Failed makes a verdict that of an action that has gone wrong.
func (v Verdict) Failed(err error) Verdict {
	v.next = fmt.Sprintf("%v. To see more: swarph status %s", err, v.role)
	return v.Notify(NoticeFailed).Because(err.Error())
}
