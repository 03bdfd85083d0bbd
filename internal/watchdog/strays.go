package watchdog

import (
	"context"
	"fmt"
	"slices"

	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/parallel"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/rule"
)

// Stray is a live session that a person runs, and that is no cell's own. It is only ever
// described. Unprotected says how to protect it.
type Stray struct {
	Report
	// Dir is where it was started.
	Dir string
	// Second is set when it runs beside the client of the cell in that directory.
	Second bool
	// Fix is a command that protects it, or "" if there is none.
	Fix string
}

// Overview judges every cell, and every session that is no cell's own. It leaves out a
// fallback role that stands for nothing.
func (w *Watchdog) Overview(ctx context.Context) (cells []Report, strays []Stray, err error) {
	// This look comes first, so that a client which starts meanwhile is not taken for a stray.
	s := w.Snapshot()
	cells, err = w.Status(ctx)
	if err != nil {
		return nil, nil, err
	}
	cells = slices.DeleteFunc(cells, func(r Report) bool { return r.Vacant })

	owned, occupied := map[rule.ProcessID]bool{}, map[string]bool{}
	for _, cell := range cells {
		if cell.Client.Process.Boot == s.Boot() {
			owned[cell.Client.Process.ProcessID] = true
			owned[cell.Client.Place.Viewer] = true
		}
		if cell.Live {
			occupied[file.RealPath(cell.Cell.Dir)] = true
		}
	}
	live, _ := s.Sessions().Live() // Each cell reports what cannot be read.
	clients := slices.DeleteFunc(slices.Clone(live), func(client *inventory.Session) bool {
		return !client.CanBeCell() || owned[rule.ProcessID(client.Running)]
	})
	strays = parallel.Map(clients, statusWorkers, func(client *inventory.Session) Stray {
		stray := Stray{Report: w.JudgeStray(ctx, s, client), Dir: client.Dir, Second: occupied[client.Dir]}
		stray.Unprotected, stray.Fix = howToProtect(ctx, s.Sessions(), client, stray.Second)
		return stray
	})
	return cells, strays, nil
}

// JudgeStray describes a live client that is no cell's own, by the watchdog's own policy.
func (w *Watchdog) JudgeStray(ctx context.Context, s *probe.Snapshot, client *inventory.Session) Report {
	found := s.ObserveStray(ctx, client)
	seen := found.Evidence()
	seen.Pending, seen.Rehearsal.Read = rule.NotAsked, true
	v := rule.Decide(seen, w.Policy, w.host().Now())
	for v.Need != rule.NeedNothing {
		seen = found.Read(ctx, v.Need, seen)
		v = rule.Decide(seen, w.Policy, w.host().Now())
	}
	return Report{
		Identity:  found.Identity,
		Verdict:   v,
		PID:       seen.Session.PID,
		SessionID: seen.Session.ID,
		Guest:     true,
		HookRan:   len(seen.Journal.Signs) > 0,
	}
}

func howToProtect(ctx context.Context, inv *inventory.Inventory, client *inventory.Session, second bool) (why, fix string) {
	place, _ := inv.Place(ctx, client.PID) // adopt says why a pane cannot be found.
	switch {
	case second:
		return fmt.Sprintf("it is a second session in the directory of cell %s; to protect it, run it in a worktree: "+
			"cd %s && claude --worktree", client.Cell.Role, command.Word(client.Dir)), ""
	case !place.Found():
		return "it is not adopted, and not in tmux; to see what to do: swarph adopt --dry-run", ""
	}
	return "it is not adopted; to protect it: swarph adopt", "swarph adopt --yes"
}
