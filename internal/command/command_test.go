package command

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

func TestNothingIsInherited(t *testing.T) {
	t.Setenv("SECRET", "leaked")
	out, err := Shell(`printf %s "$SECRET"`, nil, 0).Output(t.Context())
	if err != nil || len(out) != 0 {
		t.Fatalf("got %q, %v", out, err)
	}
}

func TestFailureNamesTheCause(t *testing.T) {
	out, err := Shell(`echo partial; echo "$WHY" >&2; exit 3`, []string{"WHY=$(no) login"}, 0).Output(t.Context())
	if string(out) != "partial\n" || err == nil || err.Error() != "sh exited 3: $(no) login" {
		t.Fatalf("got %q, %v", out, err)
	}
}

func TestDeadline(t *testing.T) {
	_, err := Shell("/bin/sleep 600; :", nil, 50*time.Millisecond).Output(t.Context())
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
}

func TestEndlessOutput(t *testing.T) {
	_, err := Cmd{Args: []string{"yes"}}.Output(t.Context())
	if err == nil || !strings.Contains(err.Error(), "more than 64 MB") {
		t.Fatalf("got %v", err)
	}
}
