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

// upgrades returns a function that, once another swarph has been put at the path that this
// one was run by, becomes that one, with the same pid and arguments. Call it between passes.
func (c *call) upgrades() func(context.Context) {
	path, _ := c.binary()
	seen, _ := os.Stat(path)
	return func(ctx context.Context) {
		now, err := os.Stat(path)
		if err != nil || seen == nil || os.SameFile(now, seen) && now.ModTime().Equal(seen.ModTime()) {
			return
		}
		seen = now
		// A file that is half copied, or does not know these flags, must not end the watch.
		help, err := command.Cmd{Args: slices.Concat([]string{path, "--help"}, c.args), Env: c.environ}.Output(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil && !bytes.Contains(help, []byte("swarph watchdog")):
			err = errors.New("it is not swarph")
		case err == nil:
			fmt.Fprintf(c.stderr, "%s %s has changed; going on with the new one.\n", time.Now().Format(time.DateTime), message.Line(path))
			err = syscall.Exec(path, append([]string{c.program}, c.args...), c.environ)
		}
		c.report(fmt.Errorf("warning: %s has changed, but the old one carries on: %w", path, err))
	}
}
