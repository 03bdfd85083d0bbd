package heartbeat

import (
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"swarph/internal/file"
	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const at = "2026-03-01T12:00:00Z"

var (
	noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	gate = Gate{Now: noon}
)

func utf16(text string) string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return wide
}

const prose, valid Rule = "(prose)", ""

var lines = map[string]Rule{
	"":                              prose,
	"# Lane a | working":            prose,
	"- fixed the build at " + at:    prose,
	"| file | blocked | why |":      prose,
	"| working | 3 |":               prose,
	"2026-03-01 12:00 met the team": prose,
	"\x00":                          prose,

	at + " | working | t":                           valid,
	at + "|working|t|":                              valid,
	"  " + at + "\t|  working\u00a0| t  ":           valid,
	at + ` | working | t | C:\repos\new`:            valid,
	at + " | working | t | a | blocked | b":         valid,
	at + " | working | t | since " + at + " | done": valid,
	"2026-03-01T12:02:00Z | working | t":            valid,
	"2024-02-29T00:00:00Z | working | t":            valid,

	"- " + at + " | working | t":                        Spelling,
	"12. " + at + " | working | t":                      Spelling,
	"2026-03-01T12:00:00.250Z | working | t":            Spelling,
	"2026-03-01T14:00:00+02:00 | working | t":           Spelling,
	"2026-03-01T07:00:00-0500 | working | t":            Spelling,
	at + " | Working | t":                               Spelling,
	"| " + at + " | working | t |":                      LeadingPipe,
	"- | " + at + " | working | t":                      LeadingPipe,
	at + ` | working | t\r\n `:                          LiteralNewline,
	at + ` | working | t\n` + at + " | start":           LiteralNewline,
	at + " | working | t" + at + " | start":             Fused,
	at + " | working | t\r" + at + " | Start|t":         Fused,
	"# Lane a" + at + " | working | t":                  BadTime,
	at:                                                  TooFewFields,
	at + " | working":                                   TooFewFields,
	at + " | working |  | note":                         EmptyTask,
	at + " | busy | t":                                  UnknownState,
	"2026-02-29T12:00:00Z | working | t":                ImpossibleDate,
	"2026-01-01T24:00:00Z | working | t":                ImpossibleDate,
	"2026-03-01T12:00:00 | working | t":                 NoZone,
	"2026-03-01 12:00:00 | busy | t":                    BadTime,
	"$(date) | working | t":                             BadTime,
	"2026-03-01T12:02:01Z | working | t":                Future,
	"- 2026-03-01T12:00:00-01:00 | working | t":         Future,
	utf16(at + " | working | t"):                        NULBytes,
	at + " | working | t | \x00":                        NULBytes,
	at + " | working | " + strings.Repeat("x", MaxLine): TooLong,
}

func TestGate(t *testing.T) {
	for text, want := range lines {
		read := gate.Read([]byte(text))
		got := read.Fault
		if !read.Attempt {
			got = prose + read.Fault
		}
		if got != want || (read.Reason() == "") != (read.Fault == "") {
			t.Errorf("%.80q: got %q, want %q", text, got, want)
		}
		if want == Spelling && !strings.HasSuffix(read.Reason(), ": "+at+" | working | t") {
			t.Errorf("%q: %s", text, read.Reason())
		}
	}
}

