package adopt

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/store"
)

// session is a live session of any kind.
type session struct {
	claude.Session
	// env is the client's own environment, or ours where that cannot be read.
	env hooks.Env
	// dir is where it was started, with links resolved.
	dir string
	// journal is the role that its hook last ran under, or "".
	journal cellyaml.Role
	// lineage is its process and those above it, up to the tmux server whose program is tmux.
	lineage  []int
	tmux     string
	teammate bool
}

// cell is what the session's hook would make of its directory now.
func (s session) cell() (hooks.Cell, error) { return hooks.NewResolver(s.env).FromDir(s.dir) }

// uses reports whether the session's hook writes to a role's journal. The journal is
// asked too, since a fallback role can come from the client's settings.
func (s session) uses(role cellyaml.Role) bool {
	cell, _ := s.cell()
	return cell.Role == role || cell.File == "" && s.journal == role
}

// sighting is a process's newest line in any journal.
type sighting struct {
	hooks.Entry
	role cellyaml.Role
}

// liveSessions returns the sessions of clients that share our HOME, oldest first. Any
// other client's hook would never read our registry.
func liveSessions(env hooks.Env) (live []session, err error) {
	table, err := proc.ReadTable()
	if err != nil {
		return nil, err
	}
	sightings, dirs, err := recall(env)
	if err != nil {
		return nil, err
	}
	ours := map[int]proc.Launch{}
	for pid := range table {
		if launch, _ := proc.ReadLaunch(pid); launch.Environ() == nil || file.SameDir(launch.Getenv("HOME"), env.Home()) {
			ours[pid], dirs[launch.Getenv("CLAUDE_CONFIG_DIR")] = launch, true
		}
	}
	dirs[claude.ConfigDir(env)], dirs[claude.DefaultConfigDir(env.Home())] = true, true
	domain := proc.Domain()
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		if !filepath.IsAbs(dir) {
			continue
		}
		files, err := claude.ReadSessions(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, f := range files {
			if launch, ok := ours[f.PID]; ok && f.Err == nil && !f.Spare && f.WrittenBy(table[f.PID].ID) && cmp.Or(f.PIDDomain, domain) == domain {
				live = append(live, newSession(env, table, f, launch, sightings[f.PID]))
				delete(ours, f.PID) // Two paths may lead to one directory.
			}
		}
	}
	sort.SliceStable(live, func(i, j int) bool { return live[i].Started.Before(live[j].Started) })
	return live, nil
}

// recall reads what the journals and the records know: the processes that ran the
// hook, and the config directories that have been in use.
func recall(env hooks.Env) (sightings map[int]sighting, configDirs map[string]bool, err error) {
	sightings, configDirs = map[int]sighting{}, map[string]bool{}
	resolver := hooks.NewResolver(env)
	registered, _ := resolver.Registered()
	roles, err := resolver.Known()
	for _, role := range roles {
		// In a shared journal, a quiet session's last line can be a long way back.
		window := int64(file.WholeLog)
		if slices.Contains(registered, role) {
			window = 32 << 10
		}
		// What cannot be read here is the cell's own fault, which status reports.
		_ = hooks.ReadJournal(env, role, window, func(e hooks.Entry) bool {
			if e.Time.After(sightings[e.PID].Time) {
				sightings[e.PID], configDirs[claude.ConfigDirOf(e.Transcript)] = sighting{e, role}, true
			}
			return true
		})
		record, _ := store.Files{Env: env}.Load(role)
		configDirs[record.Client.Conversation.ConfigDir] = true
	}
	return sightings, configDirs, err
}

func newSession(env hooks.Env, table proc.Table, f claude.Session, launch proc.Launch, seen sighting) session {
	s := session{Session: f, env: env, dir: f.Cwd, teammate: claude.LeadOf(launch) != ""}
	for p := range table.Lineage(f.PID) {
		if tmux.IsProgram(p.Name) {
			server, _ := proc.ReadLaunch(p.PID)
			s.tmux = cmp.Or(server.Executable, "tmux")
			break
		}
		s.lineage = append(s.lineage, p.PID)
	}
	if launch.Environ() != nil {
		s.env = launch.Getenv
	}
	// The session file follows the session into a worktree, but the hook goes by
	// where it was started.
	switch repository := claude.OutsideWorktree(f.Cwd); {
	case seen.ProjectDir != "" && !seen.Time.Before(f.Started):
		s.dir, s.journal = seen.ProjectDir, seen.role
	case file.SameDir(repository, launch.Getenv("PWD")) && !slices.ContainsFunc(launch.Args, asksForWorktree):
		s.dir = repository
	}
	s.dir = file.RealPath(s.dir)
	return s
}

func asksForWorktree(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return name == "--worktree" || name == "-w"
}
