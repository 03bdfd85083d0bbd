package cellyaml

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAFileAsPeopleSaveIt(t *testing.T) {
	const clean = "name: Lab box\nrole: 007\ncwd: ~/é\nactivity_marker_path: run/../m\n" +
		"cursor_path: /c/\ntmux_session: 1.50\ncommand: [ignored]\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	m := testenv.New(t)
	want := File{
		Path: m.Path(Name), Role: "007", Cwd: "/h/é", Marker: m.Path("m"), Cursor: "/c", TmuxSession: "1.50",
	}
	for name, text := range map[string]string{
		"clean":            clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark":  "\ufeff" + clean,
		"UTF-16":           string(wide),
		"document markers": "---\n" + clean + "...\n",
		"comments":         "# mine\n" + strings.ReplaceAll(clean, "\n", "  # why\n"),
		"alias":            "x: &r 007\n" + strings.Replace(clean, "role: 007", "role: *r", 1),
		"any policy":       "watchdog: &w\n  role: [1, {a: b}]\n  role: 2\n" + clean + "more: *w\n",
		"a policy's slip":  "\ufeffwatchdog:\r\n  command: 'a: *b\r\n\r\n# c\r\n- d\r\n" + clean,
		"base64":           strings.Replace(clean, "~/é", "!!binary |\n  fi/D\n  qQ==", 1),
		"name for role":    strings.Replace(clean, "Lab box\nrole: 007", "007\nrole: null", 1),
	} {
		got, err := Load(m.Write(Name, text), "/h")
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
	if got, err := Load(m.Write(Name, "role: a\ncwd: ~\n"), "/h"); err != nil || got.Cwd != "/h" {
		t.Errorf("a bare ~: %+v, %v", got, err)
	}
}

func TestAFaultNamesItsLineAndCause(t *testing.T) {
	m := testenv.New(t)
	for text, want := range map[string]string{
		"":                                 `:1: expected keys`,
		"- role":                           `:1: expected keys`,
		"cwd: /x":                          `:1: no "role" or "name"`,
		"\nrole: ../x":                     `:2: "../x" is not a role`,
		"role: -x":                         `:1: "-x" is not a role`,
		"role: " + strings.Repeat("a", 65): `is not a role`,
		"role: a\nrole: b":                 `:2: role is already set on line 1`,
		"role: a\ncwd: [x]":                `:2: cwd must be one line of text`,
		"role: a\ncwd: \"a\\nb\"":          `:2: cwd must be one line of text`,
		"role: a\ncwd: ~bob/x":             `:2: cwd is in another user's home`,
		"role: a\ncwd: ~/x":                `:2: cwd starts with ~, but HOME is not set`,
		"role: a\ncursor_path: $TMPDIR/x":  `:2: cursor_path starts with $, but variables are not expanded`,
		"role: a\n<<: {cwd: /x}":           `:2: a merge key`,
		"watchdog:\n  a: [\nb: c: d":       `:3: mapping values are not allowed`,
		"role: a\nb: c: d":                 `:2: mapping values are not allowed`,
		"role: a # caf\xe9 \n":             `saved as UTF-8`,
		strings.Repeat("#", 1<<20+1):       `over the limit of 1 MB`,
	} {
		_, err := Load(m.Write(Name, text), "")
		if err == nil || !strings.HasPrefix(err.Error(), m.Path(Name)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
}

func TestCreateReadsBackAndNeverOverwrites(t *testing.T) {
	path := testenv.New(t).Path("new/true.yaml")
	const dir = `/a: b #c "d'`
	testenv.Must(t, Create(path, "null", dir))
	if err := Create(path, "other", "/"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("second Create: %v", err)
	}
	if got, err := LoadRegistered(path, ""); err != nil || got != (File{Path: path, Role: "null", Cwd: dir}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheFlatReaderAgreesWithYAML(t *testing.T) {
	keys := rapid.SampledFrom([]string{
		"role: ", "name: ", "\ncwd: ", "tmux_session: ", "x: ", "role:", " cwd: ", "---\nrole: ",
	})
	words := []string{"a", "/x", "007", "1e3", "true", "null", "NULL"}
	endings := slices.Concat(words, []string{".", "-", "_", "~", " ", ": ", "#", "'", "*", "\r", "é"})
	flat, declined := 0, 0
	rapid.Check(t, func(r *rapid.T) {
		for range 20 {
			text := ""
			for _, key := range rapid.SliceOfN(keys, 1, 3).Draw(r, "keys") {
				text += key + rapid.SampledFrom(words).Draw(r, "word")
				if rapid.Bool().Draw(r, "goes on") {
					text += rapid.SampledFrom(endings).Draw(r, "ending")
				}
				text += "\n"
			}
			if _, ok := parseFlat(text); !ok {
				declined++
				continue
			}
			flat++
			got, gotErr := fromText("/c.yaml", text, "/h")
			want, wantErr := fromText("/c.yaml", text+"# a comment is for the YAML parser", "/h")
			if got != want || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
				r.Fatalf("%q gave %+v, %v; YAML gives %+v, %v", text, got, gotErr, want, wantErr)
			}
		}
	})
	if _, ok := parseFlat("role: a\n# a"); ok || flat < 100 || declined < 100 {
		t.Errorf("too narrow: %d flat, %d declined", flat, declined)
	}
}
