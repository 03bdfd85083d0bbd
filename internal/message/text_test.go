package message

import (
	"testing"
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
