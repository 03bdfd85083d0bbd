package git

import (
	"slices"
	"testing"

	"swarph/internal/test/testenv"
)

// machineWith returns a scratch machine on which a script has made some repositories.
func machineWith(t *testing.T, script string) (*testenv.Machine, Git) {
	m := testenv.New(t)
	program := m.Use("git")
	m.Write("home/.gitconfig", "[user]\nname = a\nemail = a@example.com\n[protocol \"file\"]\nallow = always\n")
	m.Output(".", "/bin/sh", "-ec", script)
	return m, Git{Program: program, Env: m.Env}
}

const withSubmodule = `
	git init -q lib
	git -C lib commit -q --allow-empty -m one
	git init -q top
	cd top
	git submodule -q add ../lib
`

func TestWorkInASubmoduleIsSeenWhateverTheConfigIgnores(t *testing.T) {
	for _, ignore := range []string{
		"diff.ignoreSubmodules all",
		"submodule.lib.ignore dirty",
		"-f .gitmodules submodule.lib.ignore untracked",
	} {
		m, git := machineWith(t, withSubmodule+"git config "+ignore+"; git commit -qam one")
		work := m.Write("top/lib/new", "unsaved")
		worktree, err := git.ReadWorktree(t.Context(), m.Path("top"))
		seen := slices.ContainsFunc(worktree.Changes, func(c Change) bool { return c.Path == work })
		if err != nil || !seen {
			t.Errorf("with %s: %+v, %v", ignore, worktree.Changes, err)
		}
	}
}

func TestDirectoriesCanBeLeftOutOfAWorktree(t *testing.T) {
	m, git := machineWith(t, withSubmodule+`
		git commit -qam ours
		mkdir 'the*' they
		echo one >'the*/committed'
		git add 'the*'
		git commit -qm theirs
		touch 'the*/new' they/new
		git init -q nested
		touch nested/new
	`)
	worktree, err := git.ReadWorktree(t.Context(), m.Path("top"), m.Path("top/the*"), m.Path("top/nested"))
	testenv.Must(t, err)
	onlyOurs := len(worktree.Changes) == 1 && worktree.Changes[0].Path == m.Path("top/they/new")
	if !onlyOurs || worktree.Head.Subject != "ours" {
		t.Errorf("%+v", worktree)
	}
}

const withWorktrees = withSubmodule + `
	git commit -qam one
	mkdir src
	git worktree add -q ../beside
	git worktree add -q .trees/inside
	git clone -q --bare . ../bare.git
	git -C ../bare.git worktree add -q ../of-bare
	ln -s top ../link
`

func TestEveryWorktreeOfARepositoryHasTheSameHome(t *testing.T) {
	m, _ := machineWith(t, withWorktrees)
	for dir, home := range map[string]string{
		"top":               "top",
		"top/src":           "top",
		"beside":            "top",
		"top/.trees/inside": "top",
		"of-bare":           "bare.git",
	} {
		got := Home(m.Path(dir))
		if got != m.Path(home) {
			t.Errorf("%s has the home %s, not %s", dir, got, home)
		}
	}
}

func TestWhatIsInAWorktree(t *testing.T) {
	m, _ := machineWith(t, withWorktrees)
	for dir, want := range map[string]bool{
		"top":               true,
		"top/src":           true,
		"top/lib":           true,
		"link/src":          true,
		"top/.trees/inside": false,
		"beside":            false,
		".":                 false,
	} {
		got := slices.Contains(WorktreesOf(m.Path(dir)), m.Path("top"))
		if got != want {
			t.Errorf("%s: got %v", dir, got)
		}
	}
}
