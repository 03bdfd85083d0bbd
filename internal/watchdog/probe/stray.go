package probe

import (
	"cmp"
	"context"

	"swarph/internal/parallel"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/rule"
)

// ObserveStray gathers the evidence on a live client that is no cell's. The evidence has
// OnlyGuests set, so no verdict on it has an action. The identity has the client's own
// directory and tmux session, which is "" outside tmux.
func (s *Snapshot) ObserveStray(ctx context.Context, client *inventory.Session) *Cell {
	cell := client.Cell
	if cell.File == "" {
		cell.Role = client.FallbackRole()
	}
	cell.Dir, cell.TmuxSession = client.Dir, ""
	sub := subject{cell: cell}
	observe := func() *Cell { return s.observeStray(ctx, sub, client) }
	o, err := parallel.Within(s.machine.Hung, client.Dir, 2*s.machine.patience(), observe)
	if err != nil {
		return s.unknown(sub, hungMount(err))
	}
	return o
}

func (s *Snapshot) observeStray(ctx context.Context, sub subject, client *inventory.Session) *Cell {
	found := sighting{
		presence:    rule.Live,
		whereabouts: "it is no cell, so nothing is done",
		session:     cmp.Or(s.inv.Holder(client), client),
		onlyGuests:  true,
	}
	place, _ := s.inv.Place(ctx, client.PID) // Without its pane, it is judged by its files.
	if place.Found() {
		found.viewer, found.server, found.pane = client, place.Server, place.Pane()
		sub.cell.TmuxSession = found.pane.PlainSession()
	}
	var own lines
	for _, line := range s.inv.Lines(found.session.ID, found.session.PID, found.born()) {
		own = append(own, line.Entry)
	}
	o := s.describe(sub, found, activity{own: own, journal: summarize(own, found.file())})
	o.Vacant = false
	return o
}
