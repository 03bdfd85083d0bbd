// Package wire is what the host and the guest of "make vm" say to each other,
// as lines of JSON on a serial port. The host sends scripts, each as a string.
package wire

// The guest's stand-in for the API, and the pipe that takes its notices.
const (
	APIAddress = "127.0.0.1:8080"
	NoticePipe = "/run/notices"
)

// BootMark is a file that the agent makes at each boot, before any client starts.
const BootMark = "/run/booted"

// The cells are named after what they do. Each has a directory of that name.
const (
	Idle    = "idle"
	Working = "working"
	Left    = "left"
)

// FirstPrompt opens a cell's conversation. The stand-in knows a cell by it, so a
// cell that has lost its conversation is not recognised.
func FirstPrompt(cell string) string { return "This is the " + cell + " cell." }

// Kind is a kind of event.
type Kind string

// The kinds of event.
const (
	Booted        Kind = "booted"
	ScriptEnded   Kind = "script ended"
	ClientStarted Kind = "client started"
	ClientEnded   Kind = "client ended"
	Request       Kind = "request"
	Notice        Kind = "notice"
)

// Event is something that the guest saw.
type Event struct {
	Kind Kind
	Cell string
	// Text is a script's output, a notice's kind and message, or a request's last prompt.
	Text string
	// PID is a client's.
	PID int
	// Prompts is the number of prompts in a request's conversation.
	Prompts int
	// Failed is set when a script did not exit 0.
	Failed bool
}
