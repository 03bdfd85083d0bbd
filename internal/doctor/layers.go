package doctor

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/git"
	"swarph/internal/jsondoc"
)

// source is where a layer comes from, by the names of --setting-sources.
type source string

const (
	managedSource source = "managed"
	flagSource    source = "flag"
	localSource   source = "local"
	projectSource source = "project"
	userSource    source = "user"
)

// layer is one of the documents that a client takes its settings from.
type layer struct {
	root   jsondoc.Value
	source source
	// affects says whom it applies to, and advice how to change it.
	affects, advice string
	err             error
}

func readLayer(path string, s source, affects string) layer {
	doc, err := claude.ReadSettings(path)
	return layer{root: doc.Root(), source: s, affects: affects, advice: "change that in " + path, err: err}
}

// managedLayers returns the machine's managed settings, the strongest first.
func managedLayers() (layers []layer) {
	base := "/etc/claude-code/managed-settings"
	if runtime.GOOS == "darwin" {
		base = "/Library/Application Support/ClaudeCode/managed-settings"
	}
	dropIns, _ := filepath.Glob(base + ".d/[^.]*.json")
	for _, path := range slices.Backward(append([]string{base + ".json"}, dropIns...)) {
		l := readLayer(path, managedSource, "every cell")
		l.advice = "ask whoever manages this machine to change " + path
		layers = append(layers, l)
	}
	return layers
}

// layers returns the settings of a client that are not managed, the strongest first.
func (c client) layers(home string) (layers []layer) {
	text, given := c.flag("--settings")
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		doc, err := claude.ParseSettings("--settings", []byte(text))
		inline := layer{root: doc.Root(), source: flagSource, affects: c.name, advice: c.relaunchAdvice, err: err}
		layers = append(layers, inline)
	} else if given {
		layers = append(layers, readLayer(absolute(c.dir, text), flagSource, c.name))
	}

	addProject := func(s source, dir, name string) {
		path := filepath.Join(dir, ".claude", name)
		if dir != "" && c.loads(s) && path != c.settings {
			layers = append(layers, readLayer(path, s, c.name))
		}
	}
	if root := mainCheckout(c.dir); !file.SameDir(root, home) {
		addProject(localSource, root, "settings.local.json")
	}
	addProject(localSource, c.dir, "settings.local.json")
	addProject(projectSource, c.dir, "settings.json")
	return append(layers, readLayer(c.settings, userSource, "every cell that loads it"))
}

// mainCheckout is the root of dir's repository, or "". For a worktree, it is the
// checkout that the worktree was made from.
func mainCheckout(dir string) string {
	if dir == "" {
		return ""
	}
	top := git.Top(dir)
	if top == "" {
		return ""
	}
	link, _ := file.Read(filepath.Join(top, ".git"), 1) // Only a worktree's .git is a file.
	gitDir := strings.TrimPrefix(string(link), "gitdir: ")
	if root, _, isWorktree := strings.Cut(gitDir, "/.git/worktrees/"); isWorktree {
		return absolute(top, root)
	}
	return top
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
