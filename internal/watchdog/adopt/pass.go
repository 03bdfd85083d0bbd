package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"swarph/cellyaml"
	"swarph/internal/file"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// keepFor is how long a cell that a pass adopted outlasts its client.
const keepFor = 7 * 24 * time.Hour

// The kinds of line that BeforePass logs.
const (
	loggedAdoption   store.Kind = "adopt"
	loggedForgetting store.Kind = "forget"
)

// BeforePass looks after the sessions that are no cell. With adoptNew it adopts those that
// it can, and forgets the cells that it adopted and that are long done with. It gives a
// notice for each session that stays no cell and needs a person. A dry run does nothing.
func BeforePass(ctx context.Context, w *watchdog.Watchdog, adoptNew bool) error {
	if w.DryRun {
		return nil
	}
	return withMemory(ctx, w.Machine.Env, w.Machine.Deadline, func(m *memory) error {
		snapshot := w.Machine.Snapshot()
		inv := snapshot.Sessions()
		cells, err := readCells(w.Machine.Env, inv)
		if err != nil {
			return err
		}
		clients, err := people(inv)
		if err != nil {
			return err
		}

		p := &Plan{dog: w, inv: inv, cells: cells}
		if adoptNew {
			err = errors.Join(p.adoptInPass(ctx, m, clients), p.forgetExpired(ctx, m))
		}
		// A session in a cell's directory is told of as that cell's guest.
		adopted := p.with(Adopted)
		strays := slices.DeleteFunc(clients, func(s *inventory.Session) bool {
			justAdopted := slices.ContainsFunc(adopted, func(c *Candidate) bool { return c.client == s })
			_, isRegistered := cells.byRole[s.Cell.Role]
			inCell := s.Cell.File != "" && isRegistered
			return inCell || justAdopted || len(cells.owners[s.Running]) > 0
		})
		return errors.Join(err, tellOfStrays(ctx, w, snapshot, m, strays), m.save())
	})
}

func (p *Plan) adoptInPass(ctx context.Context, m *memory, clients []*inventory.Session) error {
	wanted := slices.DeleteFunc(slices.Clone(clients), p.isLeftAsItIs)
	wanted = slices.DeleteFunc(wanted, m.isDeclined)
	if err := p.consider(ctx, wanted); err != nil {
		return err
	}
	fresh := p.with(New)
	unedited := map[cellyaml.Role]bool{}
	for _, c := range fresh {
		unedited[c.Role] = c.file == "" || digest(c.file) == m.Adopted[c.Role]
	}
	_, err := p.adopt(ctx)
	for _, c := range fresh {
		path := p.newFile(c.Role)
		if unedited[c.Role] && file.Exists(path) {
			m.Adopted[c.Role] = digest(path)
		}
		if c.Standing == Failed {
			err = errors.Join(err, fmt.Errorf("pid %d in %s could not be adopted: %s", c.PID, c.Dir, c.Unprotected))
			continue
		}
		text := fmt.Sprintf("adopted pid %d in %s, in tmux session %q", c.PID, c.Dir, c.TmuxSession)
		err = errors.Join(err, p.log(c.Role, loggedAdoption, text))
	}
	return err
}

// isLeftAsItIs picks the clients that a pass leaves as they are: a cell's own, a second
// session that has outlived the cell's client, and one in the directory of a cell that is
// on hold or is being respawned.
func (p *Plan) isLeftAsItIs(client *inventory.Session) bool {
	owner, remembered := p.cells.registeredOwner(client)
	if remembered {
		return client.MovedFrom == "" || file.Exists(owner.Cwd)
	}
	if client.Cell.File == "" || client.Cell.Dir != client.Dir {
		return false
	}
	record := p.cells.records[client.Cell.Role]
	isBystander := slices.Contains(record.Bystanders, rule.ProcessID(client.Running))
	return isBystander || record.Held || record.Respawn.InProgress()
}

// forgetExpired forgets each cell that a pass adopted, whose file the operator has not
// edited, and whose client a person ended a week ago.
func (p *Plan) forgetExpired(ctx context.Context, m *memory) (err error) {
	for role, written := range m.Adopted {
		if digest(p.newFile(role)) != written {
			delete(m.Adopted, role) // It is the operator's now, or gone.
			continue
		}
		if !p.hasExpired(role) {
			continue
		}
		failure := remove(ctx, p.dog.Machine.Env, role, filesOf(p.dog.Machine.Env, role, p.cells.registry))
		if failure == nil {
			delete(m.Adopted, role)
			failure = p.log(role, loggedForgetting, "forgotten, a week after its client was exited")
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (p *Plan) hasExpired(role cellyaml.Role) bool {
	record := p.cells.records[role]
	left := record.Client.Ended == rule.EndedByPerson || record.Client.Ended == rule.EndedUntold
	staysDown := left && record.Want == rule.Down && !record.Held
	inUse := len(p.inv.UnderRole(role)) > 0
	return staysDown && !inUse && p.inv.Clock.Wall.Sub(record.Client.Conversation.Seen) > keepFor
}

func (p *Plan) log(role cellyaml.Role, kind store.Kind, text string) error {
	files := store.Files{Env: p.dog.Machine.Env, Log: p.dog.Machine.Log}
	return files.Append(store.Line{Time: time.Now(), Role: role, Kind: kind, Origin: rule.ByWatchdog, Message: text})
}
