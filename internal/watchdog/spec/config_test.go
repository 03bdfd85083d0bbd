package spec

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"swarph/internal/test/testenv"
)

const configFile = "home/.config/swarph/config.yaml"

func configOf(t *testing.T, text string) Config {
	m := testenv.New(t)
	m.Write(configFile, text)
	return ReadConfig(m.Getenv)
}

func TestAConfigReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = `# Mine.
watchdog:
  threshold: 20m
  ignore_env: BUILD_ID
  respawn: no
  notify_url: https://example.org/topic#1
  notify_cmd: |
    echo one
    echo two
  adopt: true
`
	want := Config{
		Settings:  Settings{Threshold: 20 * time.Minute, IgnoreEnv: []string{"BUILD_ID"}, NoRespawn: true},
		NotifyURL: "https://example.org/topic#1",
		NotifyCmd: "echo one\necho two",
		Adopt:     true,
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	testenv.Must(t, err)
	for name, text := range map[string]string{
		"clean":             clean,
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"a byte-order mark": "\ufeff" + clean,
		"UTF-16":            wide,
		"no last line end":  strings.TrimSpace(clean),
		"document marks":    "---\n" + clean + "---\n",
	} {
		if got := configOf(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAMissingOrEmptyConfigSetsNothing(t *testing.T) {
	configs := []Config{ReadConfig(testenv.New(t).Getenv), ReadConfig(func(string) string { return "" })}
	for _, text := range []string{"", "# Nothing yet.\n", "watchdog:\n", "---\n"} {
		configs = append(configs, configOf(t, text))
	}
	for i, got := range configs {
		if !reflect.DeepEqual(got, Config{}) {
			t.Errorf("%d: got %+v", i, got)
		}
	}
}

func TestABadConfigGivesItsLineAndNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"watchdog:\n  adopt: true\n  treshold: 1m":      `:3: treshold: unknown key; did you mean "threshold"?`,
		"watchdog:\n  adopt: maybe":                     ":2: adopt: want true or false",
		"watchdog:\nrespawn: false":                     `:2: respawn: indent it under "watchdog:"`,
		"notify_url: https://example.org/s3cret":        `:1: notify_url: indent it under "watchdog:"`,
		"watchdg:\n  adopt: true":                       `:1: watchdg: unknown key; did you mean "watchdog"?`,
		"watchdog:\n\tadopt: true":                      ":2: not valid YAML",
		"watchdog: {}\n---\nwatchdog: {respawn: false}": `:2: remove this "---"`,
		"- watchdog": `:1: want "watchdog:" with keys under it`,
		"watchdog:\n  notify_url: example.org/s3cret":    ":2: notify_url: want an address",
		"watchdog:\n  notify_url: https://a/s3cret b":    ":2: notify_url: want an address",
		"watchdog: {notify_url:https://a/s3cret}":        ":1: notify_url: unknown key",
		"watchdog:\n  notify_url:https://a/s3cret":       ":1: watchdog: want keys under it",
		"watchdog:\n  respawn: false\n  respawn: true\n": ":3: respawn: already set on line 2",
	} {
		got := configOf(t, text)
		testenv.MustSay(t, fmt.Sprint(got.Fault), "config.yaml"+want)
		onlyTheFault := reflect.DeepEqual(got, Config{Settings: Settings{Fault: got.Fault}})
		if !onlyTheFault || strings.Contains(fmt.Sprint(got.Fault), "s3cret") {
			t.Errorf("%q gave %+v", text, got)
		}
	}
}

func TestABadConfigStillSaysHowToNotify(t *testing.T) {
	got := configOf(t, "watchdog:\n  cycle: soon\n  notify_url: https://example.org/a\n")
	if got.Fault == nil || got.NotifyURL != "https://example.org/a" {
		t.Errorf("got %+v", got)
	}
}

func TestAConfigThatCannotBeTrustedIsAFault(t *testing.T) {
	for want, spoil := range map[string]func(path string) error{
		"anyone may write":       func(path string) error { return os.Chmod(path, 0o666) },
		"over the limit of 1 MB": func(path string) error { return os.Truncate(path, 1<<30) },
		"rename it to config.yaml": func(path string) error {
			return os.Rename(path, strings.Replace(path, ".yaml", ".yml", 1))
		},
		"no such file": func(path string) error {
			return errors.Join(os.Remove(path), os.Symlink("unmounted/config.yaml", path))
		},
	} {
		m := testenv.New(t)
		testenv.Must(t, spoil(m.Write(configFile, "watchdog: {notify_cmd: theirs}")))
		got := ReadConfig(m.Getenv)
		testenv.MustSay(t, fmt.Sprint(got.Fault), want)
		if got.NotifyCmd != "" {
			t.Errorf("%s: got %+v", want, got)
		}
	}
}

func TestBothListsOfIgnoredVariablesApply(t *testing.T) {
	own, err := parseCell("a.yaml", "watchdog: {ignore_env: [BUILD_ID, 'PORT_[!0]']}")
	testenv.Must(t, err)
	both, err := own.Or(configOf(t, "watchdog: {ignore_env: [OTEL_*]}").Settings)
	testenv.Must(t, err)
	ignored := slices.DeleteFunc(
		[]string{"BUILD_ID", "BUILD_ID2", "PORT_0", "PORT_1", "OTEL_KEY", "MY_OTEL_KEY"},
		func(name string) bool { return !both.Ignores(name) },
	)
	if !slices.Equal(ignored, []string{"BUILD_ID", "PORT_1", "OTEL_KEY"}) {
		t.Error(ignored)
	}
}

func TestAddingAKeyKeepsTheRestOfTheFile(t *testing.T) {
	for before, after := range map[string]string{
		"":                                     "watchdog:\n  adopt: true\n",
		"# Mine.":                              "# Mine.\nwatchdog:\n  adopt: true\n",
		"watchdog: # Mine.\n":                  "watchdog: # Mine.\n  adopt: true\n",
		"watchdog:\n    # Why.\n    cycle: 1m": "watchdog:\n    adopt: true\n    # Why.\n    cycle: 1m\n",
		"watchdog:\r\n cycle: 1m\r\n":          "watchdog:\r\n adopt: true\r\n cycle: 1m\r\n",
		"watchdog: {cycle: 1m}\n":              "watchdog: {adopt: true, cycle: 1m}\n",
		// These are refused, and stay as they are.
		"watchdog: null\n":           "watchdog: null\n",
		"watchdog:\n  cycle: soon\n": "watchdog:\n  cycle: soon\n",
	} {
		m := testenv.New(t)
		m.Write(configFile, before)
		err := TurnOnAdopt(m.Getenv)
		if got := m.Read(configFile); got != after || (err != nil) != (before == after) {
			t.Errorf("%q became %q: %v", before, got, err)
		}
	}
}

func TestTheURLGoesIntoAPrivateFileBehindItsLink(t *testing.T) {
	const url = `https://example.org/a"b\c#d`
	m := testenv.New(t)
	target := m.Write("home/dotfiles/swarph.yaml", "watchdog:\n  adopt: true\n")
	m.Mkdir("home/.config/swarph")
	testenv.Must(t, os.Symlink(target, m.Path(configFile)))
	testenv.Must(t, AddNotifyURL(m.Getenv, url))

	info, err := os.Stat(target)
	testenv.Must(t, err)
	if got := ReadConfig(m.Getenv); got.NotifyURL != url || !got.Adopt || info.Mode().Perm() != 0o600 {
		t.Errorf("got %+v, with mode %v", got, info.Mode())
	}
}
