package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/message"
	"swarph/internal/proc"
	"swarph/internal/watchdog/store"
)

// ErrLive is the refusal to forget a role that a session is using.
var ErrLive = errors.New("is live")

// Files lists what Forget would remove: a role's registration, record and journal.
func Files(env hooks.Env, role cellyaml.Role) (paths []string, err error) {
	registry, registryErr := readRegistry(env)
	if err := cmp.Or(registryErr, checkUnused(env, role)); err != nil {
		return nil, err
	}
	older, newer := journalFiles(env, role)
	paths = []string{store.RecordPath(env, role), store.ScriptPath(env, role), older, newer}
	// The registration goes last, so that a run that is cut short leaves a cell to forget.
	for _, entry := range registry {
		if entry.role() == role {
			paths = append(paths, entry.Path)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	}), nil
}

// Forget removes a role's Files under its lock, and returns those that it removed.
func Forget(ctx context.Context, env hooks.Env, role cellyaml.Role) ([]string, error) {
	unlock, err := store.Files{Env: env}.Lock(ctx, role, store.LockPatience)
	if err != nil {
		return nil, fmt.Errorf("cell %s: %w", role, err)
	}
	defer unlock()
	paths, err := Files(env, role)
	for i, path := range paths {
		if err := os.Remove(path); err != nil {
			return paths[:i], err
		}
	}
	return paths, err
}

// checkUnused does not hold a session against a fallback role once it has a cell of its own.
func checkUnused(env hooks.Env, role cellyaml.Role) error {
	live, liveErr := liveSessions(env)
	clock, clockErr := proc.ReadClock()
	record, _ := store.Files{Env: env}.Load(role) // A garbled record is one reason to forget a cell.
	client := record.Client.Process
	running, pid := client.Boot == clock.Boot && proc.ID(client.ProcessID).Alive(), client.PID
	var guest session
	for _, s := range live {
		switch uses := s.uses(role); {
		case s.PID == pid:
			cell, _ := s.cell()
			running = running && (uses || cell.File == "")
		case uses:
			guest = s
		}
	}
	switch {
	case running:
		return message.WithHint(fmt.Errorf("cell %s %w (pid %d); nothing was removed", role, ErrLive, pid), "first: swarph stop "+string(role))
	case guest.PID != 0:
		return message.WithHint(fmt.Errorf("cell %s %w: a session in %s (pid %d) uses it; nothing was removed", role, ErrLive, guest.dir, guest.PID),
			"end that session, or see whether it can be a cell of its own: swarph adopt")
	}
	return cmp.Or(liveErr, clockErr)
}
