package claude

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"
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
	// Error is the API error that ended the last turn, as StopFailure names it, or one of
	// the two that only the transcript tells apart: "prompt_too_long" and
	// "compaction_failed". ResetsAt is set if it was a usage limit.
	Error             string
	ErrorAt, ResetsAt time.Time
	// LastGood is when the model last responded, and ErrorsInARow counts the turns
	// that have failed since its last whole response.
	LastGood     time.Time
	ErrorsInARow int
}

// exchangeReader builds an Exchange from entries that come newest first.
type exchangeReader struct {
	Exchange
	entries int
	// closed is set once the client's own end of the turn has been passed.
	closed bool
	// compacted is set once a compaction's summary has been passed.
	compacted bool
	// Each of these is set once older entries can add nothing to that part.
	endKnown, callsKnown, errorsKnown bool

	// newestMessage and cutOffMessage are ids. Each block of a message is an entry of its own.
	newestMessage, cutOffMessage string
	// answered holds the ids of the calls that have a result.
	answered map[string]bool
}

func (r *exchangeReader) wantsMore() bool {
	turnKnown := !r.PromptAt.IsZero() && r.errorsKnown
	return !r.callsKnown || !turnKnown && r.entries < exchangeEntries
}

// ReadExchange reads a transcript from the end, back to its last turn's start.
func ReadExchange(path string) (Exchange, error) {
	r := exchangeReader{answered: map[string]bool{}}
	damaged := false
	whole, err := readBackward(path, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		part, at := partOf(entry), entry.Get("timestamp").Time()
		switch {
		case part != bookkeeping && !at.IsZero():
			r.take(entry, part, at)
		case r.Progress.IsZero() && !damaged:
			damaged = part != bookkeeping || !entry.Get("type").Exists() || !gjson.ValidBytes(line)
		}
		return r.wantsMore()
	})
	switch {
	case err != nil || !r.Progress.IsZero():
		return r.Exchange, err
	case !whole:
		return Exchange{}, fmt.Errorf("no message of %s begins within its last %d MB, which is the most that is read",
			path, transcriptWindow>>20)
	case damaged:
		return Exchange{}, fmt.Errorf("%s is damaged: no message can be read in it", path)
	}
	return Exchange{}, fmt.Errorf("%s %w", path, errNoMessage)
}

func (r *exchangeReader) take(entry gjson.Result, part part, at time.Time) {
	r.entries++
	if part != closing && at.After(r.Progress) {
		r.Progress = at
	}
	if entry.Get("isCompactSummary").Bool() {
		r.compacted = true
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
		start := text[:min(len(text), promptBytes)]
		r.Prompt, r.PromptAt = strings.ToValidUTF8(start, ""), at
	case part == response && !r.errorsKnown:
		r.takeResponse(entry, at)
	case part == failure && !r.errorsKnown:
		r.ErrorsInARow++
	}
}

// takeResponse ends the run of errors, unless the response was cut off at the output
// limit and so is part of one.
func (r *exchangeReader) takeResponse(entry gjson.Result, at time.Time) {
	r.LastGood = cmp.Or(r.LastGood, at)
	message := entry.Get("message.id").Str
	if entry.Get("message.stop_reason").Str == "max_tokens" {
		r.cutOffMessage = message
		return
	}
	r.errorsKnown = message == "" || message != r.cutOffMessage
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
		if r.compacted && errorOf(entry) == "prompt_too_long" {
			return // The compaction has made room.
		}
		r.Error, r.ErrorAt = errorOf(entry), at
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
		message := entry.Get("message.id").Str
		if r.newestMessage != "" && message != r.newestMessage {
			r.callsKnown = true
			return
		}
		r.newestMessage = message
		r.callsKnown = message == ""
		for _, call := range entry.Get(`message.content.#(type=="tool_use")#`).Array() {
			if id := call.Get("id").Str; !r.answered[id] {
				r.Open = ToolCall{id, call.Get("name").Str, at}
			}
		}
	case prompt, failure, interruption:
		r.callsKnown = true
	}
}
