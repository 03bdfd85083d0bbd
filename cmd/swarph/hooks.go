package main

import (
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/cellyaml"
	"swarph/hooks"
)

type markerFlags struct {
	cell optional
	json bool
}

func (c *call) hooksCommand() *node {
	var f markerFlags
	return &node{
		Command: cli.Command{Name: "hooks", Usage: "install the activity marker, and see where it is"},
		example: "swarph hooks install activity-marker",
		children: []*node{
			c.installCommand(), c.uninstallCommand(), c.listCommand(),
			{
				Command: cli.Command{
					Name: "marker-path", Usage: "print the path of a cell's marker",
					Flags:  []cli.Flag{optionalFlag("cell", "the cell with this `ROLE`, not this directory's", &f.cell), jsonFlag(&f.json)},
					Action: func(*cli.Context) error { return c.markerPath(f) },
				},
				about:   "Where the hook would touch nothing, it says why and exits 1.",
				example: "swarph hooks marker-path --cell researcher --json",
			},
			{
				Command: cli.Command{
					Name: "touch-activity", Usage: "the hook: refresh this session's marker",
					Action: func(*cli.Context) error { withDeadline(hooks.Touch, c.env, c.stdin); return nil },
				},
				about:   "Claude Code runs this. It prints nothing and always exits 0; failures go to\n~/.swarph/hook-errors.log.",
				example: "swarph hooks touch-activity </dev/null",
			},
			{
				Command: cli.Command{
					Name: "record-session", Usage: "the hook of session-events: journal a session's start or end",
					Action: func(*cli.Context) error { withDeadline(hooks.RecordSession, c.env, c.stdin); return nil },
				},
				about:   "Claude Code runs this. It touches no marker, prints nothing and always exits 0.",
				example: `echo '{"hook_event_name": "SessionEnd", "reason": "other"}' | swarph hooks record-session`,
			},
		},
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

// workDir is "" if the working directory is gone, which a role survives.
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
	if journalled, err := hooks.LastEntry(c.env, cell.Role); err != nil {
		c.report(err)
	} else if journalled.Time.After(last) {
		last = journalled.Time
	}
	report := struct {
		Path         string        `json:"path"`
		Role         cellyaml.Role `json:"role"`
		Source       hooks.Source  `json:"source"`
		CellFile     string        `json:"cell_file"`
		Dir          string        `json:"dir"`
		LastActivity *time.Time    `json:"last_activity"`
		AgeSeconds   *int64        `json:"age_seconds"`
	}{cell.Marker, cell.Role, cell.Source, cell.File, cell.Dir, nil, secondsSince(last, time.Now())}
	if !last.IsZero() {
		report.LastActivity = new(last.UTC())
	}
	return c.printJSON(report)
}
