package doctor

import (
	"context"

	"swarph/hooks"
	"swarph/internal/command"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/rule"
)

// testNotice runs the operator's notify command, if one was given, as a pass would.
func (e examination) testNotice(ctx context.Context) []Check {
	line := e.Cells.Commands.Notify
	if line == "" {
		return nil
	}
	cell := probe.Cell{Snapshot: e.Cells.Snapshot(), Identity: probe.Identity{Cell: hooks.Cell{Role: "doctor", Dir: e.env.Home()}}}
	cmd := cell.Command(line, rule.Idle)
	cmd.Env = append(cmd.Env, "SWARPH_NOTICE=test", "SWARPH_MESSAGE=This is a test notice from swarph doctor. Nothing needs doing")
	if _, err := cmd.Output(ctx); err != nil {
		return []Check{found(Broken, command.Join("env", "SWARPH_MESSAGE=test", "sh", "-xc", line)+"  # shows where it fails", "the test notice failed: %v", err)}
	}
	return []Check{fine("the command took a test notice; see that it has reached you")}
}
