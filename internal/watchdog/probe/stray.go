package probe

import (
	"context"

	"swarph/hooks"
	"swarph/internal/parallel"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/rule"
)

// ObserveStray gathers the evidence on a live client that is no cell's. The evidence has
// OnlyGuests set, so no verdict on it has an action.
func (s *Snapshot) ObserveStray(ctx context.Context, client *inventory.Session) *Cell {
	cell := client.Cell
	if cell.File == "" {
		cell = hooks.Cell{Role: client.FallbackRole(), Source: hooks.SourceDefault, Marker: cell.Marker, Cursor: cell.Cursor}
	}
	cell.Dir = client.Dir
	sub := subject{cell: cell}
	o, err := parallel.Within(s.Hung, client.Dir, 2*s.patience(), func() *Cell { return s.observeStray(ctx, sub, client) })
	if err != nil {
		return s.unknown(sub, hungMount(err))
	}
	return o
}

func (s *Snapshot) observeStray(ctx context.Context, sub subject, client *inventory.Session) *Cell {
	found := sighting{presence: rule.Live, session: client, onlyGuests: true, whereabouts: "it is no cell, so nothing is done"}
	if holder := s.inv.Holder(client); holder != nil {
		found.session = holder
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
