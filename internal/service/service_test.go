package service

import (
	"encoding/xml"
	"runtime"
	"slices"
	"strings"
	"testing"

	"swarph/internal/test/testenv"
)

var awkward = []string{"watchdog", `--notify-cmd=echo "$SWARPH_MESSAGE" 100% %h 'it''s' \n <a&b>` + "\n\té ;", ";", ""}

// systemd's own reading of the unit comes from its debug dump, which quotes as a shell does.
func TestSystemdReadsTheUnitBack(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("systemd is Linux's")
	}
	for _, dir := range []string{"100% plain", `it's "$odd"`} {
		m := testenv.New(t)
		m = m.With("XDG_RUNTIME_DIR=" + m.Mkdir("run"))
		const path = `PATH=/a b:/50%h/"$c"\d`
		job := Job{Args: append([]string{m.Script(dir+"/swarph", `printf '%s\0' "$@"`)}, awkward...), Env: []string{path}}
		text, err := Systemd(m.Home).Render(job)
		testenv.Must(t, err)
		verify := []string{"--user", "--man=no", "verify", m.Write(unit, text)}
		if got := testenv.Run(t, m.Command(".", testenv.Need(t, "systemd-analyze"), verify...)); got.Code != 0 || strings.Contains(got.Stderr, unit) {
			t.Fatalf("%+v\n%s", got, text)
		}

		dump := m.With("SYSTEMD_LOG_LEVEL=debug").Output(".", testenv.Need(t, "systemd-analyze"), verify...)
		_, line, _ := strings.Cut(dump, "Command Line: ")
		line, _, _ = strings.Cut(line, "\n")
		// The dump writes control characters as C does, and "$$" becomes "$" only at run time.
		line = strings.NewReplacer(`\\`, `\\`, `\n`, "\n", `\t`, "\t", `\$\$`, `\$`, `\$`, "(expanded)").Replace(line)
		if got := m.Output(".", "/bin/sh", "-c", line); got != strings.Join(awkward, "\x00")+"\x00" {
			t.Errorf("systemd would run %s, which gives %q", line, got)
		}
		if !strings.Contains(dump, "Environment: "+path+"\n") || !strings.Contains(dump, "KillMode: process") {
			t.Error(dump)
		}
	}
}

func TestThePlistReadsBack(t *testing.T) {
	text, err := Launchd("/Users/a&b", 501).Render(Job{Args: awkward, Env: []string{"PATH=/a<b=c"}})
	testenv.Must(t, err)
	var plist struct {
		Args []string `xml:"dict>array>string"`
		Env  []string `xml:"dict>dict>string"`
	}
	testenv.Must(t, xml.Unmarshal([]byte(text), &plist))
	if !slices.Equal(plist.Args, awkward) || !slices.Equal(plist.Env, []string{"/a<b=c"}) || !strings.Contains(text, "AbandonProcessGroup</key><true/>") {
		t.Errorf("%q from\n%s", plist, text)
	}
	if _, err := Launchd("/", 501).Render(Job{Args: []string{"\x1b"}}); err == nil {
		t.Error("an escape character was written into XML")
	}
}
