package tmux

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"unicode"

	"swarph/internal/command"
)

// Enter presses Enter.
func (s Server) Enter(ctx context.Context, pane PaneID) error { return s.press(ctx, pane, "Enter") }

// Escape presses Escape.
func (s Server) Escape(ctx context.Context, pane PaneID) error {
	return s.press(ctx, pane, "Escape")
}

func (s Server) press(ctx context.Context, pane PaneID, key string) error {
	_, err := s.run(ctx, []string{"send-keys", "-t", string(pane), key})
	return err
}

// Paste delivers one line as a bracketed paste, with no Enter, and leaves the user's
// buffers as they were. A control character is refused: it could end the paste.
func (s Server) Paste(ctx context.Context, pane PaneID, text string) error {
	if text == "" || strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("%.80q is not one line of text", text)
	}
	buffer := fmt.Sprintf("swarph-%d-%x", os.Getpid(), rand.Uint64())
	paste := "paste-buffer -p -d -b " + buffer + " -t " + command.Quote(string(pane))
	call := s.call(
		[]string{"load-buffer", "-b", buffer, "-"},
		// Up to tmux 3.3, a paste into a pane whose program has ended crashes the server.
		[]string{"if-shell", "-F", "-t", string(pane), "#{pane_dead}", "display-message -p dead", paste})
	call.Stdin = text
	out, err := s.output(ctx, call, directly)
	if err == nil && out != "" {
		err = fmt.Errorf("the program in pane %s has ended", pane)
	}
	if err != nil {
		_, _ = s.run(context.WithoutCancel(ctx), []string{"delete-buffer", "-b", buffer})
	}
	return err
}
