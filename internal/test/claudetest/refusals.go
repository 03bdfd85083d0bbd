package claudetest

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

func refuse(w http.ResponseWriter, status int, kind, text string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":%q,"message":%q}}`, kind, text)
}

// RetryAfter is a 429. A client sits out a wait of minutes only under KeepRetrying.
func RetryAfter(wait time.Duration) Step {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", fmt.Sprintf("%.0f", max(wait, time.Second).Seconds()))
		refuse(w, http.StatusTooManyRequests, "rate_limit_error", "stand-in")
	}
}

// RateLimit is a 429 with a wait so long that the client gives up at once.
func RateLimit(w http.ResponseWriter, r *http.Request) { RetryAfter(time.Hour)(w, r) }

// Overloaded is a 529. A client retries it for minutes, unless it has NoRetries.
func Overloaded(w http.ResponseWriter, _ *http.Request) {
	refuse(w, 529, "overloaded_error", "Overloaded")
}

// Unauthorized is a 401. A client with a Login tries twice, so make it an Outage.
func Unauthorized(w http.ResponseWriter, _ *http.Request) {
	refuse(w, http.StatusUnauthorized, "authentication_error", "stand-in")
}

// PromptTooLong says that the context is full. A client tries to compact, so make it an
// Outage.
func PromptTooLong(w http.ResponseWriter, _ *http.Request) {
	refuse(w, http.StatusBadRequest, "invalid_request_error", "prompt is too long: 1200000 tokens > 1000000 maximum")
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
		const prefix = "anthropic-ratelimit-unified-"
		w.Header().Set(prefix+"status", "rejected")
		w.Header().Set(prefix+"overage-status", "rejected")
		w.Header().Set(prefix+"representative-claim", string(window))
		w.Header().Set(prefix+"reset", strconv.FormatInt(reset.Unix(), 10))
		RetryAfter(time.Until(reset))(w, r)
	}
}
