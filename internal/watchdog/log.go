package watchdog

import (
	"encoding/json"
	"path/filepath"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
)

// DefaultLog is where the log goes unless the operator names another file.
func DefaultLog(env hooks.Env) string { return filepath.Join(env.StateDir(), "watchdog.log") }

// logEvent is why a line of the log was written.
type logEvent string

const (
	logState   logEvent = "state"
	logRuling  logEvent = "ruling"
	logOutcome logEvent = "outcome"
	logHold    logEvent = "hold"
	logRelease logEvent = "release"
	logStop    logEvent = "stop"
)

type logLine struct {
	Version  int           `json:"v"`
	Time     time.Time     `json:"time"`
	Role     cellyaml.Role `json:"role"`
	Event    logEvent      `json:"event"`
	State    string        `json:"state,omitempty"`
	Action   Action        `json:"action,omitempty"`
	Evidence []string      `json:"evidence,omitempty"`
	Error    string        `json:"error,omitempty"`
	DryRun   bool          `json:"dry_run,omitempty"`
}

func (w *Watchdog) log(line logLine) error {
	if w.Log == "" {
		return nil
	}
	line.Version, line.Time, line.DryRun = 1, time.Now().UTC(), w.DryRun
	text, err := json.Marshal(line)
	if err != nil {
		return err
	}
	return file.AppendLog(w.Log, text)
}

func (w *Watchdog) logVerdict(role cellyaml.Role, event logEvent, v Verdict, failure error) error {
	line := logLine{Role: role, Event: event, State: v.State.String(), Action: v.Action, Evidence: v.Evidence}
	if failure != nil {
		line.Error = failure.Error()
	}
	return w.log(line)
}
