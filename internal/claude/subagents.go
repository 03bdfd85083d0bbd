package claude

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/file"
)

// Subagent is one of a conversation's subagents, with the end of its own transcript.
type Subagent struct {
	// ID is what the parent's TaskStop takes. The parent wrote the Description.
	ID, Description string
	Exchange
	// Ended reports that it has finished, has failed or was stopped.
	Ended bool
}

// ReadSubagents reads the subagents whose transcripts have been written to since a
// time. With an error, it still returns those that it could read.
func ReadSubagents(transcript string, since time.Time) (agents []Subagent, err error) {
	paths, err := subagentTranscripts(transcript, since)
	for _, path := range paths {
		agent, readErr := readSubagent(path)
		switch {
		case readErr == nil:
			agents = append(agents, agent)
		case !errors.Is(readErr, errNoMessage):
			err = errors.Join(err, readErr)
		}
	}
	return agents, err
}

func readSubagent(transcript string) (Subagent, error) {
	x, err := ReadExchange(transcript)
	if err != nil {
		return Subagent{}, err
	}
	stem := strings.TrimSuffix(transcript, ".jsonl")
	meta, _ := file.Read(stem+".meta.json", 1) // It adds to what the transcript says, and may be missing.
	info, err := os.Stat(stem + ".meta.json")
	// One that has finished can be given a new prompt.
	finished := err == nil && gjson.GetBytes(meta, "finished").Bool() && info.ModTime().After(x.PromptAt)
	return Subagent{
		ID:          strings.TrimPrefix(filepath.Base(stem), "agent-"),
		Description: gjson.GetBytes(meta, "description").Str,
		Exchange:    x,
		Ended:       finished || !x.MidTurn,
	}, nil
}

func subagentTranscripts(transcript string, since time.Time) (paths []string, err error) {
	dir := filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "subagents")
	err = filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err != nil {
			return err
		}
		isTranscript := strings.HasPrefix(info.Name(), "agent-") && strings.HasSuffix(path, ".jsonl")
		if isTranscript && info.ModTime().After(since) {
			paths = append(paths, path)
		}
		return nil
	})
	if os.IsNotExist(err) {
		return paths, nil
	}
	return paths, err
}
