// Package notify sends a notice to the operator, through a shell command, a URL or both.
// It writes nothing to disk, so a full disk cannot silence it. The URL is a secret, and
// reaches no command line and no error.
package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"swarph/internal/command"
	"swarph/internal/message"
)

// Sender is the operator's ways to be notified. The zero value has none.
type Sender struct {
	// Command is a shell line, from --notify-cmd or notify_cmd.
	Command string
	// URL is notify_url.
	URL string
	// ConfigFault is the fault in config.yaml, if there is one. With no way to send, every
	// notice fails with this error, so that it is kept until the file is mended.
	ConfigFault error

	// Environ is the environment of the command and of curl.
	Environ []string
	// Deadline is how long each way may take.
	Deadline time.Duration
}

// Notice is one piece of news.
type Notice struct {
	// Cell, Kind and State become SWARPH_CELL, SWARPH_NOTICE and SWARPH_STATE. A notice
	// about the machine has no Cell and no State.
	Cell, Kind, State string
	Text              string
	// Dir is where the command runs, and Variables are more for it, as "NAME=value".
	Dir       string
	Variables []string
}

// Enabled reports whether the operator has asked for notices.
func (s Sender) Enabled() bool { return s.Command != "" || s.URL != "" || s.ConfigFault != nil }

// Send tries every way, and returns the failures. The notice has arrived if one way took
// it. It must then not be sent again, or a broken way would flood the one that works.
func (s Sender) Send(ctx context.Context, n Notice) (arrived bool, err error) {
	n.Text = message.Line(n.Text)
	var outcomes []error
	if s.URL != "" {
		outcomes = append(outcomes, s.post(ctx, n))
	}
	if s.Command != "" {
		outcomes = append(outcomes, s.runCommand(ctx, n))
	}
	if len(outcomes) == 0 {
		return false, s.ConfigFault
	}
	return slices.Contains(outcomes, nil), errors.Join(outcomes...)
}

// SendTest sends a notice that asks for nothing, and is an error unless every way took it.
func (s Sender) SendTest(ctx context.Context) error {
	_, err := s.Send(ctx, Notice{Kind: "test", Text: "This is a test notice from swarph. Nothing needs doing."})
	return err
}

func (s Sender) runCommand(ctx context.Context, n Notice) error {
	details := []string{
		"SWARPH_CELL=" + n.Cell,
		"SWARPH_STATE=" + n.State,
		"SWARPH_NOTICE=" + n.Kind,
		"SWARPH_MESSAGE=" + n.Text,
	}
	cmd := command.Shell(s.Command, slices.Concat(s.Environ, n.Variables, details), s.Deadline)
	cmd.Dir = n.Dir
	if _, err := cmd.Output(ctx); err != nil {
		return fmt.Errorf("the notify command failed: %w", err)
	}
	return nil
}
