package main

import (
	"fmt"
	"io"

	"swarph/internal/watchdog/launch"
)

// isPane reports whether swarph has been run as the program of a pane that it opened.
// Nobody types that command, so it has no help.
func isPane(args []string) bool { return launch.IsPaneCommand(args) }

// runPane returns only if the pane can neither run a client nor wait for the next.
func runPane(args []string, stderr io.Writer) exitCode {
	fmt.Fprintf(stderr, "swarph: %v\n", launch.RunPane(args))
	return exitFailed
}
