package main

import (
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/hooks"
)

func (c *call) hooksCommand() *node {
	return &node{
		Command: cli.Command{Name: "hooks", Usage: "install the hooks, and see where a cell's marker is"},
		example: "swarph hooks install activity-marker session-events",
		children: []*node{
			c.installCommand(), c.uninstallCommand(), c.listCommand(),
			c.markerPathCommand(), c.touchActivityCommand(), c.recordSessionCommand(),
		},
	}
}

func (c *call) touchActivityCommand() *node {
	return &node{
		Command: cli.Command{
			Name:   "touch-activity",
			Usage:  "the hook of activity-marker: refresh this session's marker",
			Action: c.hookAction(hooks.Touch),
		},
		about: "Claude Code runs this. It prints nothing and always exits 0; failures go to\n" +
			"~/.swarph/hook-errors.log.",
		example: "swarph hooks touch-activity </dev/null",
	}
}

func (c *call) recordSessionCommand() *node {
	return &node{
		Command: cli.Command{
			Name:   "record-session",
			Usage:  "the hook of session-events: journal a session's start or end",
			Action: c.hookAction(hooks.RecordSession),
		},
		about:   "Claude Code runs this. It touches no marker, prints nothing and always exits 0.",
		example: `echo '{"hook_event_name": "SessionEnd", "reason": "other"}' | swarph hooks record-session`,
	}
}

// hookAction runs a hook from a command line that runHook does not recognise.
func (c *call) hookAction(run hook) cli.ActionFunc {
	return func(*cli.Context) error {
		withDeadline(run, c.env, c.stdin)
		return nil
	}
}

type markerFlags struct {
	cell optional
	json bool
}

func (c *call) markerPathCommand() *node {
	var f markerFlags
	return &node{
		Command: cli.Command{
			Name:  "marker-path",
			Usage: "print the path of a cell's marker",
			Flags: []cli.Flag{
				optionalFlag("cell", "the cell with this `ROLE`, not this directory's", &f.cell),
				jsonFlag(&f.json),
			},
			Action: func(*cli.Context) error { return c.markerPath(f) },
		},
		about:   "Where the hook would touch nothing, it says why and exits 1.",
		example: "swarph hooks marker-path --cell researcher --json",
	}
}

// currentCell is the cell that the hook would refresh from here.
func (c *call) currentCell() (hooks.Cell, error) {
	dir, err := c.env.StartDir()
	if err != nil {
		return hooks.Cell{}, err
	}
	return hooks.NewResolver(c.env).FromDir(dir)
}

// workDir is the working directory, or "" if that is gone. A role can be resolved without it.
func workDir() string {
	dir, _ := os.Getwd()
	return dir
}

// namedCell is the cell that --cell names, or else the current one.
func (c *call) namedCell(role optional) (hooks.Cell, error) {
	if !role.given {
		return c.currentCell()
	}
	return hooks.NewResolver(c.env).FromRole(cellyaml.Role(role.text), workDir())
}

// markerReport is the JSON of "hooks marker-path".
type markerReport struct {
	Path         string        `json:"path"`
	Role         cellyaml.Role `json:"role"`
	Source       hooks.Source  `json:"source"`
	CellFile     string        `json:"cell_file"`
	Dir          string        `json:"dir"`
	LastActivity *time.Time    `json:"last_activity"`
	AgeSeconds   *int64        `json:"age_seconds"`
}

func (c *call) markerPath(f markerFlags) error {
	cell, err := c.namedCell(f.cell)
	if err != nil {
		return err
	}
	if err := hooks.NewResolver(c.env).CheckMarker(cell); err != nil {
		return err
	}
	last, err := cell.Touched()
	if err != nil {
		return err
	}
	if !f.json {
		c.say("%s", cell.Marker)
		return nil
	}
	journalled, err := hooks.LastEntry(c.env, cell.Role)
	if err != nil {
		c.report(err)
	}
	if journalled.Time.After(last) {
		last = journalled.Time
	}
	report := markerReport{
		Path:       cell.Marker,
		Role:       cell.Role,
		Source:     cell.Source,
		CellFile:   cell.File,
		Dir:        cell.Dir,
		AgeSeconds: secondsSince(last, time.Now()),
	}
	if !last.IsZero() {
		report.LastActivity = new(last.UTC())
	}
	return c.printJSON(report)
}
