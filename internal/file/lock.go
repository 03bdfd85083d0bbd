package file

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// ErrLocked reports a lock that another process kept for longer than the patience.
var ErrLocked = errors.New("another swarph holds the lock")

// Lock takes an exclusive lock on a directory or a file, which it creates if need
// be. With no patience it tries once. The lock ends with the process.
func Lock(ctx context.Context, path string, patience time.Duration) (unlock func(), err error) {
	const flags = os.O_RDONLY | unix.O_NONBLOCK
	f, err := os.OpenFile(path, flags|os.O_CREATE, 0o600)
	if errors.Is(err, unix.EISDIR) {
		f, err = os.OpenFile(path, flags, 0)
	}
	if err != nil {
		return nil, err
	}
	if err := awaitLock(ctx, f, time.Now().Add(patience)); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return func() { _ = f.Close() }, nil
}

// awaitLock polls, because a blocking flock could be neither timed out nor cancelled.
func awaitLock(ctx context.Context, f *os.File, deadline time.Time) error {
	for {
		err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
		if time.Now().After(deadline) {
			return ErrLocked
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
