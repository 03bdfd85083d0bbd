package span

import (
	"testing"
	"time"
)

func TestFormat(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Hour:        "0s",
		90 * time.Second:  "90s",
		59 * time.Minute:  "59m",
		185 * time.Minute: "3h05m",
		52 * time.Hour:    "2d04h",
	} {
		if got := Format(d); got != want {
			t.Errorf("Format(%v) = %s, want %s", d, got, want)
		}
	}
}
