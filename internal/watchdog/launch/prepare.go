package launch

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
)

// Plan is a launch that has been rehearsed.
type Plan struct {
	// Script goes to the request's ScriptPath. It is a file, because flags can be longer
	// than a tmux command may be.
	Script []byte
	// Pane is what the new pane runs. It has ScriptPath among its arguments until the
	// client ends, and then becomes a shell, so that the client's last words stay on screen.
	Pane []string
	// ServerEnv holds the secrets that only the tmux server had. Should that server end
	// with the old client, the next must be started with them. They must not be stored.
	ServerEnv []string
}

// emptied runs a program with nothing of the tmux server's but the terminal.
const emptied = `/usr/bin/env -i "TMUX=$TMUX" "TMUX_PANE=$TMUX_PANE" "TERM=$TERM" ` +
	`${TERM_PROGRAM+"TERM_PROGRAM=$TERM_PROGRAM"} ${COLORTERM+"COLORTERM=$COLORTERM"} `

// Prepare runs the user's login shell, but no client, and plans a launch. It changes
// nothing, so it can be asked while the old client still runs.
func Prepare(ctx context.Context, r Request) (plan Plan, err error) {
	if err := r.checkRecord(); err != nil {
		return Plan{}, err
	}
	shell := r.login(ctx)
	env, err := r.rehearse(ctx, shell)
	if err != nil {
		return Plan{}, err
	}
	lines := shell.start()
	if env == nil {
		env = shell.base
	} else {
		plan.ServerEnv = r.borrowSecrets(ctx, &shell, env)
		detach := command.Find("setsid", systemPath)
		if !filepath.IsAbs(detach) {
			detach = ""
		}
		lines = append(lines, shell.ask(shell.temp(), detach)...)
	}

	restored, err := r.restore(env)
	if err != nil {
		return Plan{}, err
	}
	run, err := r.run(ctx, env)
	if err != nil {
		return Plan{}, err
	}
	plan.Script = []byte(strings.Join(slices.Concat(lines, restored, run), "\n") + "\n")

	launcher := `/bin/sh "$1"; exec "$2" -l`
	// A record from 0.1.0 does not say which of the server's variables the client needs,
	// and a --respawn-cmd may count on any of them.
	if (r.Launch.Salt != "" || len(r.Launch.Program) == 0) && (r.RespawnCmd == "" || r.Command != "") {
		launcher = emptied + launcher
	}
	plan.Pane = []string{"/bin/sh", "-c", launcher, "sh", r.ScriptPath, shell.base["SHELL"]}
	return plan, nil
}

// changedSecrets names the old client's secrets that env lacks or has otherwise.
func (r Request) changedSecrets(env environment) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Launch.Secrets)), func(name string) bool {
		return r.Launch.Secrets[name] == fingerprint(r.Launch.Salt, name, env[name])
	})
}

// borrowSecrets looks in the tmux server for what the login shell does not give, such
// as a key that was exported by hand before tmux was started. It adds what it finds
// there unchanged to the shell and to env, and returns it. Force means to take a new
// key, so then the shell's own comes first.
func (r Request) borrowSecrets(ctx context.Context, shell *login, env environment) (borrowed []string) {
	for _, name := range r.changedSecrets(env) {
		if len(r.Launch.Tmux) == 0 || r.Force && env[name] != "" {
			continue
		}
		line := borrow(r.Launch.Tmux, name)
		value, err := command.Shell(line+`; printf %s "$`+name+`"`, nil, r.Deadline).Output(ctx)
		if err == nil && fingerprint(r.Launch.Salt, name, string(value)) == r.Launch.Secrets[name] {
			env[name], shell.borrowed = string(value), append(shell.borrowed, line)
			borrowed = append(borrowed, name+"="+env[name])
		}
	}
	return borrowed
}

// restore is the lines that turn the login shell's environment into the old client's.
func (r Request) restore(env environment) (lines []string, err error) {
	l, changed := r.Launch, r.changedSecrets(env)
	if len(changed) > 0 && !r.trusted() && !r.Force {
		for i, name := range changed {
			if changed[i] += " would be different"; env[name] == "" {
				changed[i] = name + " would be missing"
			}
		}
		return nil, r.refuse(strings.Join(changed, ", and "), "export the old value in your login shell's start-up files, or "+giveCommand)
	}
	// A command sets its own credentials, and a forced start may have new ones by another name.
	if l.Salt != "" && len(changed) == 0 && !r.trusted() {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			if _, plain := l.Variables[name]; l.Secrets[name] != "" {
				lines = append(lines, `: "${`+name+`:?has gone since swarph looked}"`)
			} else if !plain && chooses(name) {
				lines = append(lines, "unset "+name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Variables)) {
		if chooses(name) {
			lines = append(lines, export(name, l.Variables[name]))
		}
	}
	for _, name := range l.Others {
		if _, given := env[name]; !given && len(l.Tmux) > 0 && !matches(name, local) {
			lines = append(lines, borrow(l.Tmux, name))
		}
	}
	// Naming the default directory is not the same as naming none: it moves the login.
	switch {
	case r.ConfigDir == "", file.SameDir(l.Variables["CLAUDE_CONFIG_DIR"], r.ConfigDir):
	case file.SameDir(r.ConfigDir, claude.DefaultConfigDir(r.home())):
		lines = append(lines, "unset CLAUDE_CONFIG_DIR")
	default:
		lines = append(lines, export("CLAUDE_CONFIG_DIR", r.ConfigDir))
	}
	if r.FallbackRole {
		lines = append(lines, export(string(hooks.SourceSelfVariable), string(r.Role)))
	}
	return append(lines, export("PATH", searchPath(l.Path, env["PATH"])), "cd "+command.Quote(r.Dir)+" || exit"), nil
}
