package claude

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// taskNotice starts the message that tells a session about its background work.
const taskNotice = "<task-notification>"

// Unfinished is what a session has set going that ends with its client.
type Unfinished struct {
	// Tasks describes each background command, monitor and subagent, oldest first,
	// in the model's own words.
	Tasks []string
	// WakeUp is when it has asked to be woken, if it has not been yet.
	WakeUp time.Time
}

// unfinishedReader builds an Unfinished from entries that come newest first, so it meets
// a task's end, then the result that started it, and then the call that describes it.
type unfinishedReader struct {
	Unfinished
	endedTasks   map[string]bool
	runningCalls map[string]bool
	lastPrompt   time.Time
	wakeUpKnown  bool
}

// ReadUnfinished reads a transcript back to a time, which is its client's start.
func ReadUnfinished(transcript string, since time.Time) (Unfinished, error) {
	r := unfinishedReader{endedTasks: map[string]bool{}, runningCalls: map[string]bool{}}
	_, err := readBackward(transcript, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		r.takeNotice(entry.Get("content").Str)
		part, at := partOf(entry), entry.Get("timestamp").Time()
		if part == bookkeeping || at.IsZero() {
			return true
		}
		if at.Before(since) {
			return false
		}
		switch part {
		case prompt:
			r.lastPrompt = cmp.Or(r.lastPrompt, at)
		case result:
			r.takeResult(entry)
		case response:
			r.takeCalls(entry)
		}
		return true
	})
	slices.Reverse(r.Tasks)
	return r.Unfinished, err
}

// takeNotice notes the tasks whose end a queued message reports.
func (r *unfinishedReader) takeNotice(text string) {
	if !strings.HasPrefix(text, taskNotice) || !strings.Contains(text, "<status>") {
		return
	}
	for _, rest := range strings.Split(text, "<task-id>")[1:] {
		id, _, _ := strings.Cut(rest, "<")
		r.endedTasks[strings.Clone(id)] = true
	}
}

func (r *unfinishedReader) takeResult(entry gjson.Result) {
	outcome := entry.Get("toolUseResult")

	// Only the newest request for a wake-up counts, and a time of 0 cancels.
	scheduled := outcome.Get("scheduledFor")
	if scheduled.Exists() && !r.wakeUpKnown {
		r.wakeUpKnown = true
		at := time.UnixMilli(scheduled.Int())
		if scheduled.Int() > 0 && at.After(r.lastPrompt) {
			r.WakeUp = at
		}
	}

	stopped := outcome.Get("task_id").Str // by TaskStop
	r.endedTasks[strings.Clone(stopped)] = true

	started := startedTask(outcome)
	if started != "" && !r.endedTasks[started] {
		call := entry.Get(`message.content.#(type=="tool_result").tool_use_id`).Str
		r.runningCalls[call] = true
	}
}

func (r *unfinishedReader) takeCalls(entry gjson.Result) {
	for _, call := range entry.Get(`message.content.#(type=="tool_use")#`).Array() {
		if r.runningCalls[call.Get("id").Str] {
			r.Tasks = append(r.Tasks, cmp.Or(call.Get("input.description").Str, call.Get("name").Str))
		}
	}
}

// startedTask returns the id of the task that a tool left running, or "".
func startedTask(outcome gjson.Result) string {
	if outcome.Get("status").Str == "async_launched" || outcome.Get("timeoutMs").Exists() {
		return cmp.Or(outcome.Get("agentId").Str, outcome.Get("taskId").Str)
	}
	return outcome.Get("backgroundTaskId").Str
}
