package rundir

import (
	"cmp"
	"strings"
	"time"

	"swarph/internal/file"
	"swarph/internal/fleet/heartbeat"
)

const (
	escalationsFile = "escalations.md"
	rulingTitle     = "HUNG RULING — "
)

// Ruling is a ruling in the escalations, by swarph or by hand.
type Ruling struct {
	// Source is its heading.
	Source
	// Time is zero when the ruling gives none.
	Time time.Time
	// Body is the lines under the heading.
	Body string
}

// RulingText is a ruling as the escalations hold it.
func RulingText(lane Name, body string) string {
	return "## " + rulingTitle + string(lane) + "\n\n" + body
}

// Rule appends a ruling.
func (d Dir) Rule(lane Name, body string) error {
	return file.AppendText(d.path(escalationsFile), "# Escalations\n", "\n"+RulingText(lane, body))
}

// Rulings reads the last ruling on each lane.
func (d Dir) Rulings() (map[Name]Ruling, error) {
	lines, err := d.lines(escalationsFile)
	rulings, lane := map[Name]Ruling{}, Name("")
	for _, source := range lines {
		ruling := rulings[lane]
		before, after, titled := strings.Cut(source.Text, rulingTitle)
		switch words := strings.Fields(after); {
		case titled && len(words) > 0 && !strings.ContainsAny(before, "abcdefghijklmnopqrstuvwxyz"):
			lane, ruling = Name(strings.Trim(words[0], "`*:,.")), Ruling{Source: source}
		case strings.HasPrefix(source.Text, "#"), lane == "":
			lane = ""
			continue
		case source.Text != "":
			ruling.Body += source.Text + "\n"
		}
		ruling.Time = cmp.Or(ruling.Time, firstTime(source.Text))
		rulings[lane] = ruling
	}
	return rulings, err
}

func firstTime(line string) time.Time {
	for word := range strings.FieldsSeq(line) {
		if t, ok := heartbeat.ParseStamp(strings.Trim(word, "()[]`*:,.")); ok {
			return t
		}
	}
	return time.Time{}
}
