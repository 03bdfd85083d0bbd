package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"swarph/internal/command"
	"swarph/internal/message"
)

// upgrade watches the path that this swarph was run by, for a new binary.
type upgrade struct {
	call *call
	path string
	// seen is the file that was last found there.
	seen os.FileInfo
}

func (c *call) newUpgrade() *upgrade {
	path, _ := c.binary()
	seen, _ := os.Stat(path)
	return &upgrade{call: c, path: path, seen: seen}
}

// isReady reports whether there is a new swarph that can take over.
func (u *upgrade) isReady(ctx context.Context) bool {
	if !u.changed() {
		return false
	}
	err := u.try(ctx)
	if err != nil && ctx.Err() == nil {
		u.warn(err)
	}
	return err == nil
}

// follow becomes the new swarph, with the same pid and arguments. It returns only if that
// fails, or if the watchdog has been asked to end.
func (u *upgrade) follow(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	c := u.call
	stamp := time.Now().Format(time.DateTime)
	fmt.Fprintf(c.stderr, "%s %s has changed; going on with the new one.\n", stamp, message.Line(u.path))
	u.warn(syscall.Exec(u.path, append([]string{c.program}, c.args...), c.environ))
}

func (u *upgrade) warn(cause error) {
	u.call.report(fmt.Errorf("warning: %s has changed, but the old one carries on: %w", u.path, cause))
}

// changed reports each new file once.
func (u *upgrade) changed() bool {
	now, err := os.Stat(u.path)
	if err != nil || u.seen == nil {
		return false
	}
	same := os.SameFile(now, u.seen) && now.ModTime().Equal(u.seen.ModTime())
	u.seen = now
	return !same
}

// try asks the new file for help with the same flags. One that is half copied, or that does
// not know these flags, must not end the watch.
func (u *upgrade) try(ctx context.Context) error {
	ask := command.Cmd{Args: slices.Concat([]string{u.path, "--help"}, u.call.args), Env: u.call.environ}
	help, err := ask.Output(ctx)
	if err == nil && !bytes.Contains(help, []byte("swarph watchdog")) {
		return errors.New("it is not swarph")
	}
	return err
}
