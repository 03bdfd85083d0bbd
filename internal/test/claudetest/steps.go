package claudetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

var serial atomic.Int64

func quote(s string) []byte { return gjson.AppendJSONString(nil, s) }

// stream sends a message of one block. The function sends the block's deltas.
func stream(w http.ResponseWriter, block, stopReason string, deltas func(send func(delta string))) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(name, fields string) {
		fmt.Fprintf(w, "event: %[1]s\ndata: {\"type\":%[1]q%[2]s}\n\n", name, fields)
		_ = http.NewResponseController(w).Flush()
	}
	event("message_start", fmt.Sprintf(`,"message":{"id":"msg_%d","type":"message","role":"assistant","model":"stand-in","content":[],"usage":{"input_tokens":1,"output_tokens":1}}`, serial.Add(1)))
	event("content_block_start", `,"index":0,"content_block":`+block)
	deltas(func(delta string) { event("content_block_delta", `,"index":0,"delta":`+delta) })
	event("content_block_stop", `,"index":0`)
	event("message_delta", `,"delta":{"stop_reason":"`+stopReason+`"},"usage":{"output_tokens":1}`)
	event("message_stop", "")
}

const textBlock = `{"type":"text","text":""}`

func textDelta(text string) string {
	return fmt.Sprintf(`{"type":"text_delta","text":%s}`, quote(text))
}

// Say ends the turn with some text.
func Say(text string) Step {
	return func(w http.ResponseWriter, _ *http.Request) {
		stream(w, textBlock, "end_turn", func(send func(string)) { send(textDelta(text)) })
	}
}

// Stream ends the turn with an answer that takes a while, at five lines a second.
func Stream(length time.Duration) Step {
	return func(w http.ResponseWriter, r *http.Request) {
		stream(w, textBlock, "end_turn", func(send func(string)) {
			for n, end := 1, time.Now().Add(length); time.Now().Before(end) && r.Context().Err() == nil; n++ {
				send(textDelta(fmt.Sprintf("Line %d of a long answer.\n", n)))
				time.Sleep(200 * time.Millisecond)
			}
		})
	}
}

// Tool calls a tool.
func Tool(name string, input json.RawMessage) Step {
	return func(w http.ResponseWriter, _ *http.Request) {
		stream(w, fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`, serial.Add(1), name), "tool_use", func(send func(string)) {
			send(fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(string(input))))
		})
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

func refuse(w http.ResponseWriter, status int, kind string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":%q,"message":"stand-in"}}`, kind)
}

// RetryAfter is a 429. A client sits out a wait of minutes only under KeepRetrying.
func RetryAfter(wait time.Duration) Step {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", fmt.Sprintf("%.0f", max(wait, time.Second).Seconds()))
		refuse(w, http.StatusTooManyRequests, "rate_limit_error")
	}
}

// RateLimit is a 429 with a wait so long that the client gives up at once.
func RateLimit(w http.ResponseWriter, r *http.Request) { RetryAfter(time.Hour)(w, r) }

// Unauthorized is a 401. A client with a Login tries twice, so make it an Outage.
func Unauthorized(w http.ResponseWriter, _ *http.Request) {
	refuse(w, http.StatusUnauthorized, "authentication_error")
}

// Window is the period of a subscription's usage limit.
type Window string

// At either limit, a client continues by itself about 90 seconds after
// the reset. It opens a menu instead if the reset is days away, or if
// the settings have "autoContinueAtUsageLimit": false.
const (
	FiveHour Window = "five_hour"
	Weekly   Window = "seven_day"
)

// UsageLimit refuses a client that has a Login.
func UsageLimit(window Window, reset time.Time) Step {
	return func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"status": "rejected", "overage-status": "rejected", "representative-claim": string(window), "reset": strconv.FormatInt(reset.Unix(), 10),
		} {
			w.Header().Set("anthropic-ratelimit-unified-"+name, value)
		}
		RetryAfter(time.Until(reset))(w, r)
	}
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
