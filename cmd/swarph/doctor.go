package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"swarph/internal/doctor"
	"swarph/internal/message"
	"swarph/internal/watchdog/spec"
)

type doctorFlags struct {
	reportFlags
	testNotice bool
	notifyCmd  string
}

func (c *call) doctorCommand() *node {
	var f doctorFlags
	return &node{
		Command: cli.Command{
			Name:  "doctor",
			Usage: "say whether the hook works and every cell would be recovered tonight",
			Flags: append(f.flags(),
				switchFlag("test-notice", "send a test notice in the ways that the watchdog has", &f.testNotice),
				textFlag("notify-cmd", "send a test notice through this shell `COMMAND`", &f.notifyCmd)),
			Action: func(ctx *cli.Context) error { return c.doctor(ctx.Context, f) },
		},
		about: "It fires the installed hook at a throwaway cell, and runs your login shell to see whether each cell\n" +
			"would come back as itself. It starts no client, and changes nothing of yours.\n" +
			"It exits 1 if anything is broken. A \"fix\" is a command to paste.",
		example: "swarph doctor\nswarph doctor --test-notice",
	}
}

func (c *call) doctor(ctx context.Context, f doctorFlags) error {
	diagnosis, err := c.diagnose(ctx, f)
	if err != nil {
		return err
	}
	if f.json {
		return cmp.Or(c.printJSON(diagnosis), exitFor(diagnosis))
	}
	return c.printDiagnosis(diagnosis, doctor.Broken, doctor.Warning, doctor.CouldNotCheck, doctor.OK)
}

// doctorVerdict prints doctor's verdict and the checks that are not ok. It returns doctor's exit code.
func (c *call) doctorVerdict(ctx context.Context) error {
	diagnosis, err := c.diagnose(ctx, doctorFlags{})
	if err != nil {
		return err
	}
	return c.printDiagnosis(diagnosis, doctor.Broken, doctor.Warning, doctor.CouldNotCheck)
}

func (c *call) diagnose(ctx context.Context, f doctorFlags) (doctor.Diagnosis, error) {
	cells := c.newWatchdog()
	cells.CheckCredentials = true
	target, targetErr := c.target(f.settings)
	binary, binaryErr := c.binary()
	if err := cmp.Or(targetErr, binaryErr, c.ready(cells)); err != nil {
		return doctor.Diagnosis{}, err
	}

	d := doctor.Doctor{
		Target:  target,
		Cells:   cells,
		Config:  c.config,
		Service: c.serviceManager(),
		JobEnv:  c.jobEnv(),
		Binary:  binary,
		Version: version,
	}
	switch {
	case f.testNotice:
		d.TestNotice = new(c.testSender(c.config, f.notifyCmd))
	case f.notifyCmd != "":
		d.TestNotice = new(c.testSender(spec.Config{}, f.notifyCmd))
	}
	return d.Run(ctx), nil
}

// printDiagnosis prints the verdict, and then the checks that have these statuses, in this order.
func (c *call) printDiagnosis(d doctor.Diagnosis, statuses ...doctor.Status) error {
	var table message.Table
	for _, status := range statuses {
		for _, check := range d.Checks {
			if check.Status == status {
				table = append(table, checkRows(check)...)
			}
		}
	}
	text := d.Verdict + "\n"
	if len(table) > 0 {
		text += "\n" + table.String()
	}
	_, err := fmt.Fprint(c.stdout, text)
	return cmp.Or(err, exitFor(d))
}

func checkRows(check doctor.Check) message.Table {
	rows := message.Table{{string(check.Status), check.Name, check.Detail}}
	if check.Fix != "" {
		rows = append(rows, []string{"", "", "fix: " + check.Fix})
	}
	if check.Advice != "" {
		rows = append(rows, []string{"", "", "advice: " + check.Advice})
	}
	return rows
}

func exitFor(d doctor.Diagnosis) error {
	if d.Sound {
		return exitOK
	}
	return exitFailed
}
