package launch

import (
	"path/filepath"
	"strings"

	"swarph/internal/proc"
	"swarph/internal/tmux"
)

// shells are patterns for the names of shells' processes.
const shells = "sh ash dash bash zsh zsh-* fish csh tcsh ksh ksh93 mksh nu elvish xonsh pwsh login"

// paneProcesses returns a client and its ancestors up to its pane's first process, and
// the tmux server. Both are empty for a client that is not in tmux.
func paneProcesses(client proc.ID, table proc.Table) (pane []proc.Process, server proc.Process) {
	for p := range table.Lineage(client.PID) {
		if tmux.IsProgram(p.Name) && len(pane) > 0 {
			return pane, p
		}
		pane = append(pane, p)
	}
	return nil, proc.Process{}
}

// surroundings says what a client has about it that a new pane of the same server
// would not, each as the end of a sentence that begins "its client".
func surroundings(pane []proc.Process, server proc.Process) (obstacles []string) {
	if len(pane) == 0 {
		return nil
	}
	if limits := proc.Confinement(pane[0].PID, server.PID); len(limits) > 0 {
		obstacles = append(obstacles, "ran confined ("+strings.Join(limits, ", ")+")")
	}
	for _, p := range pane[1:] {
		if name := wrapperName(p); name != "" {
			obstacles = append(obstacles, "ran under "+name)
		}
	}
	return obstacles
}

// wrapperName names a process that may have changed how the client runs. It is "" for
// swarph's pane program, a shell that runs no script, and npm's way of starting the
// client. The name never includes arguments, which may be secret.
func wrapperName(p proc.Process) string {
	started, _ := proc.ReadLaunch(p.PID)
	script := scriptOf(started.Args)
	isShell := matches(p.Name, shells)
	isNpm := p.Name == "npm" || strings.HasPrefix(p.Name, "npm ")
	isLauncher := isRuntime(started.Executable) && matches(filepath.Base(script), "claude cli-wrapper.cjs cli.js")
	switch {
	case isPaneProgram(started), isNpm, isLauncher, isShell && script == "":
		return ""
	case isShell && !strings.ContainsAny(script, " ="):
		return filepath.Base(script)
	}
	return p.Name
}

// scriptOf returns the file that an interpreter was asked to run, or "".
func scriptOf(args []string) string {
	const (
		takesValue   = `^(--rcfile|--init-file|--init-command|[-+][a-z]*[oOC])$`
		takesCommand = `^(--command|-[a-zA-Z]*c)`
	)
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case like(arg, takesValue):
			i++
		case like(arg, takesCommand):
			return ""
		case !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+"):
			return arg
		}
	}
	return ""
}
