package adopt

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/tmux"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// examine sets a candidate against the cells that there are.
func (p *Plan) examine(ctx context.Context, c *Candidate) {
	cell, cellErr := p.resolver.FromDir(c.Dir)
	var report watchdog.Report
	if cell.File != "" {
		reports, _ := p.w.Status(ctx, cell.Role) // Only the listing of every cell can fail.
		report = reports[0]
	}
	client := report.Client
	own := report.Live && (client.Process.PID == c.PID || client.Place.Viewer.PID == c.PID)
	if own {
		c.Dir = report.Cell.Dir
	}
	entry, listed := p.registeredAt(c.Dir)
	c.file = entry.Path
	_, dirErr := os.Stat(c.Dir)
	switch {
	case len(c.panes) == 0:
		c.skip("it is not in tmux. Exit it, run tmux, and there: %s", p.howToResume(c))
	case dirErr != nil:
		c.skip("its directory cannot be used: %v", dirErr)
	case c.session.env.RegistryDir() != p.w.Env.RegistryDir() && !file.SameDir(c.session.env.ConfigHome(), p.w.Env.ConfigHome()):
		c.skip("its hook reads another registry. To adopt it there: XDG_CONFIG_HOME=%s swarph adopt", command.Word(c.session.env.ConfigHome()))
	case cellErr != nil && (listed || hasBrokenCellFile(c.Dir)):
		c.skip("%v. Mend that file, then: swarph adopt", cellErr)
	case own:
		c.Role, c.TmuxSession = cell.Role, report.Cell.TmuxSession
		record, _ := store.Files{Env: p.w.Env}.Load(cell.Role)
		if listed && record.Client.Process.ProcessID == client.Process.ProcessID {
			c.Standing = Known
			c.judge(report)
		}
	case cell.File != "" && file.SameDir(cell.Dir, c.Dir):
		p.examineGuest(c, cell, report)
	}
}

// examineGuest is for a session in a cell's own directory that the watchdog does not
// take for the cell. Often all that is missing is the name of its tmux session.
func (p *Plan) examineGuest(c *Candidate, cell hooks.Cell, report watchdog.Report) {
	naming, _ := cellyaml.Load(cell.File, p.w.Env.Home())
	if entry, listed := p.registeredAt(c.Dir); listed && naming.TmuxSession == "" {
		naming = entry.File
	}
	wanted := cmp.Or(naming.TmuxSession, string(cell.Role))
	switch {
	case !file.SameDir(report.Cell.Dir, c.Dir) && report.Cell.Dir != "":
		c.skip(roleTaken, cell.Role, report.Cell.Dir, cell.File)
	case report.Live:
		c.skip("it shares its directory with cell %s (pid %d). %s", cell.Role, report.PID, separate)
	case slices.ContainsFunc(c.panes, func(pane tmux.Pane) bool { return pane.InSession(wanted) }):
		c.skip("cell %s is %s: %s. To see more: swarph status %[1]s", cell.Role, report.State, report.Evidence[0])
	case naming.TmuxSession != "", c.file != "" && report.Client.Known():
		c.skip("cell %s belongs in tmux session %q. Put %q in %s, then: swarph adopt",
			cell.Role, wanted, sessionKey(c.TmuxSession), naming.Path)
	default:
		c.Role = cell.Role
	}
}

const (
	roleTaken = "role %s is already that of %s. Put another in %s, then: swarph adopt"
	separate  = `End one, or start it in a directory of its own ("claude --worktree" makes one), then: swarph adopt`
)

// skipRivals leaves out new sessions that share a directory. Which is the cell is for
// the user to say.
func (p *Plan) skipRivals() {
	fresh := p.with(New)
	for _, c := range fresh {
		if i := slices.IndexFunc(fresh, func(other *Candidate) bool { return other != c && file.SameDir(other.Dir, c.Dir) }); i >= 0 {
			c.skip("it shares its directory with pid %d. %s", fresh[i].PID, separate)
		}
	}
}

func (c *Candidate) judge(report watchdog.Report) {
	c.Protected, c.Unprotected = report.Unprotected == "", report.Unprotected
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
	client := ClientCommand(p.w.Env, c.ConfigDir)
	line := "cd " + command.Word(c.Dir) + " && "
	if job := c.session.ParkedJobID; job != "" {
		line += client + " stop " + job + " && "
	}
	// A parked conversation has a transcript under its new id only from its next prompt.
	for _, id := range []string{c.SessionID, c.session.ID} {
		if resumable, _ := claude.Resumable(c.ConfigDir, id); resumable {
			return line + client + " --resume " + id
		}
	}
	return line + client
}

// panesOf returns a client's pane, once for each tmux session that holds it. A client
// that runs under another has none of its own.
func (p *Plan) panesOf(ctx context.Context, s session) (tmux.Server, []tmux.Pane, error) {
	var c rule.Client
	c.Place.Socket, c.Place.Tmux, c.Launch.Path = tmux.SocketOf(s.env("TMUX")), s.tmux, s.env("PATH")
	nested := slices.ContainsFunc(p.live, func(other session) bool { return other.PID != s.PID && slices.Contains(s.lineage, other.PID) })
	if s.tmux == "" || nested {
		return tmux.Server{}, nil, nil
	}
	if socket := c.Place.Socket; socket != "" && !filepath.IsAbs(socket) {
		return tmux.Server{}, nil, fmt.Errorf(`it was started with the relative socket %q; give "tmux -S" a full path`, socket)
	}
	server := p.w.Tmux(c)
	panes, err := server.List(ctx)
	return server, slices.DeleteFunc(panes, func(pane tmux.Pane) bool { return !slices.Contains(s.lineage, pane.PID) }), err
}
