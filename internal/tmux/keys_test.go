package tmux

import (
	"os"
	"strings"
	"testing"

	"swarph/internal/test/testenv"
)

func TestPasteAndEscapeArriveByteForByte(t *testing.T) {
	m, real, s := private(t)
	real.Start("a", ".", `stty raw -echo; printf '\033[?2004hready'; exec cat >got`).WaitFor("ready")
	real.Run("set-buffer", "the user's")
	text := "-é #{pid} $HOME \\" + strings.Repeat("x", 20000) + ";"
	for _, bad := range []string{"", "a\nb", "a\x1b[201~b"} {
		if s.Paste(t.Context(), "%0", bad) == nil {
			t.Errorf("%q was pasted", bad)
		}
	}
	testenv.Must(t, s.Paste(t.Context(), "%0", text))
	testenv.Must(t, s.Escape(t.Context(), "%0"))
	testenv.Eventually(t, "the paste and the key arrive", func() bool {
		got, _ := os.ReadFile(m.Path("got"))
		return string(got) == "\x1b[200~"+text+"\x1b[201~\x1b"
	})

	real.Run("set", "-g", "remain-on-exit", "on")
	ended := real.Start("b", ".", "true")
	testenv.Eventually(t, "the pane is dead", func() bool {
		return real.Run("display-message", "-p", "-t", ended.ID, "#{pane_dead}") == "1"
	})
	for _, pane := range []PaneID{PaneID(ended.ID), "%99"} {
		if s.Paste(t.Context(), pane, "lost") == nil {
			t.Errorf("a paste into %s succeeded", pane)
		}
	}
	if buffers := real.Run("list-buffers", "-F", "#{buffer_sample}"); buffers != "the user's" {
		t.Errorf("buffers: %q", buffers)
	}
}
