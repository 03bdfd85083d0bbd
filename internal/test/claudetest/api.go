// Package claudetest runs the real Claude Code client in tests, on a scratch
// machine, with a dummy key, against a scripted stand-in for the API.
package claudetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

// Step is the API's answer to one request of the conversation.
type Step func(http.ResponseWriter, *http.Request)

// API answers the client from a script. Past its end, every turn ends at once.
type API struct {
	URL string

	mu       sync.Mutex
	script   []Step
	requests []string
}

// NewAPI serves on the loopback interface until the test ends.
func NewAPI(t testing.TB, script ...Step) *API {
	api := &API{script: script}
	server := httptest.NewServer(api)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	api.URL = server.URL
	return api
}

// Then adds steps to the script.
func (a *API) Then(steps ...Step) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.script = append(a.script, steps...)
}

// Requests returns the messages of each request so far, as JSON.
func (a *API) Requests() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return append([]string{}, a.requests...)
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if r.URL.Path != "/v1/messages" {
		http.NotFound(w, r)
		return
	}
	step := Say("done")
	// A request without tools is a side request, such as for a title.
	if gjson.GetBytes(body, "tools.#").Int() > 0 {
		a.mu.Lock()
		a.requests = append(a.requests, gjson.GetBytes(body, "messages").Raw)
		if len(a.script) > 0 {
			step, a.script = a.script[0], a.script[1:]
		}
		a.mu.Unlock()
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	step(w, r)
}

// Messages returns a request's messages as JSON, for a step that depends on them.
func Messages(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	return gjson.GetBytes(body, "messages").Raw
}

var serial atomic.Int64

func quote(s string) []byte { return gjson.AppendJSONString(nil, s) }

func stream(w http.ResponseWriter, block, delta, stopReason string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range [][2]string{
		{"message_start", fmt.Sprintf(`,"message":{"id":"msg_%d","type":"message","role":"assistant","model":"stand-in","content":[],"usage":{"input_tokens":1,"output_tokens":1}}`, serial.Add(1))},
		{"content_block_start", `,"index":0,"content_block":` + block},
		{"content_block_delta", `,"index":0,"delta":` + delta},
		{"content_block_stop", `,"index":0`},
		{"message_delta", `,"delta":{"stop_reason":"` + stopReason + `"},"usage":{"output_tokens":1}`},
		{"message_stop", ""},
	} {
		fmt.Fprintf(w, "event: %[1]s\ndata: {\"type\":%[1]q%[2]s}\n\n", event[0], event[1])
	}
}

// Say ends the turn with some text.
func Say(text string) Step {
	return func(w http.ResponseWriter, _ *http.Request) {
		stream(w, `{"type":"text","text":""}`, fmt.Sprintf(`{"type":"text_delta","text":%s}`, quote(text)), "end_turn")
	}
}

// Tool calls a tool.
func Tool(name string, input json.RawMessage) Step {
	return func(w http.ResponseWriter, _ *http.Request) {
		stream(w, fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`, serial.Add(1), name),
			fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(string(input))), "tool_use")
	}
}

// Bash runs a command in the foreground.
func Bash(command string) Step {
	return Tool("Bash", fmt.Appendf(nil, `{"command":%s}`, quote(command)))
}

// Background starts a command and does not wait for it.
func Background(command string) Step {
	return Tool("Bash", fmt.Appendf(nil, `{"command":%s,"run_in_background":true}`, quote(command)))
}

// RateLimit is a 429 with a wait so long that the client gives up at once.
func RateLimit(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Retry-After", "3600")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusTooManyRequests)
	fmt.Fprint(w, `{"type":"error","error":{"type":"rate_limit_error","message":"stand-in"}}`)
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// After runs a function when the request arrives, and then takes the step.
func After(first func(), step Step) Step {
	return func(w http.ResponseWriter, r *http.Request) {
		first()
		step(w, r)
	}
}
