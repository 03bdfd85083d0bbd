package proc

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// procargs lays words out as XNU's sysctl_procargsx does. An empty word is a byte of padding.
func procargs(argc byte, words ...string) []byte {
	return append([]byte{argc, 0, 0, 0}, strings.Join(words, "\x00")+"\x00"...)
}

func TestMacOSLaunchesAreParsed(t *testing.T) {
	const native = "/Users/a/.local/share/claude/versions/2.1.358"
	for _, c := range []struct {
		raw  []byte
		want Launch
	}{
		{
			procargs(3, native, "", "", "claude", "", "two words", "A=b=c", "TMUX=/s,1,0", "", "", "ptr_munge="),
			Launch{native, []string{"claude", "", "two words"}, []string{"A=b=c", "TMUX=/s,1,0"}},
		},
		{procargs(1, "/opt/x/zsh", "", "", "", "-zsh"), Launch{"/opt/x/zsh", []string{"-zsh"}, nil}},
		{procargs(2, "/opt/x/sh", "sh", ""), Launch{"/opt/x/sh", []string{"sh", ""}, nil}},
		{procargs(1, "/opt/x/sh", "sh", "", "", "executable_file=0x1a"), Launch{"/opt/x/sh", []string{"sh"}, nil}},
		{procargs(3, "/opt/x/sh", "sh"), Launch{}},
		{procargs(0, "/opt/x/sh"), Launch{}},
		{[]byte{1, 0}, Launch{}},
	} {
		got, err := parseProcargs(c.raw)
		wantErr := c.want.Args == nil
		if !reflect.DeepEqual(got, c.want) || (err != nil) != wantErr {
			t.Errorf("%q was read as %q, %v", c.raw, got, err)
		}
	}
}

// macOS gives the path that was run, and only the link's target shows that this is the client.
func TestAMacOSProgramRunThroughALinkIsNamedByItsTarget(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	target, link := filepath.Join(dir, "2.1.358"), filepath.Join(dir, "claude")
	if err := os.WriteFile(target, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	got, err := parseProcargs(procargs(1, link, "claude"))
	if err != nil || got.Executable != target {
		t.Errorf("got %q, %v", got.Executable, err)
	}
}
