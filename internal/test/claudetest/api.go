// Package claudetest runs the real Claude Code client in tests, on a scratch
// machine, with a dummy key, against a scripted stand-in for the API.
package claudetest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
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
	outage   Step
	// subagents holds the script of each subagent, by its prompt.
	subagents map[string][]Step
}

// NewAPI serves on the loopback interface until the test ends.
func NewAPI(t testing.TB, script ...Step) *API {
	api := &API{script: script, subagents: map[string][]Step{}}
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

// Outage answers every request with one step, and keeps the script for later.
// A nil step ends the outage.
func (a *API) Outage(step Step) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.outage = step
}

// Subagent starts a subagent in the background, which has a script of its own.
func (a *API) Subagent(description string, script ...Step) Step {
	a.mu.Lock()
	defer a.mu.Unlock()
	prompt := fmt.Sprintf("Do task %d of the stand-in.", serial.Add(1))
	a.subagents[prompt] = script
	const input = `{"description":%s,"prompt":%q,"subagent_type":"general-purpose","run_in_background":true}`
	return Tool("Agent", fmt.Appendf(nil, input, quote(description), prompt))
}

// Requests returns the messages of each request so far, as JSON, but for subagents'.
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
		step = a.next(gjson.GetBytes(body, "messages"))
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	step(w, r)
}

func (a *API) next(messages gjson.Result) (step Step) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for prompt, script := range a.subagents {
		if strings.Contains(messages.Get("0").Raw, prompt) {
			step, a.subagents[prompt] = shift(script)
			return step
		}
	}
	a.requests = append(a.requests, messages.Raw)
	if a.outage != nil {
		return a.outage
	}
	step, a.script = shift(a.script)
	return step
}

func shift(script []Step) (Step, []Step) {
	if len(script) == 0 {
		return Say("done"), nil
	}
	return script[0], script[1:]
}

// Messages returns a request's messages as JSON, for a step that depends on them.
func Messages(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	return gjson.GetBytes(body, "messages").Raw
}
