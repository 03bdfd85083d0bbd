package service

import (
	"encoding/xml"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"swarph/internal/test/testenv"
)

// awkward are arguments with all that a unit, a property list or a shell treats specially.
var awkward = []string{
	"watchdog",
	`--notify-cmd=echo "$SWARPH_MESSAGE" $$ 100% %% %h 'it''s' \n <a&b> &amp; </string>` + "\n\té ;",
	"--log=;",
}

const awkwardPath = `PATH=/a b:/50%h/"$c"\d<=`

// printArgs is a script that prints each of its arguments, and a NUL after it.
const printArgs = `printf '%s\0' "$@"`

// systemd's own reading of the unit comes from its debug dump, which quotes as a shell does.
func TestSystemdReadsTheUnitBack(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("systemd is Linux's")
	}
	analyze := testenv.Need(t, "systemd-analyze")
	for _, dir := range []string{"100% plain", `it's "$odd"`} {
		m := testenv.New(t)
		m = m.With("XDG_RUNTIME_DIR=" + m.Mkdir("run"))
		program := m.Script(dir+"/swarph", printArgs)
		args := slices.Concat(awkward, []string{";", ""})
		text, err := Systemd(m.Home).Render(Job{Args: append([]string{program}, args...), Env: []string{awkwardPath}})
		testenv.Must(t, err)

		verify := []string{"--user", "--man=no", "verify", m.Write(unit, text)}
		verdict := testenv.Run(t, m.Command(".", analyze, verify...))
		if verdict.Code != 0 || strings.Contains(verdict.Stderr, unit) {
			t.Fatalf("%+v\n%s", verdict, text)
		}

		dump := m.With("SYSTEMD_LOG_LEVEL=debug").Output(".", analyze, verify...)
		testenv.MustSay(t, dump, "Environment: "+awkwardPath+"\n", "KillMode: process", "OOMScoreAdjust: 0\n")
		_, line, _ := strings.Cut(dump, "Command Line: ")
		line, _, _ = strings.Cut(line, "\n")
		// The dump writes control characters as C does, and "$$" becomes "$" only at run time.
		line = strings.NewReplacer(`\\`, `\\`, `\n`, "\n", `\t`, "\t", `\$\$`, `\$`, `\$`, "(expanded)").Replace(line)
		if got := m.Output(".", "/bin/sh", "-c", line); got != strings.Join(args, "\x00")+"\x00" {
			t.Errorf("systemd would run %s, which gives %q", line, got)
		}
	}
}

func TestAnXMLParserReadsThePlistBack(t *testing.T) {
	manager := Launchd("/Users/a&b", 501)
	text, err := manager.Render(Job{Args: awkward, Env: []string{"PATH=/a<b=c"}})
	testenv.Must(t, err)
	var plist struct {
		Args []string `xml:"dict>array>string"`
		Env  []string `xml:"dict>dict>string"`
	}
	testenv.Must(t, xml.Unmarshal([]byte(text), &plist))
	if !slices.Equal(plist.Args, awkward) || !slices.Equal(plist.Env, []string{"/a<b=c"}) {
		t.Errorf("%q from\n%s", plist, text)
	}
	testenv.MustSay(t, text, "AbandonProcessGroup</key><true/>")

	if _, err := manager.Render(Job{Args: []string{"\x1b"}}); err == nil {
		t.Error("an escape character was written into XML")
	}
}

func TestAnInstalledJobIsReadBack(t *testing.T) {
	m := testenv.New(t)
	for _, manager := range []Manager{Systemd(m.Home), Launchd(m.Home, 501)} {
		for _, program := range []string{"/bin/swarph", "/it's $odd/swarph"} {
			want := Job{Args: append([]string{program}, awkward...), Env: []string{awkwardPath, "XDG_CONFIG_HOME=/c"}}
			text, err := manager.Render(want)
			testenv.Must(t, err)

			// An editor may have changed the line ends of a unit.
			texts := []string{text}
			if strings.HasSuffix(manager.Path, unit) {
				texts = append(texts, strings.ReplaceAll(text, "\n", "\r\n"))
			}
			for _, text := range texts {
				m.Write(manager.Path, text)
				got, err := manager.Job()
				if err != nil || !slices.Equal(got.Args, want.Args) || !slices.Equal(got.Env, want.Env) {
					t.Errorf("%q, %v from\n%s", got, err, text)
				}
			}
		}
	}
}

func TestAnEditedCommandLineIsNotGuessedAt(t *testing.T) {
	m := testenv.New(t)
	manager := Systemd(m.Home)
	text, err := manager.Render(job("--all"))
	testenv.Must(t, err)
	for _, edit := range []string{`"--all" --threshold 5m`, `"--all" "--threshold" "5m"`, `"--all" "-no-respawn"`} {
		m.Write(manager.Path, strings.Replace(text, `"--all"`, edit, 1))
		if got, err := manager.Job(); !errors.Is(err, ErrEdited) {
			t.Errorf("%s was read as %q, %v", edit, got, err)
		}
	}
}

func job(flags string) Job {
	return Job{Args: append([]string{"/bin/swarph", "watchdog"}, strings.Fields(flags)...)}
}

func TestWhatANewJobDrops(t *testing.T) {
	for _, c := range []struct{ old, new, dropped string }{
		{"--all --no-respawn --notify-cmd=a", "--all", "--notify-cmd=a"},
		{"--all --notify-cmd=a", "--all --notify-cmd=b", ""},
		{"--all --no-interrupt=true --log=/l", "--all", "--no-interrupt=true --log=/l"},
		{"--all", "--all --no-respawn", "--arm-respawn"},
		{"--cell=a --cell=b", "--cell=b --cell=c", "--cell=a"},
		{"--cell=a", "--all", ""},
		{"--all", "--cell=a", "--all"},
		{"--every=5s", "--every=1m", "--every=5s"},
		{"--every=5s", "--every=10s", ""},
		{"--every=1m", "--every=1m", ""},
	} {
		if got := strings.Join(job(c.new).Dropped(job(c.old)), " "); got != c.dropped {
			t.Errorf("from %q to %q drops %q; want %q", c.old, c.new, got, c.dropped)
		}
	}
	if got := job("--no-respawn").Dropped(Job{}); got != nil {
		t.Errorf("a first install drops %q", got)
	}
}

func TestTheCronLineRunsOnePass(t *testing.T) {
	m := testenv.New(t)
	program := m.Script("100% it's/swarph", `echo "$XDG_CONFIG_HOME $*" >~/ran; echo noise`)
	line := Job{
		Args: []string{program, "watchdog", "--every=1m", "--all", "--no-respawn"},
		Env:  []string{"PATH=/nowhere", "XDG_CONFIG_HOME=/a $b"},
	}.CronLine()

	// As crontab(5) has it: a bare "%" ends the command, and "\%" stands for "%".
	shell, found := strings.CutPrefix(line, "* * * * * ")
	shell, _, _ = strings.Cut(strings.ReplaceAll(shell, `\%`, "\x00"), "%")
	mail := m.Output(".", "/bin/sh", "-c", strings.ReplaceAll(shell, "\x00", "%"))
	if !found || mail != "" || m.Read("home/ran") != "/a $b watchdog --check --all --no-respawn\n" {
		t.Errorf("%s\nran %q, and printed %q", line, m.Read("home/ran"), mail)
	}
}