func FuzzGate(f *testing.F) {
	for text := range lines {
		f.Add(text[:min(len(text), 200)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		read := gate.Read([]byte(text))
		if !read.Attempt && read.Fault != "" || (read.Reason() == "") != (read.Fault == "") {
			t.Fatalf("%+v", read)
		}
		if !read.IsBeat() {
			return
		}
		// Whatever is read as a heartbeat means the same in its standard spelling.
		beat := read.Beat()
		again := gate.Read([]byte(beat.String()))
		canBeSpelt := beat.Time.Year() >= 0 && again.IsBeat()
		changed := canBeSpelt && (again.Fault != "" || again.Beat() != beat)
		if changed || beat.Task == "" || beat.Time.After(noon.Add(MaxSkew)) {
			t.Fatalf("%+v became %+v", beat, again.Beat())
		}
	})
}

// FuzzFormat writes any task and note: unless it is refused, it is one valid line that
// reads back the same.
func FuzzFormat(f *testing.F) {
	for text := range lines {
		f.Add("task", text[:min(len(text), 200)])
		f.Add(text[:min(len(text), 20)], "")
	}
	f.Fuzz(func(t *testing.T, task, note string) {
		line, err := Format(Beat{noon, Waiting, task, note})
		read := gate.Read([]byte(line))
		want := Beat{noon, Waiting, strings.TrimSpace(task), strings.TrimSpace(note)}
		if err == nil && (read.Fault != "" || read.Beat() != want || strings.ContainsAny(line, "\r\n")) {
			t.Fatalf("%q reads back as %+v: %s", line, read.Beat(), read.Fault)
		}
	})
}

func FuzzStamp(f *testing.F) {
	for _, year := range []string{"0000", "1900", "1970", "2000", "2024", "2026", "9999"} {
		for day := range strings.FieldsSeq("01-01 02-28 02-29 02-30 03-01 04-31 12-31 12-32 13-01 0a-01") {
			f.Add(year + "-" + day + "T23:59:58Z")
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := time.Parse(time.RFC3339, text)
		exact := err == nil && Stamp(want) == text
		unix, kind := readStamp([]byte(text))
		if (kind == stampExact) != exact || (exact && unix != want.Unix()) {
			t.Fatalf("read %d, of kind %d; time.Parse gives %v, %v", unix, kind, want, err)
		}
	})
}

func TestWhateverIsWrittenPassesTheGateAndReadsBack(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "é", "task", "--flag", "#7", " ", "\t", "\u00a0", "|", " | working | ", `\`, "n", at,
		"\x1b", "\ufeff", "\n", "\r", "\x00",
	})
	text := rapid.Custom(func(r *rapid.T) string {
		return strings.Join(rapid.SliceOfN(pieces, 0, 4).Draw(r, "pieces"), "")
	})
	states := rapid.SampledFrom([]State{Start, Working, Waiting, Blocked, Delivered, Standby, "Working"})
	files := rapid.SampledFrom([]string{
		"", "# no final newline", "crlf\r\n", "\ufeff", utf16("wide\r\n"), utf16("wide"),
	})
	path := t.TempDir() + "/a.md"
	var written, refused int
	rapid.Check(t, func(r *rapid.T) {
		for range 10 {
			beat := Beat{noon, states.Draw(r, "state"), text.Draw(r, "task"), text.Draw(r, "note")}
			line, err := Format(beat)
			if err != nil {
				refused++
				continue
			}
			written++
			testenv.Write(t, path, files.Draw(r, "before"))
			testenv.Must(t, file.AppendText(path, "", line+"\n"))
			beat.Task, beat.Note = strings.TrimSpace(beat.Task), strings.TrimSpace(beat.Note)
			got, err := gate.Summarize(path)
			if err != nil || got.Malformed != 0 || got.Last != beat || got.Text != line {
				r.Fatalf("wrote %q, read %+v, %v", line, got, err)
			}
		}
	})
	if written < 100 || refused < 100 {
		t.Errorf("too narrow: %d written, %d refused", written, refused)
	}
}

func TestSummarize(t *testing.T) {
	longest := "2026-03-01T11:05:00Z | blocked | c | "
	longest += strings.Repeat("x", MaxLine-len(longest))
	file := strings.Join([]string{
		"2026-03-01T11:00:00Z | waiting | a | #1",
		"2026-03-01T11:01:00Z | working | b",
		"2026-03-01T11:02:00Z | waiting | c | #2",
		longest,
		longest + "xxx" + at + " | standby | hidden in a long line",
		"2026-03-01T11:06:00Z | waiting | c | #3",
		"- 2026-03-01T11:06:00Z | blocked | tie",
		"2026-03-01T10:00:00Z | waiting | late | #4",
		at + " | oops | t",
		"prose",
	}, "\n")
	m := testenv.New(t)
	for name, text := range map[string]string{
		"LF":     file,
		"CRLF":   "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"),
		"UTF-16": utf16(file),
	} {
		got, err := gate.Summarize(m.Write("a.md", text))
		hasWaits := slices.Equal(got.Waits, []Wait{{Note: "#2"}, {Note: "#3"}})
		if err != nil || got.Last.Task != "tie" || got.Malformed != 3 || got.BadLine != 9 || !hasWaits {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}
