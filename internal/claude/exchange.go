package claude

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/file"
)

const (
	// exchangeEntries is how many messages back a turn's prompt and the last good
	// response are looked for. A turn can last for hours.
	exchangeEntries = 200
	promptBytes     = 200
)

var errNoMessage = errors.New("holds no message")

// ToolCall is a call that has no result yet.
type ToolCall struct {
	ID, Name string
	At       time.Time
}

// Exchange is the end of a transcript.
type Exchange struct {
	// Progress is when the newest prompt, message or tool result was written.
	// The client's bookkeeping entries, and a queued prompt, do not count.
	Progress time.Time
	// Open is the oldest call of the newest message that has no result, if any.
	Open ToolCall
	// Prompt is the start of the prompt that began the last turn, unless the turn is long.
	Prompt   string
	PromptAt time.Time
	// MidTurn reports that the last turn has not ended, and Interrupted that it was
	// ended from the keyboard or, for a subagent, by its parent.
	MidTurn, Interrupted bool
	// Error is the API error that ended the last turn, as StopFailure names it.
	// ResetsAt is set if that was a usage limit.
	Error             string
	ErrorAt, ResetsAt time.Time
	// LastGood is when the model last responded, and ErrorsInARow counts the turns
	// that have failed since.
	LastGood     time.Time
	ErrorsInARow int
}

// exchangeReader builds an Exchange from entries that come newest first.
type exchangeReader struct {
	Exchange
	entries       int
	closed        bool
	endKnown      bool
	callsKnown    bool
	newestMessage string
	answered      map[string]bool
}

// ReadExchange reads a transcript from the end, back to its last turn's start.
func ReadExchange(path string) (Exchange, error) {
	r := exchangeReader{answered: map[string]bool{}}
	var damaged bool
	err := file.Tail(path, transcriptWindow, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		if part, at := partOf(entry), entry.Get("timestamp").Time(); part != bookkeeping && !at.IsZero() {
			r.take(entry, part, at)
		} else if r.Progress.IsZero() {
			damaged = damaged || part != bookkeeping || !entry.Get("type").Exists() || !gjson.ValidBytes(line)
		}
		return !r.callsKnown || r.entries < exchangeEntries && (r.PromptAt.IsZero() || r.LastGood.IsZero())
	})
	if err != nil || !r.Progress.IsZero() {
		return r.Exchange, err
	}
	if info, err := os.Stat(path); damaged || err != nil || info.Size() > transcriptWindow {
		return Exchange{}, fmt.Errorf("%s is damaged: no message can be read in its last %d MB", path, transcriptWindow>>20)
	}
	return Exchange{}, fmt.Errorf("%s %w", path, errNoMessage)
}

func (r *exchangeReader) take(entry gjson.Result, part part, at time.Time) {
	r.entries++
	if part != closing && at.After(r.Progress) {
		r.Progress = at
	}
	if !r.endKnown && part != aside {
		r.takeEnd(entry, part, at)
	}
	if !r.callsKnown {
		r.takeCalls(entry, part, at)
	}
	switch {
	case part == prompt && r.PromptAt.IsZero():
		text := textOf(entry)
		r.Prompt, r.PromptAt = strings.Clone(strings.ToValidUTF8(text[:min(len(text), promptBytes)], "")), at
	case part == response && r.LastGood.IsZero():
		r.LastGood = at
	case part == failure && r.LastGood.IsZero():
		r.ErrorsInARow++
	}
}

// takeEnd looks past a closing for how the turn ended.
func (r *exchangeReader) takeEnd(entry gjson.Result, part part, at time.Time) {
	if part == closing {
		r.closed = true
		return
	}
	r.endKnown = true
	switch part {
	case failure:
		r.Error, r.ErrorAt = cmp.Or(entry.Get("error").Str, "unknown"), at
		if reset := entry.Get("quotaLimits.resetsAt").Int(); reset > 0 {
			r.ResetsAt = time.Unix(reset, 0)
		}
	case interruption:
		r.Interrupted = true
	default:
		stop := entry.Get("message.stop_reason").Str
		r.MidTurn = !r.closed && (stop == "" || stop == "tool_use")
	}
}

func (r *exchangeReader) takeCalls(entry gjson.Result, part part, at time.Time) {
	switch part {
	case result:
		for _, id := range entry.Get(`message.content.#(type=="tool_result")#.tool_use_id`).Array() {
			r.answered[id.Str] = true
		}
	case response:
		// Each block of a message is an entry of its own, with the message's id.
		message := entry.Get("message.id").Str
		if r.callsKnown = r.newestMessage != "" && message != r.newestMessage; r.callsKnown {
			return
		}
		r.newestMessage, r.callsKnown = message, message == ""
		for _, call := range entry.Get(`message.content.#(type=="tool_use")#`).Array() {
			if id := call.Get("id").Str; !r.answered[id] {
				r.Open = ToolCall{id, call.Get("name").Str, at}
			}
		}
	case prompt, failure, interruption:
		r.callsKnown = true
	}
}
