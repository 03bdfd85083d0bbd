package git

import (
	"slices"
	"testing"

	"swarph/internal/test/testenv"
)

func TestWorkInASubmoduleIsSeenWhateverTheConfigIgnores(t *testing.T) {
	for _, ignore := range []string{"diff.ignoreSubmodules all", "submodule.lib.ignore dirty", "-f .gitmodules submodule.lib.ignore untracked"} {
		m := testenv.New(t)
		g := Git{Program: m.Use("git"), Env: m.Env}
		m.Output(".", "/bin/sh", "-ec", `git config --global user.name a; git config --global user.email a@example.com
			git init -q lib; git -C lib commit -q --allow-empty -m one
			git init -q top; cd top; git -c protocol.file.allow=always submodule -q add ../lib
			git config `+ignore+`; git commit -qam one`)
		work := m.Write("top/lib/new", "unsaved")
		w, err := g.ReadWorktree(t.Context(), m.Path("top"))
		if err != nil || !slices.ContainsFunc(w.Changes, func(c Change) bool { return c.Path == work }) {
			t.Errorf("with %s: %+v, %v", ignore, w.Changes, err)
		}
	}
}
