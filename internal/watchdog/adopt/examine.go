package adopt

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/rule"
)

const (
	roleTaken     = "role %s is already that of %s. Put another in %s, then: swarph adopt"
	howToSeparate = `To protect it too, start it in a directory of its own ("claude --worktree" makes one)`
)

// examine sets a client against the cells that there are. The report is that of the cell
// in whose directory it was started, if there is one.
func (p *Plan) examine(ctx context.Context, client *inventory.Session, report watchdog.Report) *Candidate {
	place, placeErr := p.inv.Place(ctx, client.PID)
	c := &Candidate{
		Standing:    New,
		Dir:         client.Dir,
		PID:         client.PID,
		SessionID:   cmp.Or(p.inv.Holder(client), client).ID,
		ConfigDir:   client.ConfigDir,
		TmuxSession: place.Pane().PlainSession(),
		client:      client,
		pane:        place.Pane(),
	}
	if place.Found() {
		c.TmuxSocket = place.Server.Socket
	}
	own := c.isOwnOf(report)
	if own {
		c.Dir = report.Cell.Dir
	}
	c.file = p.cells.byDir[c.Dir].Path
	owner, remembered := p.cells.registeredOwner(client)
	_, dirErr := os.Stat(c.Dir)

	switch {
	case placeErr != nil:
		c.skip("its tmux server cannot be read: %v", placeErr)
	case !place.Found():
		c.skip("it is not in tmux. Exit it, run tmux, and there: %s", p.howToResume(c))
	case dirErr != nil:
		c.skip("its directory cannot be used: %v", dirErr)
	case !sharesRegistry(client.Env, p.dog.Machine.Env):
		c.skip("its hook reads another registry. To adopt it there: XDG_CONFIG_HOME=%s swarph adopt",
			command.Word(client.Env.ConfigHome()))
	case remembered && client.MovedFrom != "" && !file.Exists(owner.Cwd):
		c.followMove(owner)
	case client.CellErr != nil && (c.file != "" || hasBrokenCellFile(c.Dir)):
		c.skip("%v. Mend that file, then: swarph adopt", client.CellErr)
	case own && remembered && c.file != "":
		c.Role, c.Standing = report.Cell.Role, Known
		c.judge(report)
	case own:
		c.Role = report.Cell.Role
	case client.Cell.File != "" && file.SameDir(client.Cell.Dir, c.Dir):
		p.examineGuest(c, report)
	}
	return c
}

func sharesRegistry(theirs, ours hooks.Env) bool {
	return theirs.RegistryDir() == ours.RegistryDir() || file.SameDir(theirs.ConfigHome(), ours.ConfigHome())
}

// hasBrokenCellFile leaves out another program's cell.yaml, which gives way to a registration.
func hasBrokenCellFile(dir string) bool {
	_, err := cellyaml.Load(filepath.Join(dir, cellyaml.Name), "/")
	return err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, cellyaml.ErrForeign)
}

// followMove is for a cell's own client, whose directory has been moved from under it.
func (c *Candidate) followMove(owner registration) {
	if c.file != "" {
		c.skip("cell %s has moved here, but %s claims this directory. Remove that file, then: swarph adopt",
			owner.role(), c.file)
		return
	}
	c.Role, c.file, c.MovedFrom = owner.role(), owner.Path, owner.Cwd
}

// examineGuest is for a session in a cell's own directory that the watchdog does not
// take for the cell. It can be given to a cell that has no use for another client.
func (p *Plan) examineGuest(c *Candidate, report watchdog.Report) {
	cell, hadClient := c.client.Cell, report.Client.Known()
	naming, _ := cellyaml.Load(cell.File, p.dog.Machine.Env.Home()) // The resolver has just read it.
	if naming.TmuxSession == "" {
		naming = p.cells.byDir[c.Dir].File
	}
	switch {
	case report.Cell.Dir != "" && !file.SameDir(report.Cell.Dir, c.Dir):
		c.skip(roleTaken, cell.Role, report.Cell.Dir, cell.File)
	case report.Live:
		c.skip("it shares its directory with cell %s (pid %d). %s", cell.Role, report.PID, howToSeparate)
	case hadClient && report.State == rule.Dead:
		c.skip("cell %s is dead, and is due a respawn. To have this session take its place: "+
			"swarph stop %[1]s && swarph adopt", cell.Role)
	case hadClient && report.State != rule.Stopped:
		c.skip("cell %s is %s: %s. To see more: swarph status %[1]s", cell.Role, report.State, report.Evidence[0])
	case !hadClient && naming.TmuxSession != "" && !c.pane.InSession(naming.TmuxSession):
		c.skip("cell %s belongs in tmux session %q. Take tmux_session out of %s, then: swarph adopt",
			cell.Role, naming.TmuxSession, naming.Path)
	default:
		c.Role = cell.Role
	}
}

// skipSeconds leaves each directory to the oldest of its new sessions, as a pass would.
func (p *Plan) skipSeconds() {
	first := map[string]*Candidate{}
	for _, c := range p.with(New) {
		older := first[c.Dir]
		if older != nil {
			c.skip("it shares its directory with pid %d. %s", older.PID, howToSeparate)
		} else {
			first[c.Dir] = c
		}
	}
}

// ClientCommand is what the user types to run a client on a config directory.
func ClientCommand(env hooks.Env, configDir string) string {
	if file.SameDir(configDir, claude.ConfigDir(env)) {
		return "claude"
	}
	return "CLAUDE_CONFIG_DIR=" + command.Word(configDir) + " claude"
}

// howToResume is a command line that carries a session's conversation on.
func (p *Plan) howToResume(c *Candidate) string {
	client := ClientCommand(p.dog.Machine.Env, c.ConfigDir)
	line := "cd " + command.Word(c.Dir) + " && "
	job := c.client.ParkedJobID
	if job != "" {
		line += client + " stop " + job + " && "
	}
	// A parked conversation has a transcript under its new id only from its next prompt.
	ids := []string{c.SessionID, c.client.ID}
	i := slices.IndexFunc(ids, func(id string) bool {
		resumable, _ := claude.Resumable(c.ConfigDir, id) // What cannot be read cannot be resumed.
		return resumable
	})
	if i < 0 {
		return line + client
	}
	return line + client + " --resume " + ids[i]
}
