package hooks

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"swarph/internal/test/testenv"
)

var someDirs = []string{"home", "home/a", "home/a/sub", "home/a/sub/deep", "home/b", "srv", "srv/c d", "link"}

// oneOf draws one of some texts. One that is listed twice is twice as likely.
func oneOf(r *rapid.T, label string, texts ...string) string {
	return rapid.SampledFrom(texts).Draw(r, label)
}

func drawCellFile(r *rapid.T, m *testenv.Machine, role string) string {
	cwd := "cwd: " + m.Path(oneOf(r, "cwd", someDirs...)) + "\n"
	return oneOf(r, "key", "role: ", "role: ", "role: ", "name: ", "name: ", "{broken: ") + role + "\n" +
		oneOf(r, "cwd line", cwd, cwd, "") +
		oneOf(r, "marker", "", "", "activity_marker_path: run/own.txt", "activity_marker_path: ~/"+role+".txt")
}

func drawLayout(r *rapid.T, m *testenv.Machine) {
	roles := []string{"a", "b", "lab"}
	testenv.Must(m.T, os.Symlink(m.Mkdir("home/a/sub"), m.Path("link")))
	for _, dir := range someDirs {
		m.Mkdir(dir)
		switch rapid.IntRange(0, 5).Draw(r, dir) {
		case 1, 2:
			m.Write(dir+"/cell.yaml", drawCellFile(r, m, oneOf(r, "role", roles...)))
		case 3:
			m.Mkdir(dir + "/.git")
		}
	}
	for _, role := range roles {
		if rapid.IntRange(0, 2).Draw(r, "register") == 1 {
			m.Write(registered+role+".yaml", drawCellFile(r, m, role))
		}
	}
}

// touched returns the markers with a recent mtime, and ages them for next time.
func touched(m *testenv.Machine) (paths []string) {
	longAgo := time.Unix(1e9, 0)
	testenv.Must(m.T, filepath.Walk(m.Root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && strings.HasSuffix(path, ".txt") && info.ModTime().After(longAgo) {
			paths = append(paths, path)
			return os.Chtimes(path, longAgo, longAgo)
		}
		return err
	}))
	return paths
}

// roleMeansAnotherDirectory reports whether two directories use a cell's role, and the other has the
// better claim to it. A registered one has, and so has one with a cell file over one with none.
func roleMeansAnotherDirectory(resolver *Resolver, cell Cell, workDir string) bool {
	registered, _ := resolver.byRegistration(cell.Role)
	if registered.Role == cell.Role && registered.Dir != cell.Dir {
		return true
	}
	here, _ := resolver.FromDir(workDir)
	return cell.File == "" && here.Role == cell.Role && here.File != ""
}

func TestHookAndResolverAgree(t *testing.T) {
	agreed, refused := 0, 0
	rapid.Check(t, func(r *rapid.T) {
		m := testenv.New(t)
		drawLayout(r, m)
		for range 6 {
			dir := m.Path(oneOf(r, "start", someDirs...))
			session := m.With(
				"TMPDIR="+oneOf(r, "TMPDIR", m.Temp, m.Path("other tmp")+"/", "relative"),
				"SWARPH_CELL="+oneOf(r, "SWARPH_CELL", "", "a", "free", "no/good"))

			resolver := NewResolver(session.Getenv)
			cell, err := resolver.FromDir(dir)
			if err == nil {
				err = resolver.CheckMarker(cell)
			}
			fire(session, dir)
			got := touched(m)
			if err != nil {
				refused++
				if got != nil {
					r.Fatalf("touched %q despite: %v", got, err)
				}
				continue
			}
			if !slices.Equal(got, []string{cell.Marker}) {
				r.Fatalf("touched %q, resolved %s", got, cell.Marker)
			}

			workDir := m.Path(oneOf(r, "working directory", someDirs...))
			if roleMeansAnotherDirectory(NewResolver(session.Getenv), cell, workDir) {
				continue
			}
			cron := m.With("TMPDIR=" + m.Path("cron"))
			byRole, err := NewResolver(cron.Getenv).FromRole(cell.Role, workDir)
			if err != nil || byRole.Marker != cell.Marker {
				r.Fatalf("role %s gives %s (%v); the hook touched %s", cell.Role, byRole.Marker, err, cell.Marker)
			}
			agreed++
		}
	})
	if agreed < 100 || refused < 50 {
		t.Errorf("the layouts are too narrow: %d agreed, %d refused", agreed, refused)
	}
}
