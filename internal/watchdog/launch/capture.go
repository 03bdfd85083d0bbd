package launch

import (
	"crypto/rand"
	"errors"
	"slices"
	"unicode/utf8"

	"swarph/internal/claude"
	"swarph/internal/proc"
	"swarph/internal/watchdog/rule"
)

// ErrNotWhole reports a reading of a client that was ending. The kernel takes a process
// apart piece by piece, so such a reading is wrong in ways that cannot be told.
var ErrNotWhole = errors.New("its client ended while its launch was being read")

// Capture reads how a live client was started, and runs no program. dir is where that was.
func Capture(client proc.ID, table proc.Table, dir string) (rule.Launch, error) {
	started, err := proc.ReadLaunch(client.PID)
	if err != nil || !hasArguments(started) {
		return rule.Launch{}, ErrNotWhole
	}
	env := parseEnvironment(started.Environ())
	program, args := splitProgram(started, dir)
	noted := rule.Launch{
		Client:  rule.ProcessID(client),
		Dir:     dir,
		Program: program,
		Path:    env["PATH"],
		Umask:   proc.Umask(client.PID),
	}
	if len(env) == 0 {
		noted.Obstacles = append(noted.Obstacles, "had an environment that could not be read")
	} else {
		noteVariables(&noted, env)
	}

	pane, server := paneProcesses(client, table)
	noted.Obstacles = append(noted.Obstacles, surroundings(pane, server)...)
	noteFlags(&noted, claude.ParseFlags(args), env)

	// A process loses its arguments before anything else that was read here.
	if !isWhole(client) || slices.ContainsFunc(pane, func(p proc.Process) bool { return !isWhole(p.ID) }) {
		return rule.Launch{}, ErrNotWhole
	}
	return noted, nil
}

func hasArguments(started proc.Launch) bool { return len(started.Args) > 0 && started.Args[0] != "" }

// isWhole reports whether a process is alive and has not begun to end. On macOS the
// arguments of another user's process, such as login, cannot be read at all.
func isWhole(id proc.ID) bool {
	started, err := proc.ReadLaunch(id.PID)
	return (err != nil || hasArguments(started)) && id.Alive()
}

func noteVariables(noted *rule.Launch, env environment) {
	noted.Salt = rand.Text()
	noted.Variables, noted.Hashes = map[string]string{}, map[string]string{}
	for name, value := range env.noted() {
		// JSON would change a value that is not UTF-8.
		if isPlain(name, value) && utf8.ValidString(value) {
			noted.Variables[name] = value
		} else {
			noted.Hashes[name] = fingerprint(noted.Salt, name, value)
		}
	}
}

func noteFlags(noted *rule.Launch, flags []claude.Flag, env environment) {
	var secrets []string
	for name := range noted.Hashes {
		if matches(name, accountVariables) || like(name, secretName) {
			secrets = append(secrets, env[name])
		}
	}
	for _, flag := range flags {
		isSecret := func(value string) bool { return isSecretValue(flag.Name(), value, secrets) }
		if slices.ContainsFunc(flag.Values(), isSecret) {
			obstacle := "had what may be a secret in " + flag.Name() + ", which is not stored"
			noted.Obstacles = append(noted.Obstacles, obstacle)
		} else {
			noted.Flags = append(noted.Flags, flag...)
		}
	}
}

// Succeed completes the launch of a client that swarph started from an earlier one, with
// what cannot be read from the new client. Any other launch is returned as it is.
func Succeed(noted, earlier rule.Launch, table proc.Table, home Home) rule.Launch {
	pane, _ := paneProcesses(proc.ID(noted.Client), table)
	if len(pane) == 0 || len(earlier.Program) == 0 {
		return noted
	}
	if first, _ := proc.ReadLaunch(pane[len(pane)-1].PID); !home.runsClient(first) {
		return noted
	}
	flags := flagsForNewConversation(earlier)
	if !slices.Equal(flags, noted.Flags) {
		noted.FirstFlags = append([]string{}, flags...)
	}
	// The earlier comparison with the login shell holds only for the same values.
	env := environmentOf(noted.Client.PID)
	if !slices.ContainsFunc(earlier.FromLogin, func(name string) bool { return !hadValue(earlier, name, env[name]) }) {
		noted.Compared, noted.FromLogin, noted.Volatile = earlier.Compared, earlier.FromLogin, earlier.Volatile
	}
	return noted
}

// hadValue reports whether the noted client had this value for a variable.
func hadValue(noted rule.Launch, name, value string) bool {
	if stored, isStored := noted.Variables[name]; isStored {
		return stored == value
	}
	return noted.Hashes[name] == fingerprint(noted.Salt, name, value)
}

// notedNames lists the variables whose values were noted, in either form.
func notedNames(noted rule.Launch) []string {
	return slices.Concat(environment(noted.Variables).names(), environment(noted.Hashes).names())
}
