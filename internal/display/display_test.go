package display

import (
	"testing"
	"time"
)

func TestTextCannotDriveATerminal(t *testing.T) {
	const hostile = "é\x1b[2J\u009b\u202e\xff\r\t\r\n"
	if got, want := Line(hostile), `é\x1b[2J\u009b\u202e\xff\r\t\r\n`; got != want {
		t.Errorf("Line = %q, want %q", got, want)
	}
	if got, want := Text(hostile), `é\x1b[2J\u009b\u202e\xff\r`+"\t\n"; got != want {
		t.Errorf("Text = %q, want %q", got, want)
	}
}

func TestSpan(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Hour: "0s", 90 * time.Second: "90s", 59 * time.Minute: "59m", 185 * time.Minute: "3h05m", 52 * time.Hour: "2d04h",
	} {
		if got := Span(d); got != want {
			t.Errorf("Span(%v) = %s, want %s", d, got, want)
		}
	}
}
