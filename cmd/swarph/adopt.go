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
			Name:  "adopt",
			Usage: "make cells of the sessions that are already running",
			Flags: []cli.Flag{
				yesFlag(&f.yes),
				switchFlag("dry-run", "show the table and write nothing", &f.dryRun),
				jsonFlag(&f.json),
			},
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
	plan, err := c.survey(ctx)
	if err != nil {
		return err
	}
	result := adoption{Sessions: plan.Candidates, Unhooked: c.unhooked(plan.Candidates), DryRun: f.dryRun}
	fresh := plan.Count(adopt.New)
	asks := !f.yes && !f.dryRun && fresh > 0
	if !f.json {
		c.printCandidates(c.stdout, plan.Candidates)
	} else if asks && isTerminal(c.stdin) {
		c.printCandidates(c.stderr, plan.Candidates)
	}
	if asks {
		err = c.consent("Adopt "+sessions(fresh)+"?", "swarph adopt --yes")
	}
	if err == nil && !f.dryRun {
		result.Forgotten, err = applyAdoption(ctx, plan)
	}
	if f.json {
		return cmp.Or(err, c.printJSON(result))
	}
	c.printAdoption(result, plan)
	return err
}

// adoptRunning is adopt as a step of setup, which asks and sees to the rest itself.
func (c *call) adoptRunning(ctx context.Context, dryRun bool) error {
	plan, err := c.survey(ctx)
	if err != nil {
		return err
	}
	switch fresh := plan.Count(adopt.New); {
	case fresh == 0:
		c.say("There is no new session to adopt.")
	case dryRun:
		c.printCandidates(c.stdout, plan.Candidates)
		c.say("Would adopt %s.", sessions(fresh))
	default:
		_, err = applyAdoption(ctx, plan)
		c.say("Adopted %s.", sessions(plan.Count(adopt.Adopted)))
	}
	c.printUnprotected(plan.Candidates)
	return err
}

func (c *call) survey(ctx context.Context) (*adopt.Plan, error) {
	w := c.newWatchdog()
	w.FollowWatchdog, w.CheckCredentials = true, true
	if err := c.ready(w); err != nil {
		return nil, err
	}
	return adopt.Survey(ctx, w)
}

// applyAdoption is an error if any session could not be adopted.
func applyAdoption(ctx context.Context, plan *adopt.Plan) (forgotten []cellyaml.Role, err error) {
	if plan.Count(adopt.New) == 0 {
		return nil, nil
	}
	forgotten, err = plan.Apply(ctx)
	failed := plan.Count(adopt.Failed)
	if failed > 0 {
		err = errors.Join(err, errors.New(sessions(failed)+" could not be adopted"))
	}
	return forgotten, err
}

// consent asks at the terminal. Without one it refuses, and names the command that says yes.
func (c *call) consent(question, withYes string) error {
	if !isTerminal(c.stdin) {
		err := errors.New("there is no terminal to ask at; nothing was written")
		return message.WithHint(err, "to go ahead: "+withYes)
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
	rest, inHome := strings.CutPrefix(path, c.env.Home())
	if inHome && (rest == "" || rest[0] == '/') {
		return "~" + rest
	}
	return path
}

func (c *call) printCandidates(out io.Writer, candidates []*adopt.Candidate) {
	if len(candidates) == 0 {
		return
	}
	table := message.Table{{"ROLE", "DIRECTORY", "TMUX", "PID", ""}}
	for _, s := range candidates {
		role, tmuxSession := cmp.Or(string(s.Role), "-"), cmp.Or(s.TmuxSession, "-")
		table = append(table, []string{role, c.short(s.Dir), tmuxSession, strconv.Itoa(s.PID), c.standingOf(s)})
	}
	fmt.Fprintln(out, table)
}

func (c *call) standingOf(s *adopt.Candidate) string {
	switch {
	case s.Standing == adopt.Known:
		return "already a cell"
	case s.Standing == adopt.Skipped:
		return "cannot be adopted"
	case s.MovedFrom != "":
		return "moved from " + c.short(s.MovedFrom)
	}
	return "new"
}

func (c *call) printUnprotected(candidates []*adopt.Candidate) {
	for _, s := range candidates {
		if s.Unprotected != "" {
			name := cmp.Or(string(s.Role), fmt.Sprintf("pid %d in %s", s.PID, c.short(s.Dir)))
			c.say("%s is not protected: %s", name, s.Unprotected)
		}
	}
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
		c.say("Forgot the fallback role %s, whose client is now a cell of its own.", role)
	}
	for _, s := range result.Sessions {
		if s.MovedFrom != "" && s.Standing == adopt.Adopted {
			c.say("The hook of %s still has the old directory, and fails until: swarph restart %[1]s", s.Role)
		}
	}
	c.printUnprotected(result.Sessions)
	for _, settings := range result.Unhooked {
		install := "swarph hooks install activity-marker session-events"
		if settings != claude.SettingsPath(c.env) {
			install += " --settings " + command.Word(settings)
		}
		c.say("The hook is not installed in %s. To install it: %s", c.short(filepath.Dir(settings)), install)
	}
	installed, _ := c.serviceManager().Installed() // doctor reports a service that cannot be read.
	if adopted > 0 && !installed {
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
		target := installer.Target{Home: c.env.Home(), Settings: settings}
		status, _ := target.Status(bundles.ActivityMarker(binary))
		return status.State == installer.Installed || status.State == installer.Outdated
	})
}
