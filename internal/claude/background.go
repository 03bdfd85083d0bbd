package claude

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/file"
)

// taskNotice starts the message that tells a session about its background work.
const taskNotice = "<task-notification>"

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
		x, readErr := ReadExchange(path)
		if readErr != nil {
			if !errors.Is(readErr, errNoMessage) {
				err = errors.Join(err, readErr)
			}
			continue
		}
		stem := strings.TrimSuffix(path, ".jsonl")
		agent := Subagent{ID: strings.TrimPrefix(filepath.Base(stem), "agent-"), Exchange: x, Ended: !x.MidTurn}
		meta, _ := file.Read(stem+".meta.json", 1) // It adds to what the transcript says, and may be missing.
		agent.Description = gjson.GetBytes(meta, "description").Str
		// One that has finished can be given a new prompt.
		if info, err := os.Stat(stem + ".meta.json"); err == nil && gjson.GetBytes(meta, "finished").Bool() && info.ModTime().After(x.PromptAt) {
			agent.Ended = true
		}
		agents = append(agents, agent)
	}
	return agents, err
}

func subagentTranscripts(transcript string, since time.Time) (paths []string, err error) {
	err = filepath.Walk(filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "subagents"), func(path string, info os.FileInfo, err error) error {
		if err == nil && strings.HasPrefix(info.Name(), "agent-") && strings.HasSuffix(path, ".jsonl") && info.ModTime().After(since) {
			paths = append(paths, path)
		}
		return err
	})
	if os.IsNotExist(err) {
		return paths, nil
	}
	return paths, err
}

// Unfinished is what a session has set going that ends with its client.
type Unfinished struct {
	// Tasks describes each background command, monitor and subagent, oldest first,
	// in the model's own words.
	Tasks []string
	// WakeUp is when it has asked to be woken, if it has not been yet.
	WakeUp time.Time
}

// ReadUnfinished reads a transcript back to a time, which is its client's start.
func ReadUnfinished(transcript string, since time.Time) (u Unfinished, err error) {
	ended, running := map[string]bool{}, map[string]bool{} // by task, and by the call that began one
	var lastPrompt time.Time
	var scheduled bool
	_, err = readBackward(transcript, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		part, at := partOf(entry), entry.Get("timestamp").Time()
		if notice := entry.Get("content").Str; strings.HasPrefix(notice, taskNotice) && strings.Contains(notice, "<status>") {
			for _, rest := range strings.Split(notice, "<task-id>")[1:] {
				id, _, _ := strings.Cut(rest, "<")
				ended[id] = true
			}
		}
		switch {
		case part == bookkeeping || at.IsZero():
		case at.Before(since):
			return false
		case part == prompt:
			lastPrompt = cmp.Or(lastPrompt, at)
		case part == result:
			outcome := entry.Get("toolUseResult")
			if wake := outcome.Get("scheduledFor"); wake.Exists() && !scheduled {
				if scheduled = true; wake.Int() > 0 && time.UnixMilli(wake.Int()).After(lastPrompt) {
					u.WakeUp = time.UnixMilli(wake.Int())
				}
			}
			ended[outcome.Get("task_id").Str] = true // TaskStop
			if id := startedTask(outcome); id != "" && !ended[id] {
				running[entry.Get(`message.content.#(type=="tool_result").tool_use_id`).Str] = true
			}
		case part == response:
			for _, call := range entry.Get(`message.content.#(type=="tool_use")#`).Array() {
				if running[call.Get("id").Str] {
					u.Tasks = append(u.Tasks, cmp.Or(call.Get("input.description").Str, call.Get("name").Str))
				}
			}
		}
		return true
	})
	slices.Reverse(u.Tasks)
	return u, err
}

// startedTask returns the id of the task that a tool left running, or "".
func startedTask(outcome gjson.Result) string {
	if outcome.Get("status").Str == "async_launched" || outcome.Get("timeoutMs").Exists() {
		return cmp.Or(outcome.Get("agentId").Str, outcome.Get("taskId").Str)
	}
	return outcome.Get("backgroundTaskId").Str
}
