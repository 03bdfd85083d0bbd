package rule

import (
	"fmt"
	"time"
)

// APIFailure is the error that ended a session's last turn, if one did.
type APIFailure struct {
	// Error is a name in apiErrors, or one that swarph does not know.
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

// apiError is one kind of error. Its words say what went wrong, as a clause.
type apiError struct {
	name  string
	cure  cure
	words string
}

var apiErrors = []apiError{
	{"rate_limit", byWaiting, "it hit a rate limit"},
	{"overloaded", byWaiting, "the API is overloaded"},
	{"server_error", byWaiting, "the API is down or out of reach"},
	{"compaction_failed", byWaiting, "the request to compact its context failed"},
	{"max_output_tokens", byRetry, "its response was over the output limit"},
	{"authentication_failed", byLogin, "its login or key was refused"},
	{"cloud_credential_error", byCloudLogin, "its cloud credentials could not be loaded"},
	{"prompt_too_long", byPerson, "its context is full"},
	{"billing_error", byPerson, "its account is out of credit"},
	{"account_on_hold", byPerson, "its account is on hold"},
	{"verification_required", byPerson, "its account has to be verified"},
	{"oauth_org_not_allowed", byPerson, "its organization does not allow this login"},
	{"model_not_found", byPerson, "its model is not available"},
	{"invalid_request", byPerson, "the API refused its request"},
	{"unknown", byPerson, "the API gave an error that the client does not know"},
}

func (f APIFailure) kind() apiError {
	for _, known := range apiErrors {
		if known.name == f.Error {
			return known
		}
	}
	return apiError{f.Error, byPerson, fmt.Sprintf("the API gave the error %q", Excerpt(f.Error, 60))}
}

func (f APIFailure) words() string { return f.kind().words }

func (f APIFailure) cure() cure { return f.kind().cure }

// passes reports whether the error is expected to go away without a person.
func (f APIFailure) passes() bool {
	return f.cure() == byWaiting || f.cure() == byRetry && f.InARow <= retryWakes
}
