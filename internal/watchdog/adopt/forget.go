package adopt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/proc"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/store"
)

// Stored is what swarph keeps of one cell.
type Stored struct {
	Role cellyaml.Role
	// Files are its record, journal and registration, as far as they exist.
	Files []string
	// CellFile is a cell.yaml that gives the role, and that Forget leaves.
	CellFile string
	// Running are the live sessions of the cell and in its directory, which Forget leaves running.
	Running []*inventory.Session

	conversation string
}

// Lookup finds what is stored of some cells, broken ones too.
func Lookup(env hooks.Env, inv *inventory.Inventory, roles []cellyaml.Role) ([]Stored, error) {
	registry, err := readRegistry(env)
	if err != nil {
		return nil, err
	}
	var all []Stored
	for _, role := range roles {
		// A garbled record or a broken cell file is one reason to forget a cell.
		record, _ := store.Files{Env: env}.Load(role)
		cell, _ := inv.Resolver.FromRole(role, "")
		stored := Stored{Role: role, Files: filesOf(env, role, registry), conversation: record.Client.Conversation.ID}
		if cell.Source == hooks.SourceCellFile {
			stored.CellFile = cell.File
		}
		if cell.File != "" {
			stored.Running = slices.Clone(inv.StartedIn(cell.Dir))
		}
		client := inv.Process(record.Client.Process.PID)
		isOwn := client.Live() && client.Running == proc.ID(record.Client.Process.ProcessID)
		if isOwn && !slices.Contains(stored.Running, client) {
			stored.Running = append(stored.Running, client)
		}
		all = append(all, stored)
	}
	return all, nil
}

func filesOf(env hooks.Env, role cellyaml.Role, registry []registration) []string {
	journal := filepath.Join(env.StateDir(), "activity", string(role)+".jsonl")
	paths := []string{store.RecordPath(env, role), journal + ".1", journal}
	// The registration goes last, so that a run that is cut short leaves a cell to forget.
	for _, entry := range registry {
		if entry.role() == role {
			paths = append(paths, entry.Path)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
}

// Forget removes a cell's files at the operator's word. No pass adopts its sessions again.
func Forget(ctx context.Context, env hooks.Env, cell Stored) error {
	return withMemory(ctx, env, store.LockPatience, func(m *memory) error {
		m.decline(cell)
		delete(m.Adopted, cell.Role)
		// On a full disk, removing the files is what makes room.
		saveErr := m.save()
		if err := remove(ctx, env, cell.Role, cell.Files); err != nil {
			return err
		}
		if saveErr != nil {
			return m.save()
		}
		return nil
	})
}

// remove removes files of a cell's under its lock.
func remove(ctx context.Context, env hooks.Env, role cellyaml.Role, paths []string) error {
	unlock, err := store.Files{Env: env}.Lock(ctx, role, store.LockPatience)
	if err != nil {
		return fmt.Errorf("cell %s: %w", role, err)
	}
	defer unlock()
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
