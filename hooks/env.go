// Package hooks is the activity marker: the hook that refreshes it, the journal
// beside it, and the one resolver that tells both the hook and the watchdog
// where they are.
//
// A cell's marker is refreshed only by that cell. When the resolver cannot tell
// whose directory it is in, it returns an error and nothing is touched.
package hooks

import (
	"cmp"
	"fmt"
	"path/filepath"
)

// Env looks up an environment variable, as os.Getenv does.
type Env func(name string) string

// With is the same environment with one variable set.
func (env Env) With(name, value string) Env {
	return func(wanted string) string {
		if wanted == name {
			return value
		}
		return env(wanted)
	}
}

// Home is the user's home directory, or "" when HOME is not an absolute path.
func (env Env) Home() string { return absolute(env("HOME")) }

// StateDir is where swarph keeps its own files, or "" without a home. It depends
// on HOME alone, because cron, systemd and a login shell agree on little else.
func (env Env) StateDir() string { return under(env.Home(), ".swarph") }

// ConfigHome is XDG_CONFIG_HOME or its default, or "" without a home.
func (env Env) ConfigHome() string {
	return cmp.Or(absolute(env("XDG_CONFIG_HOME")), under(env.Home(), ".config"))
}

// RegistryDir is where registered cell files are, or "" without a home.
func (env Env) RegistryDir() string { return under(env.ConfigHome(), registryPath) }

const registryPath = "swarph/cells"

// StartDir is where the session was started. The working directory is second
// choice: a hook's follows every cd, even into another cell.
func (env Env) StartDir() (string, error) {
	dir, err := filepath.Abs(env("CLAUDE_PROJECT_DIR"))
	if err != nil {
		return "", fmt.Errorf("no working directory: %w", err)
	}
	return dir, nil
}

const defaultTempDir = "/tmp"

// tempDir is the temporary directory. A relative TMPDIR counts from base, which a cd does not move.
func (env Env) tempDir(base string) string {
	dir := cmp.Or(env("TMPDIR"), defaultTempDir)
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(base, dir)
}

// fallbackRole is the name for a session that no cell file claims, and the
// variable it came from.
func (env Env) fallbackRole() (string, Source) {
	for _, variable := range [...]Source{SourceSelfVariable, SourceCellVariable} {
		if role := env(string(variable)); role != "" {
			return role, variable
		}
	}
	return "lab", SourceDefault
}

// absolute returns a path cleaned, or "" if it is not absolute.
func absolute(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	return filepath.Clean(path)
}

// under joins a name to a directory, and returns "" if the directory is not known.
func under(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}
