// Package parallel spreads work over a bounded number of goroutines, and lets
// them share what is costly to read.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Cores is the number of workers for work that does not wait.
func Cores() int { return runtime.GOMAXPROCS(0) }

// Map returns f of each item, in order. A panic in f is raised again in the
// caller's goroutine, where the hook can recover from it.
func Map[In, Out any](items []In, workers int, f func(In) Out) []Out {
	results := make([]Out, len(items))
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
			results[i] = f(items[i])
		}
	}
	var others sync.WaitGroup
	var panicked atomic.Pointer[any]
	for range min(workers, len(items)) - 1 {
		others.Go(func() {
			defer func() {
				if p := recover(); p != nil {
					panicked.Store(&p)
				}
			}()
			work()
		})
	}
	work()
	others.Wait()
	if p := panicked.Load(); p != nil {
		panic(*p)
	}
	return results
}
