package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"swarph/bundles"
	"swarph/cellyaml"
	"swarph/installer"
	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/message"
	"swarph/internal/watchdog/adopt"
)

type adoptFlags struct{ yes, dryRun, json bool }

func yesFlag(value *bool) cli.Flag {
	yes := switchFlag("yes", "do not ask", value)
	yes.Aliases = []string{"y"}
	return yes
}

func (c *call) adoptCommand() *node {
	var f adoptFlags
	return &node{
		Command: cli.Command{
			Name: "adopt", Usage: "make cells of the sessions that are already running",
			Flags:  []cli.Flag{yesFlag(&f.yes), switchFlag("dry-run", "show the table and write nothing", &f.dryRun), jsonFlag(&f.json)},
			Action: func(ctx *cli.Context) error { return c.adopt(ctx.Context, f) },
		},
		about: "Shows a role for each live session, and asks. Then it registers each where it is, and remembers\n" +
			"its launch. It restarts nothing, types nothing and writes nothing in a repository.",
		example: "swarph adopt\nswarph adopt --dry-run --json",
	}
}

// adoption is what adopt has to report.
type adoption struct {
	Sessions  []*adopt.Candidate `json:"sessions"`
	Forgotten []cellyaml.Role    `json:"forgotten,omitempty"`
	// Unhooked are the settings files in use that do not bind the hook.
	Unhooked []string `json:"settings_without_hook,omitempty"`
	DryRun   bool     `json:"dry_run"`
}

func (c *call) adopt(ctx context.Context, f adoptFlags) error {
	w := c.newWatchdog()
	w.FollowWatchdog, w.CheckCredentials = true, true
	if err := c.ready(w); err != nil {
		return err
	}
	plan, err := adopt.Survey(ctx, w)
	if err != nil {
		return err
	}
	result := adoption{Sessions: plan.Candidates, Unhooked: c.unhooked(plan.Candidates), DryRun: f.dryRun}
	fresh, asks := plan.Count(adopt.New), !f.yes && !f.dryRun && plan.Count(adopt.New) > 0
	if !f.json {
		c.printCandidates(c.stdout, plan.Candidates)
	} else if asks && isTerminal(c.stdin) {
		c.printCandidates(c.stderr, plan.Candidates)
	}
	if asks {
		err = c.consent("Adopt "+sessions(fresh)+"?", "swarph adopt --yes")
	}
	if err == nil && !f.dryRun && fresh > 0 {
		result.Forgotten, err = plan.Apply(ctx)
	}
	if failed := plan.Count(adopt.Failed); failed > 0 {
		err = errors.Join(err, errors.New(sessions(failed)+" could not be adopted"))
	}
	if f.json {
		return cmp.Or(err, c.printJSON(result))
	}
	c.printAdoption(result, plan)
	return err
}

// consent asks at the terminal. Without one it refuses, and names the command that says yes.
func (c *call) consent(question, withYes string) error {
	if !isTerminal(c.stdin) {
		return message.WithHint(errors.New("there is no terminal to ask at; nothing was written"), "to go ahead: "+withYes)
	}
	return c.confirm(question)
}

func sessions(n int) string {
	if n == 1 {
		return "1 session"
	}
	return strconv.Itoa(n) + " sessions"
}

// short writes a path as a person would.
func (c *call) short(path string) string {
	if rest, ok := strings.CutPrefix(path, c.env.Home()); ok && (rest == "" || rest[0] == '/') {
		return "~" + rest
	}
	return path
}

func (c *call) printCandidates(out io.Writer, candidates []*adopt.Candidate) {
	if len(candidates) == 0 {
		return
	}
	standing := map[adopt.Standing]string{adopt.New: "new", adopt.Known: "already a cell", adopt.Skipped: "cannot be adopted"}
	table := message.Table{{"ROLE", "DIRECTORY", "TMUX", "PID", ""}}
	for _, s := range candidates {
		table = append(table, []string{cmp.Or(string(s.Role), "-"), c.short(s.Dir), cmp.Or(s.TmuxSession, "-"), strconv.Itoa(s.PID), standing[s.Standing]})
	}
	fmt.Fprintln(out, table)
}

func (c *call) printAdoption(result adoption, plan *adopt.Plan) {
	adopted := plan.Count(adopt.Adopted)
	switch fresh := plan.Count(adopt.New); {
	case len(result.Sessions) == 0:
		c.say("No Claude Code session is running. Start one in tmux, then: swarph adopt")
	case adopted > 0:
		c.say("Adopted %s.", sessions(adopted))
	case fresh > 0 && result.DryRun:
		c.say("Dry run: %s would be adopted. Nothing was written.", sessions(fresh))
	case fresh+plan.Count(adopt.Failed) == 0:
		c.say("There is nothing new to adopt.")
	}
	for _, role := range result.Forgotten {
		c.say("Forgot the fallback role %s, which no session uses now.", role)
	}
	for _, s := range result.Sessions {
		if s.Unprotected != "" {
			c.say("%s is not protected: %s", cmp.Or(string(s.Role), fmt.Sprintf("pid %d in %s", s.PID, c.short(s.Dir))), s.Unprotected)
		}
	}
	for _, settings := range result.Unhooked {
		install := "swarph hooks install activity-marker"
		if settings != claude.SettingsPath(c.env) {
			install += " --settings " + command.Word(settings)
		}
		c.say("The hook is not installed in %s. To install it: %s", c.short(filepath.Dir(settings)), install)
	}
	if installed, _ := c.serviceManager().Installed(); adopted > 0 && !installed {
		c.say("To have them watched: swarph watchdog --install-service --all")
	}
}

// unhooked counts settings that cannot be read, since the client ignores those too.
func (c *call) unhooked(candidates []*adopt.Candidate) (files []string) {
	binary, _ := c.binary()
	for _, s := range candidates {
		files = append(files, claude.SettingsPath(c.env.With("CLAUDE_CONFIG_DIR", s.ConfigDir)))
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(settings string) bool {
		status, _ := installer.Target{Home: c.env.Home(), Settings: settings}.Status(bundles.ActivityMarker(binary))
		return status.State == installer.Installed || status.State == installer.Outdated
	})
}
