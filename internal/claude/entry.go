package claude

import (
	"cmp"
	"strings"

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
	switch text := textOf(entry); {
	case entry.Get("turnOrigin").Exists():
		return prompt
	case entry.Get("isMeta").Bool():
		return bookkeeping
	case strings.HasPrefix(text, "[Request interrupted by user"):
		return interruption
	case entry.Get("isCompactSummary").Bool(), entry.Get("queueTranscriptOnly").Bool(),
		strings.HasPrefix(text, "<command-name>"), strings.HasPrefix(text, "<local-command-"), strings.HasPrefix(text, "<bash-"):
		return aside
	}
	return prompt
}
