// Package heartbeat reads and writes the line "UTC | state | task | note". Writers,
// "validate" and the census all judge a line by the same rules, which are the Gate.
package heartbeat

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// State is what a lane says it is doing.
type State string

// The states.
const (
	Start     State = "start"
	Working   State = "working"
	Waiting   State = "waiting"
	Blocked   State = "blocked"
	Delivered State = "delivered"
	Standby   State = "standby"
)

// StateNames lists the states for a person.
const StateNames = "start, working, waiting, blocked, delivered or standby"

// stateOf returns the state that a word spells exactly, or "".
func stateOf(word []byte) State {
	for _, state := range [...]State{Working, Waiting, Blocked, Delivered, Start, Standby} {
		if State(word) == state {
			return state // The constant, so that word is never copied.
		}
	}
	return ""
}

// Waits reports whether a lane in this state is waiting for something.
func (s State) Waits() bool { return s == Waiting || s == Blocked }

// Beat is a heartbeat.
type Beat struct {
	Time       time.Time
	State      State
	Task, Note string
}

func (b Beat) String() string {
	line := Stamp(b.Time) + " | " + string(b.State) + " | " + b.Task
	if b.Note != "" {
		line += " | " + b.Note
	}
	return line
}

// Format returns the line for a beat, unless the gate would reject it or it would
// not read back the same. Spaces around the task and the note are dropped.
func Format(b Beat) (string, error) {
	b.Task = strings.TrimSpace(b.Task)
	b.Note = strings.TrimSpace(b.Note)
	switch {
	case stateOf([]byte(b.State)) == "":
		return "", fmt.Errorf("unknown state %q; use %s", b.State, StateNames)
	case strings.ContainsAny(b.Task+b.Note, "\r\n"):
		return "", errors.New("a heartbeat is one line, and this one holds a newline")
	case strings.Contains(b.Task, "|"):
		return "", errors.New("a pipe would end the task; move that part to the note")
	}
	line := b.String()
	read := Gate{Now: b.Time}.Read([]byte(line))
	if read.Fault != "" {
		return "", errors.New(read.Reason())
	}
	return line, nil
}
