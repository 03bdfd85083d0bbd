package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// longAgo dates a staged conversation's turn.
var longAgo = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// session is what the session file says, under the client's own keys.
type session struct {
	PID         int    `json:"pid"`
	ProcStart   string `json:"procStart"`
	ID          string `json:"sessionId"`
	Cwd         string `json:"cwd"`
	Kind        string `json:"kind"`
	Entrypoint  string `json:"entrypoint"`
	Status      string `json:"status"`
	Started     int64  `json:"startedAt"`
	StatusSince int64  `json:"statusUpdatedAt"`

	// source is SessionStart's word for how it began.
	source string
}

func configDir() string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(os.Getenv("HOME"), ".claude"))
}

func (s session) file() string {
	return filepath.Join(configDir(), "sessions", fmt.Sprint(s.PID, ".json"))
}

func (s session) transcript() string {
	return filepath.Join(configDir(), "projects", "-cell", s.ID+".jsonl")
}

// openSession begins or resumes a conversation, and takes the turns that the arguments ask for.
func openSession(args arguments) (session, error) {
	cwd, cwdErr := os.Getwd()
	procStart, startErr := readProcStart()
	if err := errors.Join(cwdErr, startErr); err != nil {
		return session{}, err
	}
	started := time.Now()
	if args.staged != "" {
		started = started.Add(-time.Hour)
	}
	s := session{
		PID: os.Getpid(), ProcStart: procStart, Cwd: cwd, Kind: "interactive", Entrypoint: "cli",
		ID:     fmt.Sprintf("%08x-0000-4000-8000-%012x", rand.Uint32(), os.Getpid()),
		Status: cmp.Or(args.staged, "idle"), Started: started.UnixMilli(), StatusSince: started.UnixMilli(),
		source: "startup",
	}

	var entries []entry
	switch {
	case args.resume != "":
		s.ID, s.source = args.resume, "resume"
		if _, err := os.Stat(s.transcript()); err != nil {
			return s, fmt.Errorf("no conversation found with session ID: %s", s.ID)
		}
	case args.staged != "":
		entries = append(entries, entry{"user", longAgo, message{Content: "go"}})
	}
	if args.staged == "" {
		for _, prompt := range args.prompts {
			asked := entry{"user", started.UTC(), message{Content: prompt}}
			answered := entry{"assistant", time.Now().UTC(), message{Content: "Done.", StopReason: "end_turn"}}
			entries = append(entries, asked, answered)
		}
	}
	return s, s.appendToTranscript(entries)
}

// readProcStart returns this process's start, as the kernel counts it.
func readProcStart() (string, error) {
	const startField = 19 // Counted from the one after the program's name.
	stat, err := os.ReadFile("/proc/self/stat")
	if err != nil {
		return "", err
	}
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	return strings.Fields(string(afterName))[startField], nil
}

type entry struct {
	Type    string    `json:"type"`
	Time    time.Time `json:"timestamp"`
	Message message   `json:"message"`
}

type message struct {
	Content    string `json:"content"`
	StopReason string `json:"stop_reason,omitempty"`
}

// appendToTranscript makes no file for a conversation that has had no turn.
func (s session) appendToTranscript(entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	transcript, err := openToAppend(s.transcript())
	if err != nil {
		return err
	}
	for _, e := range entries {
		err = errors.Join(err, json.NewEncoder(transcript).Encode(e))
	}
	return errors.Join(err, transcript.Close())
}

// writeFile makes the session file appear whole.
func (s session) writeFile() error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.file()), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(s.file()+".new", text, 0o644); err != nil {
		return err
	}
	return os.Rename(s.file()+".new", s.file())
}

type hookInput struct {
	Event      string `json:"hook_event_name"`
	Source     string `json:"source,omitempty"`
	Reason     string `json:"reason,omitempty"`
	SessionID  string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Cwd        string `json:"cwd"`
}

// runHooks runs what the user's settings bind to an event, if a test has asked for that.
// Like the client, it carries on whatever becomes of them.
func (s session) runHooks(input hookInput) {
	if _, err := os.Stat(filepath.Join(configDir(), "stand-in-runs-hooks")); err != nil {
		return
	}
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	text, _ := os.ReadFile(filepath.Join(configDir(), "settings.json"))
	_ = json.Unmarshal(text, &settings)

	input.SessionID, input.Transcript, input.Cwd = s.ID, s.transcript(), s.Cwd
	payload, _ := json.Marshal(input)
	for _, group := range settings.Hooks[input.Event] {
		for _, hook := range group.Hooks {
			cmd := exec.Command("/bin/sh", "-c", hook.Command)
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // A hook has no terminal.
			cmd.Stdin = bytes.NewReader(append(payload, '\n'))
			cmd.Env = append(os.Environ(),
				fmt.Sprint("CLAUDE_PID=", s.PID), "CLAUDE_PROJECT_DIR="+s.Cwd, "CLAUDE_CODE_ENTRYPOINT="+s.Entrypoint)
			_ = cmd.Run()
		}
	}
}
