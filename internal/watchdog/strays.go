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
	s := w.Machine.Snapshot()
	roles, err := s.Known()
	if err != nil {
		return nil, nil, err
	}
	cells = slices.DeleteFunc(w.reportsFrom(ctx, s, roles), func(r Report) bool { return r.Vacant })

	owned := map[rule.ProcessID]bool{}
	byDir := map[string]Report{}
	for _, cell := range cells {
		if cell.Client.Process.Boot == s.Boot() {
			owned[cell.Client.Process.ProcessID] = true
			owned[cell.Client.Place.Viewer] = true
		}
		if cell.Client.Known() {
			byDir[file.RealPath(cell.Cell.Dir)] = cell
		}
	}
	live, _ := s.Sessions().Live() // Each cell reports what cannot be read.
	clients := slices.DeleteFunc(slices.Clone(live), func(client *inventory.Session) bool {
		return !client.CanBeCell() || owned[rule.ProcessID(client.Running)]
	})
	strays = parallel.Map(clients, statusWorkers, func(client *inventory.Session) Stray {
		cell := byDir[client.Dir]
		stray := Stray{Report: w.JudgeStray(ctx, s, client), Dir: client.Dir, Second: cell.Live}
		obstacle := whyUnprotected(stray, cell)
		stray.Obstacles = []rule.Obstacle{obstacle}
		stray.Unprotected = obstacle.Cause + "; " + obstacle.Advice
		stray.Fix = obstacle.Fix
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

// whyUnprotected is given the cell in the stray's directory, or the zero Report if there is none.
func whyUnprotected(stray Stray, cell Report) rule.Obstacle {
	o := rule.Obstacle{Kind: rule.ObstacleNoSession, Advice: "to see what to do: swarph adopt --dry-run"}
	switch {
	case stray.Second:
		o.Cause = fmt.Sprintf("it is a second session in the directory of cell %s", cell.Cell.Role)
		o.Advice = "to protect it, run it in a worktree: cd " + command.Word(stray.Dir) + " && claude --worktree"
	case stray.Cell.TmuxSession == "":
		o.Cause = "it is not adopted, and not in tmux"
	case cell.Client.Known() && cell.State != rule.Stopped:
		o.Cause = fmt.Sprintf("it is not adopted, and cell %s in its directory is %s", cell.Cell.Role, cell.State)
	default:
		o.Cause, o.Advice, o.Fix = "it is not adopted", "to protect it: swarph adopt", "swarph adopt --yes"
	}
	return o
}
