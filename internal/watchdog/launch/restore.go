package launch

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/message"
	"swarph/internal/watchdog/rule"
)

// keepVariable is the way out of a refusal over a variable.
const keepVariable = "export the old value in your login shell's start-up files, " +
	"or list the variable under ignore_env if it does not matter"

// restorer works out a new client's environment from the note of the old one's.
type restorer struct {
	request Request
	// atHome is the login shell in the user's home, and inCell in the cell's directory.
	atHome, inCell func() (login, error)
	// sources are tried in turn for a value that the record does not hold. quickSources
	// are the first of them, which run the login shell only in the user's home.
	sources, quickSources []source
	// onlyLosses is set when env will not be used, so no time is spent on what cannot be lost.
	onlyLosses bool

	env environment
	// lost are the variables whose old values are nowhere to be had.
	lost []string
	// renewed are the keys that a forced start takes anew from the login shell.
	renewed []string
}

// newRestorer has the sources that outlast a reboot, and any others that are given.
func (r Request) newRestorer(ctx context.Context, others ...source) *restorer {
	s := &restorer{
		request: r,
		atHome:  r.Memory.login(ctx, r, r.Looked).first,
		inCell:  sync.OnceValues(func() (login, error) { return r.loginInCell(ctx) }),
	}
	atHome := lazily(func() environment { return environmentFrom(s.atHome) })
	inCell := lazily(func() environment { return environmentFrom(s.inCell) })
	usersOwn := lazily(func() environment { return r.usersOwnLogin(ctx) })
	s.quickSources = slices.Concat([]source{atHome}, others)
	s.sources = slices.Concat(s.quickSources, []source{inCell, usersOwn})
	return s
}

// environmentFrom is empty if the login shell gives no answer.
func environmentFrom(run func() (login, error)) environment {
	shell, _ := run()
	return shell.env
}

// restore fills in env, or says why the new client would differ.
func (s *restorer) restore() error {
	r := s.request
	s.env = environment{}
	if r.startsFromLogin() {
		shell, err := s.inCell()
		if err != nil && !r.Force {
			return err
		}
		s.env = r.loginInputs()
		maps.Copy(s.env, shell.env)
	}
	for _, name := range notedNames(r.Launch) {
		s.restoreVariable(name)
	}
	for _, name := range r.Launch.Unread {
		s.restoreUnread(name)
	}
	s.restorePath()
	s.addIgnored()
	if len(s.lost) > 0 && !r.hasCommand() {
		if !r.Force {
			return s.refusal()
		}
		s.replaceLost()
	}
	s.pointAtCell()
	return nil
}

// restoreVariable applies the first rule that fits a variable which the old client had.
func (s *restorer) restoreVariable(name string) {
	noted := s.request.Launch
	shell, err := s.atHome()
	fresh, given := shell.env[name]
	// A profile that cannot fetch a value, as from a locked vault, exports it empty.
	loginFailed := err != nil || given && fresh == ""
	wasLogins := slices.Contains(noted.FromLogin, name)
	_, isSecret := noted.Hashes[name]

	switch {
	case s.request.Ignores(name):
		s.env.takeFrom(environmentFrom(s.inCell), name)
	case matches(name, dispensableVariables):
		s.restoreDispensable(name)
	case followsLogin(noted, name) && !loginFailed:
		s.env.takeFrom(shell.env, name)
	case given && wasLogins && isSecret && s.request.Force && !hadValue(noted, name, fresh):
		s.env[name] = fresh
		s.renewed = append(s.renewed, name)
	default:
		value, found := s.oldValue(name, s.sources)
		if found {
			s.env[name] = value
		} else {
			s.lost = append(s.lost, name)
		}
	}
}

// followsLogin reports whether a variable comes back as the login shell then gives it.
func followsLogin(noted rule.Launch, name string) bool {
	isLogins := slices.Contains(noted.FromLogin, name) || slices.Contains(noted.Volatile, name)
	return isLogins && !matches(name, accountVariables)
}

// restoreDispensable does not run a second login shell for a variable that a cell can do without.
func (s *restorer) restoreDispensable(name string) {
	if s.onlyLosses {
		return
	}
	value, found := s.oldValue(name, s.quickSources)
	agentIsGone := name == "SSH_AGENT_PID" && isStale(s.request.Launch.Variables["SSH_AUTH_SOCK"])
	if found && !isStale(value) && !agentIsGone {
		s.env[name] = value
	} else {
		s.env.takeFrom(environmentFrom(s.atHome), name)
	}
}

