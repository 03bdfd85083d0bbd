package rule

import (
	"strings"
	"testing"
)

func TestEachErrorGetsItsCure(t *testing.T) {
	blocked := judged(Blocked).tells(NoticeBlocked)
	expect(t, "a failed compaction", judged(Throttled).gets(Wake), failed("compaction_failed", 2, 1))
	expect(t, "a full context", blocked, failed("prompt_too_long", 60, 1))
	expect(t, "the output limit", judged(Throttled).gets(Wake), failed("max_output_tokens", 2, 1))
	expect(t, "the output limit again", judged(Throttled).gets(Wake), failed("max_output_tokens", 4, 2))
	expect(t, "and a third time", blocked, failed("max_output_tokens", 60, 3))
	expect(t, "a cloud login", blocked.gets(Wake), failed("cloud_credential_error", 2, 1))
	expect(t, "its wakes back off", blocked, failed("cloud_credential_error", 7, 3))
	expect(t, "an error of a later client", blocked, failed("gremlins", 60, 1))
}

func TestErrorsAreSaidInWords(t *testing.T) {
	for _, known := range apiErrors {
		v, _ := decide(failed(known.name, 1, 1))
		said := strings.Join(v.Evidence, "; ") + "; " + v.Doing
		if !strings.Contains(said, known.words) || strings.Contains(said, "_") {
			t.Errorf("%s: %s", known.name, said)
		}
	}
	if v, _ := decide(failed("gremlins", 1, 1)); !strings.Contains(v.Evidence[0], `"gremlins"`) {
		t.Errorf("an unknown error is not named: %q", v.Evidence)
	}
}
