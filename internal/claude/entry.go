package claude

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// part is what an entry of the transcript does in a turn.
type part int

const (
	bookkeeping part = iota
	// aside is shown as a message, but neither begins a turn nor ends one.
	aside
	prompt
	response
	result
	failure
	interruption
	// closing is what the client itself writes at the end of a turn.
	closing
)

func textOf(entry gjson.Result) string {
	content := entry.Get("message.content")
	return cmp.Or(content.Str, content.Get(`#(type=="text").text`).Str)
}

// commandOutput starts what a slash command has printed.
const commandOutput = "<local-command-stdout>"

// commandText is a slash command or its output. The client files some as the user's
// messages and others as its own. A subagent's entries and queued messages have none.
func commandText(entry gjson.Result) string {
	if entry.Get("isSidechain").Bool() {
		return ""
	}
	switch entry.Get("type").Str {
	case "user":
		return entry.Get("message.content").Str
	case "system":
		return entry.Get("content").Str
	}
	return ""
}

func isCommand(text, name string) bool { return strings.HasPrefix(text, "<command-name>"+name+"<") }

// writtenBefore is false for an entry that has no time of its own.
func writtenBefore(entry gjson.Result, t time.Time) bool {
	stamp := entry.Get("timestamp").Time()
	return !stamp.IsZero() && stamp.Before(t)
}

func partOf(entry gjson.Result) part {
	switch entry.Get("type").Str {
	case "user":
		return userPart(entry)
	case "assistant":
		if entry.Get("isApiErrorMessage").Bool() {
			return failure
		}
		if entry.Get("message.model").Str == "<synthetic>" {
			return closing
		}
		return response
	case "system":
		if entry.Get("subtype").Str == "turn_duration" {
			return closing
		}
	}
	return bookkeeping
}

func userPart(entry gjson.Result) part {
	if entry.Get(`message.content.#(type=="tool_result")`).Exists() {
		return result
	}
	text := textOf(entry)
	switch {
	case entry.Get("turnOrigin").Exists():
		return prompt
	case entry.Get("isMeta").Bool():
		return bookkeeping
	case strings.HasPrefix(text, "[Request interrupted by user"):
		return interruption
	case entry.Get("isCompactSummary").Bool(), entry.Get("queueTranscriptOnly").Bool(), isLocalCommand(text):
		return aside
	}
	return prompt
}

// isLocalCommand reports a command typed after "/" or "!", or its output.
func isLocalCommand(text string) bool {
	return strings.HasPrefix(text, "<command-name>") ||
		strings.HasPrefix(text, "<local-command-") ||
		strings.HasPrefix(text, "<bash-")
}

// errorOf names a failure. The client calls it "invalid_request" whenever the context is
// full, also when that is only because the request for a summary failed.
func errorOf(entry gjson.Result) string {
	whyFull := entry.Get("apiErrorParams.context_full").Str
	switch {
	case whyFull == "compaction_failed":
		return compactionError(entry.Get("apiErrorParams.compaction_error").Str)
	case whyFull != "", entry.Get("apiError").Str == "prompt_too_long":
		return "prompt_too_long"
	}
	return cmp.Or(entry.Get("error").Str, "unknown")
}

// compactionError names the cause of a failed compaction, which the client gives only
// as the text that it showed to the user.
func compactionError(shown string) string {
	cause := strings.ToLower(shown)
	switch {
	case strings.Contains(cause, "/login"), strings.Contains(cause, "api error: 401"):
		return "authentication_failed"
	case strings.Contains(cause, "credit balance"):
		return "billing_error"
	}
	return "compaction_failed"
}
