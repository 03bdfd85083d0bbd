package probe

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/rule"
)

// startSlack allows for the coarse clock by which the kernel dates a process's start.
const startSlack = time.Second

func describeGuest(s *inventory.Session) string {
	kind := "headless"
	if s.Interactive {
		kind = "interactive"
	} else if s.Background {
		kind = "background"
	}
	return fmt.Sprintf("a guest (pid %d, %s, in %s)", s.PID, kind, s.Cwd)
}

// peopleAmong returns the live clients that a person runs, but for the cell's own.
func peopleAmong(related []*inventory.Session, own *inventory.Session) (ids []rule.ProcessID) {
	for _, s := range related {
		if s.Live() && s.CanBeCell() && s != own {
			ids = append(ids, rule.ProcessID(s.Running))
		}
	}
	return ids
}

// bystanders returns the live clients that ran beside the cell's. They do not take its
// place when it ends, and do not hold up its respawn.
func (s *Snapshot) bystanders(sub subject, related []*inventory.Session) (ids []rule.ProcessID) {
	client := sub.record.Client
	if client.Process.Boot != s.Boot() {
		return nil
	}
	// A client may also have begun after the last pass, and before the cell's own ended.
	var lastAlive time.Time
	if client.Ended == "" && !sub.record.Respawn.InProgress() {
		lastAlive = sub.recent.newest(func(e hooks.Entry) bool {
			return e.PID == client.Process.PID && e.Time.Before(s.now())
		}).Time
	}
	for _, other := range related {
		if !other.Live() || !other.CanBeCell() || s.isRemembered(other, client) {
			continue
		}
		id := rule.ProcessID(other.Running)
		overlapped := other.Running.Began(s.inv.Clock).Add(startSlack).Before(lastAlive)
		if overlapped || slices.Contains(sub.record.Bystanders, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// newcomer is a person's session that has begun in an absent cell's directory. They may be
// taking over its work.
func newcomer(cell hooks.Cell, guests []*inventory.Session, bystanders []rule.ProcessID) blocker {
	for _, guest := range slices.Backward(guests) {
		inClone := guest.Cell.File != "" && !file.SameDir(guest.Cell.Dir, cell.Dir)
		if guest.CanBeCell() && !inClone && !slices.Contains(bystanders, rule.ProcessID(guest.Running)) {
			return blocker{description: describeGuest(guest)}
		}
	}
	return blocker{}
}

// otherWriter is a session, of any kind and anywhere, that has resumed the cell's
// conversation. The client would not refuse a second writer.
func (s *Snapshot) otherWriter(found sighting) blocker {
	c := found.client
	for _, other := range s.inv.Config(c.Conversation.ConfigDir).OnConversation(c.Conversation.ID) {
		here := other.Live() && other.PID != found.file().PID && other.ParkedJobID == "" && !s.isRemembered(other, c)
		elsewhere := other.Foreign && other.Started.After(c.Process.Started)
		if here || elsewhere {
			return blocker{description: describeGuest(other) + " on the same conversation", otherWriter: true}
		}
	}
	return blocker{}
}

// sightGuests describes a cell that has never had a session of its own.
func (s *Snapshot) sightGuests(sub subject, guests []*inventory.Session) sighting {
	const howToOwn = "to make a session in tmux the cell's own: swarph adopt"
	found := sub.asRecorded()
	if len(guests) > 0 {
		found.presence, found.session, found.onlyGuests = rule.Live, guests[len(guests)-1], true
		found.whereabouts = "it has only guests, so this describes the newest and nothing is done; " + howToOwn
		return found
	}
	found.presence, found.whereabouts = s.lastGuestsEnd(sub.recent.newest(isActivity))
	if found.presence != rule.Unseen {
		found.onlyGuests = true
		found.notes = []string{"no pass saw that client in the cell's tmux session, so nothing is done; " + howToOwn}
	}
	return found
}

// lastGuestsEnd keeps a fresh marker from making a client that has ended look as if it worked.
func (s *Snapshot) lastGuestsEnd(last hooks.Entry) (rule.Presence, string) {
	configDir := claude.ConfigDirOf(last.Transcript)
	_, alive := s.inv.Table[last.PID]
	traceable := last.PID != 0 && configDir != "" && last.Entrypoint == claude.InteractiveEntrypoint
	switch {
	case alive, !traceable, last.Time.After(s.now()):
		return rule.Unseen, ""
	case s.inv.Config(configDir).File(last.PID) != nil:
		return rule.Lost, fmt.Sprintf("its last client (pid %d) is gone, and left its session file behind", last.PID)
	case file.Exists(filepath.Join(configDir, "sessions")):
		return rule.ExitedCleanly, fmt.Sprintf("its last client (pid %d) has exited", last.PID)
	}
	return rule.Unseen, ""
}

// readGuests reads the end of each guest's transcript, with its subagents' taken in.
func readGuests(sessions []*inventory.Session) (guests []rule.Guest) {
	for _, s := range sessions {
		turn, transcript := readSessionTurn(s.Session, s.Born)
		askQuestion(&turn, s.Session, transcript)
		var agents []claude.Subagent
		if transcript != "" {
			agents, _ = claude.ReadSubagents(transcript, s.Born) // A guest is only ever reported on.
		}
		for _, agent := range agents {
			turn.Open = cmp.Or(turn.Open, rule.ToolCall(agent.Open))
			if agent.Progress.After(turn.Moved) {
				turn.Moved = agent.Progress
			}
		}
		guests = append(guests, rule.Guest{
			Name: describeGuest(s), Process: rule.ProcessID(s.Running), Session: sessionFacts(s), Turn: turn,
			Replays: slices.Contains(s.Launch.Args, claude.OwnPrefix),
		})
	}
	return guests
}
