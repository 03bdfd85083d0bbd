package launch

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/tmux"
	"swarph/internal/watchdog/rule"
)

// choicesVariable hands a resumed client the flags that it was not given again, so
// that they are still known after the next crash. It holds a pid, a space and JSON.
const choicesVariable = "SWARPH_LAUNCH_CHOICES"

// Capture reads how a live client was started. dir is where that was.
func Capture(pid int, table proc.Table, dir string) (rule.Launch, error) {
	started, err := proc.ReadLaunch(pid)
	if err != nil {
		return rule.Launch{}, err
	}
	env := parseEnvironment(started.Environ())
	program, args := splitProgram(started, dir)
	l := rule.Launch{Dir: dir, Program: program, Path: env["PATH"]}

	var secrets []string
	if len(env) == 0 {
		l.Obstacles = append(l.Obstacles, "had an environment that could not be read")
	} else {
		secrets = keepVariables(&l, env)
	}

	lineage := slices.Collect(table.Lineage(pid))
	if server := slices.IndexFunc(lineage, func(p proc.Process) bool { return tmux.IsProgram(p.Name) }); server > 0 {
		l.Obstacles = append(l.Obstacles, surroundings(lineage[:server], lineage[server])...)
		if running, _ := proc.ReadLaunch(lineage[server].PID); running.Executable != "" && env["TMUX"] != "" {
			l.Tmux = []string{running.Executable, "-S", tmux.SocketOf(env["TMUX"])}
		}
	}

	for _, flag := range originalFlags(claude.ParseFlags(args), env, lineage) {
		if slices.ContainsFunc(flag.Values(), func(value string) bool { return isSecretValue(flag.Name(), value, secrets) }) {
			l.Obstacles = append(l.Obstacles, "had what may be a secret in "+flag.Name()+", which is not stored")
		} else {
			l.Flags = append(l.Flags, flag...)
		}
	}
	return l, nil
}

// keepVariables records an environment, and returns the values that it left out.
func keepVariables(l *rule.Launch, env environment) (secrets []string) {
	l.Salt, l.Variables, l.Secrets = fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64()), map[string]string{}, map[string]string{}
	for name, value := range env {
		switch {
		case matches(name, ambient), chooses(name) && isPlain(name, value):
			l.Variables[name] = value
		case chooses(name):
			l.Secrets[name], secrets = fingerprint(l.Salt, name, value), append(secrets, value)
		case name != "" && !matches(name, transient+" "+local):
			l.Others = append(l.Others, name)
		}
	}
	slices.Sort(l.Others)
	return secrets
}

// originalFlags undoes what a respawn did to the flags. The pid keeps a variable
// that has leaked into another tmux server from speaking for its clients.
func originalFlags(flags []claude.Flag, env environment, lineage []proc.Process) []claude.Flag {
	pid, encoded, _ := strings.Cut(env[choicesVariable], " ")
	var choices []string
	if json.Unmarshal([]byte(encoded), &choices) != nil || !slices.ContainsFunc(lineage, func(p proc.Process) bool { return strconv.Itoa(p.PID) == pid }) {
		return flags
	}
	return append(claude.ParseFlags(choices), slices.DeleteFunc(flags, claude.Flag.IsChoice)...)
}

// surroundings says what a client has about it that a new pane of the same server
// would not. pane runs from the client up to the pane's first process.
func surroundings(pane []proc.Process, server proc.Process) (obstacles []string) {
	if limits := proc.Confinement(pane[0].PID, server.PID); len(limits) > 0 {
		obstacles = append(obstacles, "ran confined ("+strings.Join(limits, ", ")+")")
	}
	for _, p := range pane[1:] {
		if name := wrapper(p); name != "" {
			obstacles = append(obstacles, "ran under "+name)
		}
	}
	return obstacles
}

// wrapper names a process, unless it is a shell that runs no script or npm's way of
// starting the client. Its arguments may be secret.
func wrapper(p proc.Process) string {
	started, _ := proc.ReadLaunch(p.PID)
	operand := scriptOf(started.Args)
	switch shell := matches(p.Name, "sh ash dash bash zsh zsh-* fish csh tcsh ksh ksh93 mksh nu elvish xonsh pwsh login"); {
	case shell && operand == "", p.Name == "npm", strings.HasPrefix(p.Name, "npm "):
		return ""
	case shell && !strings.ContainsAny(operand, " ="):
		return filepath.Base(operand)
	case isRuntime(started.Executable) && matches(filepath.Base(operand), "claude cli-wrapper.cjs cli.js"):
		return ""
	}
	return p.Name
}

// scriptOf returns the file that an interpreter was asked to run, or "".
func scriptOf(args []string) string {
	for i := 1; i < len(args); i++ {
		switch arg := args[i]; {
		case like(arg, `^(--rcfile|--init-file|--init-command|[-+][a-z]*[oOC])$`):
			i++
		case like(arg, `^(--command|-[a-zA-Z]*c)`):
			return ""
		case !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+"):
			return arg
		}
	}
	return ""
}
