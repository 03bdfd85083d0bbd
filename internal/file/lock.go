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
	for deadline := time.Now().Add(patience); err == nil; time.Sleep(10 * time.Millisecond) {
		switch err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); {
		case err == nil:
			return func() { _ = f.Close() }, nil
		case !errors.Is(err, unix.EWOULDBLOCK):
		case time.Now().After(deadline):
			return nil, errors.Join(ErrLocked, f.Close())
		default:
			err = ctx.Err()
		}
	}
	return nil, errors.Join(err, f.Close())
}
