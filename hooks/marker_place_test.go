package hooks

import (
	"testing"
	"time"

	"swarph/internal/file"
	"swarph/internal/test/testenv"
)

func TestWhereACellYAMLMayHaveAMarkerCreated(t *testing.T) {
	tests := []struct {
		name, marker string
		files        layout
		created      bool
	}{
		{name: "the cell's directory", marker: "run/alive", created: true},
		{name: "the temporary directory", marker: "@/tmp/new/alive", created: true},
		{name: "swarph's directory", marker: "~/.swarph/markers/a", created: true},
		{name: "a marker's name", marker: "~/a-claude-active.txt", created: true},
		{name: "a file that the user made", marker: "~/alive", files: layout{"home/alive": ""}, created: true},
		{
			name: "the registered file's path", marker: "~/alive", created: true,
			files: layout{registered + "a.yaml": "role: a\ncwd: @/home/a\nactivity_marker_path: ~/alive"},
		},

		{name: "the home directory", marker: "~/.bash_profile"},
		{name: "a way up", marker: "../.bash_profile"},
		{name: "a neighbour with a longer name", marker: "~/a2/alive"},
		{name: "a link out of the cell", marker: "out/.bash_profile", files: layout{"home/a/out": "-> @/home"}},
		{name: "a link, then a new directory", marker: "out/new/x", files: layout{"home/a/out": "-> @/home"}},
		{name: "a link out of the temporary directory", marker: "@/tmp/out/x", files: layout{"tmp/out": "-> @/home"}},
		{name: "a marker's name in a new directory", marker: "~/.bash_profile/a-claude-active.txt"},
		{name: "another cell's record", marker: "~/.swarph/watchdog/b.json"},
		{
			name: "another path than the registered one", marker: "~/.bash_profile",
			files: layout{registered + "a.yaml": "role: a\ncwd: @/home/a\nactivity_marker_path: ~/alive"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			files := layout{"home/a/cell.yaml": "role: a\nactivity_marker_path: '" + test.marker + "'"}
			for path, text := range test.files {
				files[path] = text
			}
			m := files.build(t)
			resolver := NewResolver(m.Getenv)
			cell, err := resolver.FromDir(m.Path("home/a"))
			testenv.Must(t, err)
			foretoldRefusal := resolver.CheckMarker(cell) != nil

			fire(m, "home/a")

			if created := file.Exists(cell.Marker); created != test.created || foretoldRefusal == created {
				t.Errorf("the marker exists: %t; CheckMarker refused it: %t", created, foretoldRefusal)
			}
			if file.Exists(m.Path("home/.bash_profile")) {
				t.Error("~/.bash_profile was created")
			}
			failures, err := Failures(m.Getenv, time.Time{})
			testenv.Must(t, err)
			if logged := len(failures) > 0; logged == test.created {
				t.Errorf("the log holds %+v", failures)
			}
			if entries := journal(t, m); len(entries) != 1 {
				t.Errorf("the journal holds %+v", entries)
			}
		})
	}
}

func TestARegisteredFileMayPutAMarkerAnywhere(t *testing.T) {
	m := layout{"a/": "", registered + "a.yaml": "role: a\ncwd: @/a\nactivity_marker_path: ~/new/alive"}.build(t)
	fire(m, "a")
	if !file.Exists(m.Path("home/new/alive")) {
		t.Error("there is no marker")
	}
}
