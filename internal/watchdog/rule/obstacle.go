package rule

import "fmt"

// Obstacle is one reason why something may not be done to a cell. Programs go by its
// Kind; the rest is for people.
type Obstacle struct {
	Kind ObstacleKind `json:"kind"`
	// Cause says what stands in the way, and speaks of the cell as "it".
	Cause string `json:"cause"`
	// Fix is a command that removes the obstacle. Advice says what else can be done.
	Fix    string `json:"fix,omitempty"`
	Advice string `json:"advice,omitempty"`
	// Forcible is set when --force goes ahead all the same.
	Forcible bool `json:"forcible,omitempty"`
}

// ObstacleKind says what sort of thing stands in the way.
type ObstacleKind string

// These obstacles are the operator's own choice.
const (
	ObstacleHeld       ObstacleKind = "held"
	ObstacleReplaced   ObstacleKind = "replaced"
	ObstacleStopped    ObstacleKind = "stopped"
	ObstacleRespawnOff ObstacleKind = "respawn-off"
)

// These obstacles last until something is mended.
const (
	ObstacleUnreadable  ObstacleKind = "unreadable"
	ObstacleElsewhere   ObstacleKind = "elsewhere"
	ObstacleStarting    ObstacleKind = "starting"
	ObstacleNoSession   ObstacleKind = "no-session"
	ObstacleParked      ObstacleKind = "parked"
	ObstacleSuspended   ObstacleKind = "suspended"
	ObstacleNoPrompt    ObstacleKind = "no-prompt"
	ObstacleOtherWriter ObstacleKind = "other-writer"
	ObstacleGuest       ObstacleKind = "guest"
	ObstacleBreaker     ObstacleKind = "breaker"
	// ObstacleInUse is a person, a draft or a dialog in the cell's pane. It lasts if the person has gone.
	ObstacleInUse ObstacleKind = "in-use"
	// ObstacleNotItself means that a new client would not be the same cell.
	ObstacleNotItself ObstacleKind = "not-itself"
	// ObstacleUntrusted means that a new client would wait at the dialog that asks whether to trust a directory.
	ObstacleUntrusted ObstacleKind = "untrusted"
)

// These obstacles are about one request at one moment, and never make a cell unprotected.
const (
	ObstacleRunning ObstacleKind = "running"
	ObstacleMidTurn ObstacleKind = "mid-turn"
	ObstacleUnarmed ObstacleKind = "unarmed"
)

// Chosen reports whether the operator put the obstacle there. That is no fault.
func (o Obstacle) Chosen() bool {
	switch o.Kind {
	case ObstacleHeld, ObstacleReplaced, ObstacleStopped, ObstacleRespawnOff:
		return true
	}
	return false
}

// Error gives the cause, and then what can be done about it.
func (o Obstacle) Error() string {
	text := o.Cause
	if o.Advice != "" {
		text += "; " + o.Advice
	}
	if o.Fix != "" {
		text += "; " + o.Kind.purposeOfFix() + ": " + o.Fix
	}
	return text
}

// Is lets errors.Is match any two obstacles of one kind.
func (o Obstacle) Is(target error) bool {
	other, ok := target.(Obstacle)
	return ok && other.Kind == o.Kind
}

func (k ObstacleKind) purposeOfFix() string {
	switch k {
	case ObstacleHeld:
		return "to end that"
	case ObstacleStopped, ObstacleRespawnOff:
		return "to bring it back"
	case ObstacleNoSession:
		return "to give it one"
	case ObstacleParked:
		return "to open it"
	case ObstacleBreaker:
		return "to try at once"
	case ObstacleUnarmed:
		return "to do it now"
	}
	return "to mend that"
}

// Explain is the obstacle as an error that ends with the command that overrides it, if one does.
func (o Obstacle) Explain(role string, action Action) error {
	if !o.Forcible {
		return o
	}
	return fmt.Errorf("%w. To %s it anyway: swarph %[2]s %s --force", o, action, role)
}

// Obstacle is a refusal as the gate gives it.
func (r Refusal) Obstacle() Obstacle {
	return Obstacle{Kind: ObstacleNotItself, Cause: r.Cause, Advice: r.Advice, Forcible: r.Forcible}
}
