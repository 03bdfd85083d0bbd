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

func drawCellFile(r *rapid.T, m *testenv.Machine, role string) string {
	cwd := m.Path(rapid.SampledFrom(someDirs).Draw(r, "cwd"))
	return rapid.SampledFrom([]string{"role: ", "role: ", "role: ", "name: ", "name: ", "{broken: "}).Draw(r, "key") + role + "\n" +
		rapid.SampledFrom([]string{"cwd: " + cwd + "\n", "cwd: " + cwd + "\n", ""}).Draw(r, "cwd line") +
		rapid.SampledFrom([]string{"", "", "activity_marker_path: run/own.txt", "activity_marker_path: ~/" + role + ".txt"}).Draw(r, "marker")
}

func drawLayout(r *rapid.T, m *testenv.Machine) {
	roles := []string{"a", "b", "lab"}
	testenv.Must(m.T, os.Symlink(m.Mkdir("home/a/sub"), m.Path("link")))
	for _, dir := range someDirs {
		m.Mkdir(dir)
		switch rapid.IntRange(0, 5).Draw(r, dir) {
		case 1, 2:
			m.Write(dir+"/cell.yaml", drawCellFile(r, m, rapid.SampledFrom(roles).Draw(r, "role")))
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
			paths, err = append(paths, path), os.Chtimes(path, longAgo, longAgo)
		}
		return err
	}))
	return paths
}

func TestHookAndResolverAgree(t *testing.T) {
	agreed, refused := 0, 0
	rapid.Check(t, func(r *rapid.T) {
		m := testenv.New(t)
		drawLayout(r, m)
		for range 6 {
			dir := m.Path(rapid.SampledFrom(someDirs).Draw(r, "start"))
			session := m.With(
				"TMPDIR="+rapid.SampledFrom([]string{m.Temp, m.Path("other tmp") + "/", "relative"}).Draw(r, "TMPDIR"),
				"SWARPH_CELL="+rapid.SampledFrom([]string{"", "a", "free", "no/good"}).Draw(r, "SWARPH_CELL"))

			before, err := NewResolver(session.Getenv).FromDir(dir)
			fire(session, dir)
			got := touched(m)
			if err != nil {
				if refused++; got != nil {
					r.Fatalf("touched %q despite: %v", got, err)
				}
				continue
			}
			if !slices.Equal(got, []string{before.Marker}) {
				r.Fatalf("touched %q, resolved %s", got, before.Marker)
			}

			// A role can name only one cell. Where two directories use it, the
			// registered one is that cell, and "swarph status" flags the other.
			want, elsewhere := before.Marker, m.Path(rapid.SampledFrom(someDirs).Draw(r, "elsewhere"))
			if owner, _ := NewResolver(session.Getenv).byRegistration(before.Role); owner.Role == before.Role && owner.Dir != before.Dir {
				continue
			}
			// So is a directory with a cell file, over a session that has none.
			if here, _ := NewResolver(session.Getenv).FromDir(elsewhere); before.File == "" && here.Role == before.Role && here.File != "" {
				continue
			}
			after, err := NewResolver(m.With("TMPDIR="+m.Path("cron")).Getenv).FromRole(before.Role, elsewhere)
			if agreed++; err != nil || after.Marker != want {
				r.Fatalf("role %s gives %s (%v); the hook touched %s", before.Role, after.Marker, err, want)
			}
		}
	})
	if agreed < 100 || refused < 50 {
		t.Errorf("the layouts are too narrow: %d agreed, %d refused", agreed, refused)
	}
}
