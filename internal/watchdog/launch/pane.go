package launch

import "errors"

// IsPaneCommand reports whether swarph's arguments ask for RunPane.
func IsPaneCommand(args []string) bool { return len(args) == 3 && args[0] == "pane" }

// RunPane is the program of a pane that swarph opened.
func RunPane([]string) error { return errors.New("no launch is waiting for this pane") }
