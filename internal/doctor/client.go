package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/watchdog"
)

// client is all that decides whether a client runs the user's hooks.
type client struct {
	// name is what it is called in a sentence.
	name string
	// relaunchAdvice is how to be rid of one of its flags or variables.
	relaunchAdvice string
	// settings is the user's file that it loads. dir is where it was started, if known.
	settings, dir string
	flags         []claude.Flag
	getenv        func(string) string
}

// clientOf describes a cell's live client, or else the one that a respawn would start.
func (e *examination) clientOf(r watchdog.Report) client {
	remembered := r.Client.Launch
	c := client{
		name:           "cell " + string(r.Cell.Role),
		relaunchAdvice: fmt.Sprintf("run swarph stop %s, and start its client by hand without that", r.Cell.Role),
		settings:       e.Target.Settings,
		dir:            r.Cell.Dir,
		flags:          claude.ParseFlags(remembered.Flags),
		getenv:         func(name string) string { return remembered.Variables[name] },
	}
	configDir := r.Client.Conversation.ConfigDir
	pid := cmp.Or(r.Client.Place.Viewer.PID, r.PID)
	if r.Guest {
		pid = r.PID
		c.relaunchAdvice = fmt.Sprintf("exit that session (pid %d), and start it again without that", pid)
	}

	launch, _ := proc.ReadLaunch(pid) // If it cannot be read, what is remembered stands.
	if isRunning(r) && launch.Environ() != nil {
		if r.Guest {
			configDir = claude.ConfigDir(launch.Getenv)
		}
		c.flags = claude.ParseFlags(launch.Args)
		c.getenv = launch.Getenv
		c.dir = cmp.Or(claude.ReadSession(configDir, r.PID).Cwd, c.dir)
	}

	// Doctor's --settings stands for the file of doctor's own config directory, and of no other.
	ours := claude.ConfigDir(e.env)
	if filepath.IsAbs(configDir) && configDir != ours && !file.SameDir(configDir, ours) {
		c.settings = filepath.Join(configDir, "settings.json")
	}
	return c
}

// flag returns the last value that the client was given for a flag.
func (c client) flag(name string) (value string, given bool) {
	for _, flag := range c.flags {
		if flag.Name() == name {
			value = strings.Join(flag.Values(), "")
			given = true
		}
	}
	return value, given
}

func (c client) loads(s source) bool {
	sources, given := c.flag("--setting-sources")
	return !given || strings.Contains(sources, string(s))
}
