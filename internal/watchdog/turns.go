package watchdog

import (
	"context"
	"slices"
	"sync"
	"time"

	"swarph/cellyaml"
)

// lookingAtOnce is how many cells are observed at once, since much of that is waiting.
const lookingAtOnce = 8

// turns are the cells that passes are at work on. A cell's turn can outlast its pass, as
// when it is being respawned. Later passes then go ahead without it.
type turns struct {
	mu       sync.Mutex
	underWay map[cellyaml.Role]bool
	// ended holds the results that have yet to be returned.
	ended   []Result
	waiting sync.WaitGroup
}

// begin reports whether the cell is free for a new turn, which must then be ended.
func (t *turns) begin(role cellyaml.Role) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.underWay[role] {
		return false
	}
	if t.underWay == nil {
		t.underWay = map[cellyaml.Role]bool{}
	}
	t.underWay[role] = true
	t.waiting.Add(1)
	return true
}

func (t *turns) end(role cellyaml.Role, r Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.underWay, role)
	t.ended = append(t.ended, r)
	t.waiting.Done()
}

// take returns the results that have come in, in the order of the roles.
func (t *turns) take(roles []cellyaml.Role) []Result {
	t.mu.Lock()
	defer t.mu.Unlock()
	place := map[cellyaml.Role]int{}
	for i, role := range roles {
		place[role] = i
	}
	results := t.ended
	t.ended = nil
	slices.SortStableFunc(results, func(a, b Result) int { return place[a.Cell.Role] - place[b.Cell.Role] })
	return results
}

// Check makes one pass. Each cell is locked only for its own turn. When ctx ends, probes
// are cut short, but an action that has begun is seen through.
//
// A watchdog that keeps running waits for the turns no longer than its interval, so that a slow
// respawn or notify command delays no other cell. A late result comes with a later pass, or from Wait.
// The Watchdog's settings may be changed as soon as Check has returned.
func (w *Watchdog) Check(ctx context.Context, roles []cellyaml.Role) []Result {
	settings := *w
	p := settings.newPass()
	var ours sync.WaitGroup
	for _, role := range roles {
		if !w.turns.begin(role) {
			continue
		}
		p.lookers <- struct{}{}
		doneLooking := sync.OnceFunc(func() { <-p.lookers })
		ours.Go(func() {
			defer doneLooking()
			w.turns.end(role, p.turn(ctx, role, doneLooking))
		})
	}

	done := make(chan struct{})
	go func() {
		ours.Wait()
		close(done)
	}()
	var nextPass <-chan time.Time
	if w.Every > 0 {
		nextPass = time.After(w.Every)
	}
	select {
	case <-done:
	case <-nextPass:
	}
	return w.turns.take(roles)
}

// Wait waits for the turns that have outlasted their pass, and returns their results.
// Call it before the process ends or replaces itself.
func (w *Watchdog) Wait() []Result {
	w.turns.waiting.Wait()
	return w.turns.take(nil)
}
