package rundir

import (
	"errors"
	"strings"
	"testing"
	"time"

	"swarph/internal/message"
)

const at = "2026-03-01T12:00:00Z"

func TestWhatInASessionIsAnID(t *testing.T) {
	for session, want := range map[Session]string{
		"API lane [3f9c]":    "3f9c",
		"[3F9C]":             "3F9C",
		"`API [beef]`":       "beef",
		"[WIP] API [s-api]":  "s-api",
		"API [session_01Ab]": "session_01Ab",

		"API [0B9E6C1A-52D4-4C7E-9A3B-1F2E3D4C5B6A]": "0B9E6C1A-52D4-4C7E-9A3B-1F2E3D4C5B6A",

		"": "", "API": "", "[3f9c] API": "", "fix args[0]": "", "see [3f9c](url)": "",
		"API []": "", "API [-]": "", "API [x]": "", "API [wip]": "", "API [Draft]": "",
		"API [PROJ-12]": "", "API [#12]": "", "API [1/3]": "", "API [part 2]": "", "API [v1.2]": "",
	} {
		got := session.ID()
		if got != want {
			t.Errorf("%q: got %q, want %q", session, got, want)
		}
	}
}

var notes = map[string]Name{
	"succeeds=a":             "a",
	"`succeeds=a-2`":         "a-2",
	"succeeds=`a`.":          "a",
	"model=opus succeeds=a":  "a",
	"succeeds=a, which hung": "a",
	"succeeds=a (hung)":      "a",
	"second try; succeeds=a": "a",
	"a remark | succeeds=a":  "a",

	"if it hangs, write succeeds=a":   "",
	"succeeds=a is how to say it":     "",
	"not a successor (succeeds=a)":    "",
	"not, succeeds=a, yet":            "",
	"presucceeds=a":                   "",
	"succeeds=a.md":                   "",
	"succeeds=":                       "",
	"https://example.com/?succeeds=a": "",
}

func TestOnlyAStatedSuccessionCounts(t *testing.T) {
	for note, want := range notes {
		got := (Row{Note: note}).succeeds()
		if got != want {
			t.Errorf("%q: got %q, want %q", note, got, want)
		}
	}
}

// rows are what follows a row's time.
var rows = map[string]string{
	"| a | s |": "lane",
	"|`a`|s":    "lane",
	"| a |":     "lane",

	"| Note: router restarted |":         "prose",
	"| **Note:** router restarted | | |": "prose",
	"| Note: | router restarted |":       "prose",
	"| Note: the router is now [3f9c] |": "prose",
	"| the router was restarted |":       "prose",
	"| - | - | router restarted |":       "prose",

	"| Web | s |":                     "damaged",
	"| Web |":                         "damaged",
	"| api lane | s |":                "damaged",
	"| | API [3f9c] |":                "damaged",
	"| api API [3f9c] |":              "damaged",
	"| Lane: api | API [3f9c] |":      "damaged",
	"| a | s || " + at + " | b | t |": "damaged",
	"| a\x00 | s |":                   "damaged",
}

func TestProseIsToldFromADamagedRegistration(t *testing.T) {
	for rest, want := range rows {
		got := "damaged"
		row, err := parseRow(Source{Text: "| " + at + " " + rest})
		if errors.Is(err, errProse) {
			got = "prose"
		} else if row.Lane == "a" {
			got = "lane"
		}
		if got != want {
			t.Errorf("%q is %s, not %s", rest, got, want)
		}
	}
}

// FuzzRegistry reads any registry: no line of it is lost in silence if it starts as a
// row does, and every line of succession ends.
func FuzzRegistry(f *testing.F) {
	for rest := range rows {
		f.Add("| " + at + " " + rest + "\n")
	}
	f.Add("| - | a | s [1] | succeeds=b |\r\n| - | b | t [1] | succeeds=a |\n" +
		"| - | a-3 | u | succeeds=a-3 |\n| - | a-2 | u |")
	f.Fuzz(func(t *testing.T, text string) {
		r := newRoster(Config{lanes: map[Name]LaneConfig{"a": {}}})
		lines := splitLines(registryFile, text)
		r.addLanes(lines, nil)
		for _, lane := range r.Lanes {
			first := lane
			for steps := 0; first.Predecessor != nil; steps++ {
				first = first.Predecessor
				if steps > len(r.Lanes) {
					t.Fatalf("%s's line of succession has no end", lane.Name)
				}
			}
			if _, err := ParseName(string(lane.Name)); err != nil || first != lane.First {
				t.Fatalf("%+v began with %s: %v", lane, first.Name, err)
			}
			by := r.Lanes[lane.RetiredBy.Lane]
			if (lane.Retired != "") != (by != nil) || by == lane {
				t.Fatalf("%+v is retired by %+v", lane, by)
			}
		}
		for _, line := range lines {
			row, err := parseRow(line)
			if strings.HasPrefix(line.Text, "| "+at+" | a") && row.Lane == "" && err == nil {
				t.Fatalf("%s was dropped", line)
			}
		}
	})
}

// FuzzRow writes any session and note: unless it is refused, the row is one line of
// four cells, with nothing to drive a terminal, and reads back the same.
func FuzzRow(f *testing.F) {
	for note := range notes {
		f.Add("API [3f9c]", note)
	}
	for _, text := range []string{"<!--", "`a`", "a `` b", `a \| b\`, "\x1b[2J\xff", "_a_", "a | " + at + " | b"} {
		f.Add(text, "")
		f.Add("s", text)
	}
	f.Fuzz(func(t *testing.T, session, note string) {
		line, err := Row{Time: time.Unix(0, 0), Lane: "a", Session: Session(session), Note: note}.Format()
		if err != nil {
			return
		}
		row, err := parseRow(Source{Text: line})
		sameSession := string(row.Session) == strings.TrimSpace(session)
		sameNote := row.Note == message.Line(strings.TrimSpace(note))
		if err != nil || row.Lane != "a" || !sameSession || !sameNote {
			t.Fatalf("%q reads back as %+v, %v", line, row, err)
		}
		if message.Line(line) != line || strings.Count(line, "|")-strings.Count(line, `\|`) != 5 {
			t.Fatalf("%q is not a row", line)
		}
	})
}
