package claudetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// serial makes the ids of messages, calls and tokens unique.
var serial atomic.Int64

func quote(s string) []byte { return gjson.AppendJSONString(nil, s) }

// message is a response that is being sent as server-sent events.
type message struct {
	w      http.ResponseWriter
	blocks int
}

// begin starts a message. The client takes inputTokens for the size of its context.
func begin(w http.ResponseWriter, inputTokens int) *message {
	w.Header().Set("Content-Type", "text/event-stream")
	m := &message{w: w}
	m.event("message_start", `,"message":{"id":"msg_%d","type":"message","role":"assistant","model":"stand-in",`+
		`"content":[],"usage":{"input_tokens":%d,"output_tokens":1}}`, serial.Add(1), inputTokens)
	return m
}

func (m *message) event(name, fieldsFormat string, args ...any) {
	fmt.Fprintf(m.w, "event: %[1]s\ndata: {\"type\":%[1]q%[2]s}\n\n", name, fmt.Sprintf(fieldsFormat, args...))
	_ = http.NewResponseController(m.w).Flush()
}

// block sends one block of the message. The function sends the block's deltas.
func (m *message) block(start string, deltas func()) {
	m.event("content_block_start", `,"index":%d,"content_block":%s`, m.blocks, start)
	deltas()
	m.event("content_block_stop", `,"index":%d`, m.blocks)
	m.blocks++
}

func (m *message) delta(kind, field, text string) {
	m.event("content_block_delta", `,"index":%d,"delta":{"type":%q,%q:%s}`, m.blocks, kind, field, quote(text))
}

func (m *message) text(text string)      { m.delta("text_delta", "text", text) }
func (m *message) thought(text string)   { m.delta("thinking_delta", "thinking", text) }
func (m *message) toolInput(part string) { m.delta("input_json_delta", "partial_json", part) }

func (m *message) end(stopReason string) {
	m.event("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":1}`, stopReason)
	m.event("message_stop", "")
}

const (
	textBlock     = `{"type":"text","text":""}`
	thinkingBlock = `{"type":"thinking","thinking":"","signature":""}`
)

func toolBlock(name string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`, serial.Add(1), name)
}

// trickle sends five lines a second, for a while or until the client hangs up.
func trickle(r *http.Request, length time.Duration, send func(line string)) {
	end := time.Now().Add(length)
	for n := 1; time.Now().Before(end) && r.Context().Err() == nil; n++ {
		send(fmt.Sprintf("Line %d of a long answer.", n))
		time.Sleep(200 * time.Millisecond)
	}
}

// Say ends the turn with some text.
func Say(text string) Step { return sayAndStop(text, "end_turn") }

// OutputLimit is an answer that is cut off. A client asks for the rest three times, so
// make it an Outage.
func OutputLimit(w http.ResponseWriter, r *http.Request) { sayAndStop("and so", "max_tokens")(w, r) }

func sayAndStop(text, stopReason string) Step {
	return func(w http.ResponseWriter, _ *http.Request) {
		m := begin(w, 1)
		m.block(textBlock, func() { m.text(text) })
		m.end(stopReason)
	}
}

// Stream ends the turn with an answer that takes a while.
func Stream(length time.Duration) Step {
	return func(w http.ResponseWriter, r *http.Request) {
		m := begin(w, 1)
		m.block(textBlock, func() {
			trickle(r, length, func(line string) { m.text(line + "\n") })
		})
		m.end("end_turn")
	}
}

// StreamAndHang sends part of an answer, and never the rest.
func StreamAndHang(length time.Duration) Step {
	return func(w http.ResponseWriter, r *http.Request) {
		m := begin(w, 1)
		m.block(textBlock, func() {
			trickle(r, length, func(line string) { m.text(line + "\n") })
			Hang(w, r)
		})
	}
}

// Think thinks for a while, and then ends the turn.
func Think(length time.Duration) Step {
	return func(w http.ResponseWriter, r *http.Request) {
		m := begin(w, 1)
		m.block(thinkingBlock, func() {
			trickle(r, length, m.thought)
			m.delta("signature_delta", "signature", "stand-in")
		})
		m.block(textBlock, func() { m.text("done") })
		m.end("end_turn")
	}
}

// SlowWrite is a Write call whose content takes a while to arrive.
func SlowWrite(path string, length time.Duration) Step {
	return func(w http.ResponseWriter, r *http.Request) {
		m := begin(w, 1)
		m.block(toolBlock("Write"), func() {
			m.toolInput(fmt.Sprintf(`{"file_path":%s,"content":"`, quote(path)))
			trickle(r, length, m.toolInput)
			m.toolInput(`"}`)
		})
		m.end("tool_use")
	}
}

// Tool calls a tool.
func Tool(name string, input json.RawMessage) Step { return callTool(name, input, 1) }

// FillContext is a call after which the client finds its context full. Its next request
// is for a summary.
func FillContext(w http.ResponseWriter, r *http.Request) {
	callTool("Bash", json.RawMessage(`{"command":"true"}`), 990_000)(w, r)
}

func callTool(name string, input json.RawMessage, inputTokens int) Step {
	return func(w http.ResponseWriter, _ *http.Request) {
		m := begin(w, inputTokens)
		m.block(toolBlock(name), func() { m.toolInput(string(input)) })
		m.end("tool_use")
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

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// After runs a function when the request arrives, and then takes the step.
func After(first func(), step Step) Step {
	return func(w http.ResponseWriter, r *http.Request) {
		first()
		step(w, r)
	}
}
