package parallel

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// Stragglers are the calls that Within gave up on, and that have yet to return.
type Stragglers struct{ keys sync.Map }

// Within waits a while for a call that no context can cut short, such as a stat on a
// hung mount. Until one that it gave up on returns, others with its key fail at once,
// so that they do not pile up.
func Within[T any](s *Stragglers, key string, patience time.Duration, f func() T) (result T, err error) {
	if done, ok := s.keys.Load(key); ok && len(done.(chan struct{})) == 0 {
		return result, errors.New("an earlier read has still not come back")
	}
	answer, done := make(chan T, 1), make(chan struct{}, 1)
	go func() {
		answer <- f()
		done <- struct{}{}
	}()
	select {
	case result = <-answer:
		return result, nil
	case <-time.After(patience):
		s.keys.Store(key, done)
		return result, fmt.Errorf("no answer within %v", patience)
	}
}
