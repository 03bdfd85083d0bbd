package history

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"swarph/cellyaml"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// eventVersion is the "v" of each event in the JSON report.
const eventVersion = 1

// summaryJSON is all of the JSON report but its events.
type summaryJSON struct {
	From    time.Time  `json:"from"`
	To      time.Time  `json:"to"`
	Cells   []cellJSON `json:"cells"`
	Skipped int        `json:"skipped_lines"`
	Assumed bool       `json:"assumed"`
}

type cellJSON struct {
	Role     cellyaml.Role       `json:"role"`
	DryRun   bool                `json:"dry_run"`
	Seconds  map[Column]int64    `json:"seconds"`
	Remedies map[rule.Action]int `json:"remedies"`
}

type eventJSON struct {
	store.Line
	Seconds int64   `json:"seconds,omitempty"`
	Ongoing bool    `json:"ongoing,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
}

// WriteJSON writes the report for a program, with its times in UTC. The events are
// encoded one at a time, since a week of them can be tens of megabytes.
func (r Report) WriteJSON(w io.Writer) error {
	summary, err := encode(r.summaryJSON(), "")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s,\n  \"events\": [", bytes.TrimSuffix(summary, []byte("\n}")))

	const indent = "    "
	separator, end := "\n", "]\n}\n"
	for _, e := range r.events() {
		event, err := encode(newEventJSON(e), indent)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s%s%s", separator, indent, event)
		separator, end = ",\n", "\n  ]\n}\n"
	}
	fmt.Fprint(out, end)
	return out.Flush()
}

// encode returns a value as indented JSON, with no newline at its end.
func encode(value any, prefix string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent(prefix, "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes()), err
}

func (r Report) summaryJSON() summaryJSON {
	summary := summaryJSON{
		From:    r.From.UTC(),
		To:      r.To.UTC(),
		Cells:   []cellJSON{},
		Skipped: r.Unread + r.Ahead,
		Assumed: r.Assumed,
	}
	for _, c := range r.Cells {
		cell := cellJSON{Role: c.Role, DryRun: c.DryRun, Seconds: map[Column]int64{}, Remedies: c.Remedies}
		for _, column := range allColumns() {
			cell.Seconds[column] = seconds(c.Time[column])
		}
		summary.Cells = append(summary.Cells, cell)
	}
	return summary
}

func newEventJSON(e *Event) eventJSON {
	event := eventJSON{Line: e.Line, Seconds: seconds(e.Lasted), Ongoing: e.Ongoing, Outcome: e.Outcome}
	event.Version = eventVersion
	event.Time = e.Time.UTC()
	return event
}

func seconds(d time.Duration) int64 { return int64(d.Round(time.Second) / time.Second) }
