package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// errHangup is the cause of a watchdog's end when its terminal closes.
var errHangup = errors.New("the watchdog has ended because its terminal was closed")

// untilAskedToEnd returns a context that ends on SIGTERM, SIGINT or SIGHUP. A signal that
// the program was started ignoring, as under nohup, stays ignored.
func untilAskedToEnd(parent context.Context) (ctx context.Context, stop func()) {
	endings := make(chan os.Signal, 1)
	for _, ending := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		if !signal.Ignored(ending) {
			signal.Notify(endings, ending)
		}
	}
	// With this, output to a closed pipe is only a failed write. Ignoring the signal
	// would do the same, but every child would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		select {
		case received := <-endings:
			if received == syscall.SIGHUP {
				cancel(errHangup)
			}
			cancel(nil)
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(endings)
		cancel(nil)
	}
}
