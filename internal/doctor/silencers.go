package doctor

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/git"
	"swarph/internal/jsondoc"
	"swarph/internal/proc"
	"swarph/internal/watchdog"
)

// client is all that decides whether a client runs the user's hooks. The rules in this
// file are measured, and TestDoctorAgreesWithTheClient holds them to the real one.
type client struct {
	// whose names it in a sentence, and relaunch is the fix for a flag or a variable.
	whose, relaunch string
	// settings is the user's file that it loads. dir is where it was started, if known.
	settings, dir string
	flags         []claude.Flag
	getenv        func(string) string
}

// clientOf is a cell's live client, or else the one that a respawn would start.
func (e examination) clientOf(r watchdog.Report) client {
	role, remembered := string(r.Cell.Role), r.Client.Launch
	c := client{
		whose: "cell " + role, relaunch: "swarph stop " + role + "  # then start its client by hand, without that",
		settings: e.Target.Settings, dir: r.Cell.Dir,
		flags: claude.ParseFlags(remembered.Flags), getenv: func(name string) string { return remembered.Variables[name] },
	}
	configDir, pid := r.Client.Conversation.ConfigDir, cmp.Or(r.Client.Place.Viewer.PID, r.PID)
	if r.Guest {
		pid, c.relaunch = r.PID, "swarph status --cell "+role+"  # shows the session; start it again without that"
	}
	if launch, _ := proc.ReadLaunch(pid); running(r) && launch.Environ() != nil {
		c.flags, c.getenv = claude.ParseFlags(launch.Args), launch.Getenv
		if r.Guest {
			configDir = claude.ConfigDir(launch.Getenv)
		}
		c.dir = cmp.Or(claude.ReadSession(configDir, r.PID).Cwd, c.dir)
	}
	// --settings stands for the file of our own config directory.
	if ours := claude.ConfigDir(e.env); filepath.IsAbs(configDir) && configDir != ours && !file.SameDir(configDir, ours) {
		c.settings = filepath.Join(configDir, "settings.json")
	}
	return c
}

func (c client) flag(name string) (value string, given bool) {
	for _, flag := range c.flags {
		if flag.Name() == name {
			value, given = strings.Join(flag.Values(), ""), true
		}
	}
	return value, given
}

func (c client) loads(s source) bool {
	sources, given := c.flag("--setting-sources")
	return !given || strings.Contains(sources, string(s))
}

// isOn reads a variable as the client does.
func isOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(value)))
}

// launchSilencers are the flags and variables that a client was started with.
func (c client) launchSilencers() (faults []Check) {
	silences := func(what string) {
		faults = append(faults, found(Broken, c.relaunch, "%s silences the hook for %s", what, c.whose))
	}
	for _, mode := range [...]struct{ flag, variable string }{
		{"--bare", "CLAUDE_CODE_SIMPLE"}, {"--safe-mode", "CLAUDE_CODE_SAFE_MODE"}, {"--restricted", "CLAUDE_CODE_RESTRICTED"},
	} {
		if _, given := c.flag(mode.flag); given {
			silences(mode.flag)
		} else if isOn(c.getenv(mode.variable)) {
			silences(mode.variable + " in the client's environment")
		}
	}
	if !c.loads(userSource) {
		silences(`--setting-sources without "user"`)
	}
	return faults
}

// layer is one source of a client's settings.
type layer struct {
	jsondoc.Value
	path, whose, fix string
	source           source
	err              error
}

// source is whose a layer is, by the names of --setting-sources.
type source string

const (
	managedSource source = "managed"
	flagSource    source = "flag"
	localSource   source = "local"
	projectSource source = "project"
	userSource    source = "user"
)

// layers returns a client's settings, the strongest first.
func (e examination) layers(c client) (layers []layer) {
	add := func(l layer) {
		doc, err := claude.ReadSettings(l.path)
		l.Value, l.err, l.fix = doc.Root(), err, cmp.Or(l.fix, edit(l.path))
		layers = append(layers, l)
	}
	managed := "/etc/claude-code/managed-settings"
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/ClaudeCode/managed-settings"
	}
	dropIns, _ := filepath.Glob(managed + ".d/[^.]*.json")
	for _, path := range slices.Backward(append([]string{managed + ".json"}, dropIns...)) {
		add(layer{path: path, whose: "every cell", fix: "sudo " + edit(path) + "  # or ask whoever manages this machine", source: managedSource})
	}
	if text, given := c.flag("--settings"); strings.HasPrefix(strings.TrimSpace(text), "{") {
		doc, err := claude.ParseSettings("--settings", []byte(text))
		layers = append(layers, layer{Value: doc.Root(), whose: c.whose, fix: c.relaunch, source: flagSource, err: err})
	} else if given {
		add(layer{path: from(c.dir, text), whose: c.whose, source: flagSource})
	}
	project := func(s source, dir, name string) {
		if path := filepath.Join(dir, ".claude", name); dir != "" && c.loads(s) && path != c.settings {
			add(layer{path: path, whose: c.whose, source: s})
		}
	}
	if root := mainCheckout(c.dir); root != "" && !file.SameDir(root, e.env.Home()) {
		project(localSource, root, "settings.local.json")
	}
	project(localSource, c.dir, "settings.local.json")
	project(projectSource, c.dir, "settings.json")
	add(layer{path: c.settings, whose: "every cell that loads it", source: userSource})
	return layers
}

// mainCheckout is the root of dir's repository, or "". A worktree has that of the one it was made from.
func mainCheckout(dir string) string {
	if dir == "" || git.Top(dir) == "" {
		return ""
	}
	top := git.Top(dir)
	link, _ := file.Read(filepath.Join(top, ".git"), 1)
	if root, _, linked := strings.Cut(strings.TrimPrefix(string(link), "gitdir: "), "/.git/worktrees/"); linked {
		return from(top, root)
	}
	return top
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (e examination) silencers(c client) []Check {
	faults := c.launchSilencers()
	decided := map[string]bool{}
	for _, l := range e.layers(c) {
		if l.err != nil {
			faults = append(faults, found(CouldNotCheck, l.fix, "%v", l.err))
			continue
		}
		// The strongest layer to set a key decides it.
		check := func(setting jsondoc.Value, silences bool) {
			if setting.Exists() && !decided[setting.Key] {
				if decided[setting.Key] = true; silences {
					faults = append(faults, found(Broken, l.fix, "%v", setting.Errorf("%s silences the hook for %s", setting.Key, l.whose)))
				}
			}
		}
		// A file that can arrive with a clone may turn hooks off, but not on again.
		if disable := l.Member("disableAllHooks"); disable.Bool() || l.source != projectSource {
			check(disable, disable.Bool())
		}
		for _, name := range [...]string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} {
			if variable := l.Member("env").Member(name); l.source != projectSource && l.source != localSource {
				check(variable, isOn(variable.String()))
			}
		}
		if only, strict := l.Member("allowManagedHooksOnly"), l.Member("strictPluginOnlyCustomization"); l.source == managedSource {
			check(only, only.Bool())
			check(strict, strict.Bool() || strings.Contains(strict.Raw, `"hooks"`))
		}
	}
	return faults
}
