package probe

import (
	"context"
	"slices"
	"sync"
	"time"

	"swarph/internal/tmux"
)

// Each call costs a tmux server time in proportion to its panes, so a call for each cell
// would make a pass quadratic. On a crowded server, the clients' panes are therefore read
// in batches. That is only for judging: a remedy always looks afresh before it acts.

// crowd is how many clients a server must have for their panes to be read in batches.
const crowd = 32

// batchLife is how long a batch's screens are used before they are read again.
const batchLife = time.Second

// paneBatch is some panes that are read together.
type paneBatch struct {
	panes []tmux.Pane

	mu    sync.Mutex
	read  time.Time
	views []tmux.View
}

// lookerFor returns the cheapest way to look at a server's panes.
func (s *Snapshot) lookerFor(ctx context.Context, server tmux.Server) paneLooker {
	batchOf, _ := s.batches.Get(server.Socket, func() (map[tmux.PaneID]*paneBatch, error) {
		return inBatches(s.clientPanes(ctx, server)), nil
	})
	return func(ctx context.Context, pane tmux.Pane) (tmux.Pane, []string, error) {
		if batch := batchOf[pane.ID]; batch != nil {
			for _, view := range batch.look(ctx, server) {
				if view.Pane.ID == pane.ID && view.Pane.Session == pane.Session {
					return view.Pane, view.Lines, nil
				}
			}
		}
		return server.Look(ctx, pane)
	}
}

// clientPanes returns a server's panes that hold a client. If they cannot be listed there
// are none, and each cell's own look gives the error.
func (s *Snapshot) clientPanes(ctx context.Context, server tmux.Server) []tmux.Pane {
	live, _ := s.inv.Live()
	holdsClient := map[int]bool{}
	for _, session := range live {
		for process := range s.inv.Table.Lineage(session.PID) {
			holdsClient[process.PID] = true
		}
	}
	panes, _ := s.inv.Panes(ctx, server)
	return slices.DeleteFunc(slices.Clone(panes), func(pane tmux.Pane) bool { return !holdsClient[pane.PID] })
}

// inBatches gives each pane its batch, unless there are too few panes for a crowd.
func inBatches(panes []tmux.Pane) map[tmux.PaneID]*paneBatch {
	if len(panes) < crowd {
		return nil
	}
	batchOf := map[tmux.PaneID]*paneBatch{}
	for chunk := range slices.Chunk(panes, tmux.MaxViews) {
		batch := &paneBatch{panes: chunk}
		for _, pane := range chunk {
			batchOf[pane.ID] = batch
		}
	}
	return batchOf
}

// look returns the batch's screens, or none if one of its panes has gone.
func (b *paneBatch) look(ctx context.Context, server tmux.Server) []tmux.View {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.read) > batchLife {
		b.views, _ = server.LookAll(ctx, b.panes)
		b.read = time.Now()
	}
	return b.views
}
