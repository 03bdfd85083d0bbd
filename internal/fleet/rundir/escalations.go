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
	rulings := map[Name]Ruling{}
	var lane Name // Whose ruling the line is in, or "".
	for _, source := range lines {
		ruling := rulings[lane]
		titled := laneInTitle(source.Text)
		switch {
		case titled != "":
			lane = titled
			ruling = Ruling{Source: source}
		case lane == "" || strings.HasPrefix(source.Text, "#"):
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

// laneInTitle returns the lane that a ruling's title names, or "" for any other line.
func laneInTitle(line string) Name {
	before, after, found := strings.Cut(line, rulingTitle)
	words := strings.Fields(after)
	inSentence := strings.ContainsAny(before, "abcdefghijklmnopqrstuvwxyz")
	if !found || inSentence || len(words) == 0 {
		return ""
	}
	return Name(strings.Trim(words[0], "`*:,."))
}

// firstTime returns the first time in a line, or the zero time.
func firstTime(line string) time.Time {
	for word := range strings.FieldsSeq(line) {
		t, ok := heartbeat.ParseStamp(strings.Trim(word, "()[]`*:,."))
		if ok {
			return t
		}
	}
	return time.Time{}
}
