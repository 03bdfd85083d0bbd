package rundir

import (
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
	Lane Name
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

// Rulings reads every ruling, oldest first.
func (d Dir) Rulings() (rulings []Ruling, err error) {
	lines, err := d.lines(escalationsFile)
	inside := false
	for _, source := range lines {
		before, after, titled := strings.Cut(source.Text, rulingTitle)
		switch words := strings.Fields(after); {
		case titled && len(words) > 0 && !strings.ContainsAny(before, "abcdefghijklmnopqrstuvwxyz"):
			inside, rulings = true, append(rulings, Ruling{Source: source, Lane: Name(strings.Trim(words[0], "`*:,."))})
		case strings.HasPrefix(source.Text, "#"):
			inside = false
		case inside && source.Text != "":
			rulings[len(rulings)-1].Body += source.Text + "\n"
		}
		if inside && rulings[len(rulings)-1].Time.IsZero() {
			rulings[len(rulings)-1].Time = firstTime(source.Text)
		}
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
