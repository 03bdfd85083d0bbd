package doctor

import (
	"context"
	"slices"

	"swarph/internal/command"
)

// testNotice runs the operator's notify command, if one was given, as a pass would.
func (e examination) testNotice(ctx context.Context) []Check {
	line := e.Cells.Commands.Notify
	if line == "" {
		return nil
	}
	cmd := command.Shell(line, slices.Clone(e.Cells.Environ), e.Cells.Deadline)
	cmd.Dir = e.env.Home()
	cmd.Env = append(cmd.Env, "SWARPH_CELL=doctor", "SWARPH_STATE=idle")
	cmd.Env = append(cmd.Env, "SWARPH_NOTICE=test", "SWARPH_MESSAGE=This is a test notice from swarph doctor. Nothing needs doing")
	if _, err := cmd.Output(ctx); err != nil {
		return []Check{found(Broken, command.Join("env", "SWARPH_MESSAGE=test", "sh", "-xc", line)+"  # shows where it fails", "the test notice failed: %v", err)}
	}
	return []Check{fine("the command took a test notice; see that it has reached you")}
}
