package rule

import (
	"fmt"
	"time"
)

// APIFailure is the error that ended a session's last turn, if one did.
type APIFailure struct {
	// Error is a key of apiErrors, or a name that swarph does not know.
	Error string
	At    time.Time
	// InARow counts the turns that have failed, with no whole response between them.
	InARow int
	// ResetsAt is set for a usage limit.
	ResetsAt time.Time
}

// cure is what ends an API error.
type cure int

const (
	// byPerson gets a notice and nothing else.
	byPerson cure = iota
	// byWaiting gets wakes that back off.
	byWaiting
	// byRetry gets retryWakes such wakes, since each is costly, and then needs a person.
	byRetry
	// byLogin gets a notice, and a wake for each sign that the login was renewed.
	byLogin
	// byCloudLogin gets a notice and wakes that back off, since its renewal leaves no sign.
	byCloudLogin
)

const retryWakes = 2

// apiErrors has each error that the client reports, in words, with its cure.
var apiErrors = map[string]struct {
	words string
	cure  cure
}{
	"rate_limit":             {"it hit a rate limit", byWaiting},
	"overloaded":             {"the API is overloaded", byWaiting},
	"server_error":           {"the API is down or out of reach", byWaiting},
	"compaction_failed":      {"the request to compact its context failed", byWaiting},
	"max_output_tokens":      {"its response was over the output limit", byRetry},
	"authentication_failed":  {"its login or key was refused", byLogin},
	"cloud_credential_error": {"its cloud credentials could not be loaded", byCloudLogin},
	"prompt_too_long":        {"its context is full", byPerson},
	"billing_error":          {"its account is out of credit", byPerson},
	"account_on_hold":        {"its account is on hold", byPerson},
	"verification_required":  {"its account has to be verified", byPerson},
	"oauth_org_not_allowed":  {"its organization does not allow this login", byPerson},
	"model_not_found":        {"its model is not available", byPerson},
	"invalid_request":        {"the API refused its request", byPerson},
	"unknown":                {"the API gave an error that the client does not know", byPerson},
}

// words says what went wrong, as a clause.
func (f APIFailure) words() string {
	if known, ok := apiErrors[f.Error]; ok {
		return known.words
	}
	return fmt.Sprintf("the API gave the error %q", Excerpt(f.Error, 60))
}

func (f APIFailure) cure() cure { return apiErrors[f.Error].cure }

// passes reports whether the error is expected to go away without a person.
func (f APIFailure) passes() bool {
	return f.cure() == byWaiting || f.cure() == byRetry && f.InARow <= retryWakes
}
