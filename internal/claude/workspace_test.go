package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"swarph/internal/test/testenv"
)

func TestTheNewestWordOnEachDirectoryHolds(t *testing.T) {
	entry := func(minute int, kind, text string) string {
		content := strings.NewReplacer("{", `\u001b[1m`, "}", `\u001b[22m`).Replace(fmt.Sprintf("%q", text))
		return stampedEntry(minute, `"type":"`+kind+`","content":`+content)
	}
	ran := func(minute int, kind, command, output string) string {
		return entry(minute, kind, "<command-name>"+command+"</command-name>") + "\n" +
			entry(minute, kind, commandOutput+output+"</local-command-stdout>")
	}
	printed := func(minute int, output string) string { return ran(minute, "system", "/permissions", output) }
	path := filepath.Join(t.TempDir(), "talk.jsonl")
	testenv.Write(t, path, strings.Join([]string{
		printed(5, "Added {/an earlier client's} as a working directory for this session"),
		printed(20, "Added {/x y} as a working directory for this session · /permissions to manage"),
		printed(21, "Added {/remembered} as a working directory and saved to local settings"),
		printed(22, "Added /taken back as a working directory for this session"),
		printed(23, "Removed directory {/taken back} from workspace\nRemoved directory {/again} from workspace\n"+
			"Added directory {/again} to workspace for this session"),
		printed(24, "Did not add /refused as a working directory."),
		printed(25, "Added /in part as a working directory for this session. The file tools still refuse it"),
		ran(26, "system", "/compact", "Added /by another as a working directory for this session"),
		ran(27, "queue-operation", "/add-dir", "Added /queued as a working directory for this session"),
	}, "\n")+"\n")

	got, err := ReadWorkspace(path, atMinute(10))
	testenv.Must(t, err)
	want := Workspace{Added: []string{"/x y", "/again"}, Removed: []string{"/taken back"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAWorkspaceBecomesFlags(t *testing.T) {
	dir := t.TempDir()
	lib := filepath.Join(dir, "lib")
	testenv.Must(t, os.Mkdir(lib, 0o700))
	for _, c := range []struct {
		launched  string
		workspace Workspace
		want      string
	}{
		{"--verbose --add-dir=lib", Workspace{}, "--verbose --add-dir=lib"},
		{"--verbose", Workspace{Added: []string{"/x"}}, "--add-dir /x --verbose"},
		{"--add-dir lib --add-dir=~/y", Workspace{Added: []string{"/x"}}, "--add-dir lib ~/y /x"},
		{"--add-dir lib /y", Workspace{Removed: []string{lib}}, "--add-dir /y"},
		{"--add-dir=~/lib --add-dir /y", Workspace{Removed: []string{lib}}, "--add-dir /y"},
		{"--add-dir lib --verbose", Workspace{Removed: []string{lib}}, "--verbose"},
	} {
		flags := c.workspace.Apply(ParseFlags(strings.Fields(c.launched)), dir, dir)
		if got := strings.Join(slices.Concat(flags...), " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