func (s *restorer) oldValue(name string, sources []source) (value string, found bool) {
	noted := s.request.Launch
	if stored, isStored := noted.Variables[name]; isStored {
		return stored, true
	}
	for _, lookUp := range sources {
		if value, found := lookUp(name); found && hadValue(noted, name, value) {
			return value, true
		}
	}
	return "", false
}

// restoreUnread takes the first value that there is, for a variable of which only the name is known.
func (s *restorer) restoreUnread(name string) {
	if !IsNoted(name) {
		return
	}
	for _, lookUp := range s.sources {
		if value, found := lookUp(name); found {
			s.env[name] = value
			return
		}
	}
	if !matches(name, dispensableVariables) && !s.request.Ignores(name) {
		s.lost = append(s.lost, name)
	}
}

// restorePath keeps the old PATH, as it says which tools the cell runs.
func (s *restorer) restorePath() {
	r := s.request
	s.lost = slices.DeleteFunc(s.lost, func(name string) bool { return name == "PATH" })
	if r.Launch.Path != "" && !r.Ignores("PATH") {
		s.env["PATH"] = renewPath(r.Launch.Path, environmentFrom(s.atHome)["PATH"])
	}
}

// addIgnored adds the variables under ignore_env that the old client did not have.
func (s *restorer) addIgnored() {
	for name, value := range environmentFrom(s.atHome) {
		if _, has := s.env[name]; !has && s.request.Ignores(name) {
			s.env[name] = value
		}
	}
}

// replaceLost gives a forced start the values that there are now, the operator's shell's
// first. A new key may go by another name, so the login shell's accounts are added too.
func (s *restorer) replaceLost() {
	own, shell := parseEnvironment(s.request.Environ), environmentFrom(s.inCell)
	for _, name := range s.lost {
		s.env.takeFrom(shell, name)
		if value, has := own[name]; has {
			s.env[name] = value
		}
	}
	isAccount := func(name string) bool { return matches(name, accountVariables) }
	if !slices.ContainsFunc(s.lost, isAccount) {
		return
	}
	for name, value := range shell {
		if _, has := s.env[name]; !has && isAccount(name) {
			s.env[name] = value
		}
	}
}

// pointAtCell sets the variables that lead the new client to the cell's directory,
// conversation and role.
func (s *restorer) pointAtCell() {
	r := s.request
	s.env["PWD"] = r.Dir
	if _, has := s.env["HOME"]; !has {
		s.env["HOME"] = r.userHome()
	}
	switch {
	case r.ConfigDir == "", file.SameDir(r.Launch.Variables["CLAUDE_CONFIG_DIR"], r.ConfigDir):
	case file.SameDir(r.ConfigDir, claude.DefaultConfigDir(s.env["HOME"])):
		// Naming the default directory is not the same as naming none: it moves the login.
		if s.env["CLAUDE_CONFIG_DIR"] != "" {
			delete(s.env, "CLAUDE_CONFIG_DIR")
		}
	default:
		s.env["CLAUDE_CONFIG_DIR"] = r.ConfigDir
	}
	if r.FallbackRole {
		s.env[string(hooks.SourceSelfVariable)] = string(r.Role)
	}
}

// refusal names the lost variables, and never a value.
func (s *restorer) refusal() error {
	shell, err := s.inCell()
	if err != nil {
		return err
	}
	var missing, different, causes []string
	for _, name := range s.lost {
		if _, given := shell.env[name]; given {
			different = append(different, message.Text(name))
		} else {
			missing = append(missing, message.Text(name))
		}
	}
	if len(different) > 0 {
		causes = append(causes, strings.Join(different, ", ")+" would be different")
	}
	if len(missing) > 0 {
		causes = append(causes, strings.Join(missing, ", ")+" would be missing")
	}
	remedy := keepVariable
	loaded, usedDirenv := strings.CutPrefix(s.request.Launch.Variables["DIRENV_DIR"], "-")
	if usedDirenv && shell.env["DIRENV_DIR"] == "" {
		remedy = "see that direnv can load the .envrc in " + message.Text(loaded) + ", which may need allowing again"
	}
	return &Refusal{Cause: strings.Join(causes, ", and "), Remedy: remedy}
}
