package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"swarph/internal/test/testenv"
)

// aDaysUse leaves one of each file that swarph stores.
const aDaysUse = `mkdir -p a c note home/.claude run/heartbeats
echo '{"model": "opus"}' >home/.claude/settings.json
echo '{"name": "note", "script_name": "note.sh", "bindings": [{"event": "Stop"}]}' >note/hook.json
echo '#!/bin/sh' >note/note.sh
echo '{"logRoot": "../run", "heartbeat": {"intervalMinutes": 15, "staleMinutes": 25}}' >a/fleet.config.json
swarph hooks install ./note --yes
rm -r home/.swarph/backups
swarph hooks install activity-marker session-events
(cd c && swarph init && swarph hooks touch-activity)
cd a
swarph init --register
swarph hooks touch-activity
(cd / && SWARPH_CELL=a swarph hooks touch-activity)
swarph watchdog --check --all || :
swarph watchdog --install-service --all
for lane in b old; do
	echo "| 2026-01-01T00:00:00Z | $lane | $lane's session |  |" >>../run/registry.md
	echo '2026-01-01T00:00:00Z | working | a task | a note' >../run/heartbeats/$lane.md
done
touch -t 202601010000 ../run/heartbeats/*
swarph fleet assign b --issue 1 --branch b/one
swarph fleet ping old --sent
printf '## HUNG RULING — old\n\n- Successor (swarph ruling, format 1): old-2\n' >../run/escalations.md
printf 'watchdog:\n  threshold: 45m\n  ignore_env: [BUILD_ID]\n' >../home/.config/swarph/config.yaml
swarph fleet register old-2 third succeeds=old`

// wreck is a machine whose files can be put back as they were.
type wreck struct {
	*testenv.Machine
	files map[string]storedFile
}

type storedFile struct {
	fs.FileInfo
	text string
}

// rootMark stands for the machine's root in a storedFile, so that every run damages the same bytes.
const rootMark = "\x01root\x01"

// newWreck has only scripts for the client, the service manager, and a tmux that never starts.
func newWreck(t *testing.T, files map[string]storedFile) wreck {
	m := testenv.New(t)
	for _, program := range []string{"systemctl", "launchctl", "loginctl"} {
		m.Script("bin/"+program, "")
	}
	m.Script("bin/tmux", "echo no server running >&2; exit 1")
	m.Script("bin/claude", "echo 2.1.358")
	m.Write("home/.profile", "PATH="+m.Path("bin")+"\n")
	testenv.Must(t, os.Symlink(testenv.Binary(t), m.Path("bin/swarph")))
	testenv.Must(t, os.Symlink(testenv.Need(t, "rm"), m.Path("bin/rm")))
	return wreck{m.With("PATH="+m.Path("bin"), "SHELL=/bin/sh"), files}
}

func useEverything(t *testing.T) wreck {
	w := newWreck(t, map[string]storedFile{})
	w.With("PATH="+w.Path("bin")+":"+testenv.SystemPath).Output(".", "/bin/sh", "-ec", aDaysUse)
	w.walk(func(name string, info fs.FileInfo) {
		w.files[name] = storedFile{info, strings.ReplaceAll(w.Read(name), w.Root, rootMark)}
	})
	return w
}

func (w wreck) walk(visit func(name string, info fs.FileInfo)) {
	testenv.Must(w.T, filepath.Walk(w.Root, func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path, w.Root+"/")
		if name == "bin" {
			return filepath.SkipDir
		}
		if err == nil && !info.IsDir() && name != "home/.profile" && !strings.HasPrefix(name, "race.") {
			visit(name, info)
		}
		return err
	}))
}

func (w wreck) put(name, text string) { w.Write(name, strings.ReplaceAll(text, rootMark, w.Root)) }

func (w wreck) restore() {
	intact := map[string]bool{}
	w.walk(func(name string, info fs.FileInfo) {
		f, stored := w.files[name]
		if stored && info.ModTime().Equal(f.ModTime()) {
			intact[name] = true
		} else {
			testenv.Must(w.T, os.Remove(w.Path(name)))
		}
	})
	for name, f := range w.files {
		if !intact[name] {
			w.put(name, f.text)
			testenv.Must(w.T, os.Chmod(w.Path(name), f.Mode()))
			testenv.Must(w.T, os.Chtimes(w.Path(name), f.ModTime(), f.ModTime()))
		}
	}
}

// touchedBy returns the files that something reads, writes or removes. Where the file
// system keeps no access times, that is all of them.
func (w wreck) touchedBy(do func()) map[string]bool {
	w.restore()
	longAgo := time.Unix(1e9, 0)
	for name, f := range w.files {
		testenv.Must(w.T, os.Chtimes(w.Path(name), longAgo, f.ModTime()))
	}
	wasTouched := func(name string) bool {
		var now unix.Stat_t
		removed := unix.Stat(w.Path(name), &now) != nil
		read := now.Atim.Sec != longAgo.Unix()
		written := now.Mtim.Nano() != w.files[name].ModTime().UnixNano()
		return removed || read || written
	}
	do()
	touched := map[string]bool{}
	for name := range w.files {
		touched[name] = wasTouched(name)
		if !touched[name] {
			w.Read(name)
			touched[name] = !wasTouched(name)
		}
	}
	return touched
}

// run kills a command that does not end, which gives it the code -1. Its errors read the same on every wreck.
func (w wreck) run(line string) testenv.Result {
	cmd := w.Command("a", w.Path("bin/swarph"), strings.Fields(line)...)
	defer time.AfterFunc(2*time.Minute, func() { _ = cmd.Cancel() }).Stop()
	got := testenv.Run(w.T, cmd)
	got.Stderr = strings.ReplaceAll(got.Stderr, w.Root, "$HOME/..")
	return got
}
