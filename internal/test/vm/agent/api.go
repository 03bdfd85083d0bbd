//go:build e2e

package main

import (
	"net/http" //nolint:depguard // The agent is no part of swarph.
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"swarph/internal/test/claudetest"
	"swarph/internal/test/vm/wire"
)

// thinking is how long the working cell waits for each answer.
const thinking = 15 * time.Second

// serveAPI keeps the working cell in one endless turn, and ends any other turn at once.
func serveAPI(h *host) {
	api := &claudetest.API{}
	api.Outage(func(w http.ResponseWriter, r *http.Request) {
		event := describe(claudetest.Messages(r))
		h.tell(event)
		if event.Cell != wire.Working {
			claudetest.Say("done")(w, r)
			return
		}
		time.Sleep(thinking)
		claudetest.Bash("timeout 60 sleep 5")(w, r)
	})
	server := http.Server{Addr: wire.APIAddress, Handler: api, ReadHeaderTimeout: time.Minute}
	must(server.ListenAndServe())
}

func describe(messages string) wire.Event {
	event := wire.Event{Kind: wire.Request}
	for _, cell := range []string{wire.Idle, wire.Working, wire.Left} {
		if strings.Contains(messages, wire.FirstPrompt(cell)) {
			event.Cell = cell
		}
	}
	for _, content := range gjson.Get(messages, `#(role=="user")#.content`).Array() {
		for _, text := range texts(content) {
			// The client adds reminders in tags, and a filler to a conversation that it has resumed.
			isClients := strings.HasPrefix(text, "<") || text == "(no content)"
			if !isClients {
				event.Prompts++
				event.Text = text
			}
		}
	}
	return event
}

// texts returns the text of a message, which is a string or a list of blocks.
func texts(content gjson.Result) []string {
	if !content.IsArray() {
		return []string{content.Str}
	}
	var texts []string
	for _, text := range content.Get("#.text").Array() {
		texts = append(texts, text.Str)
	}
	return texts
}
