package history

import (
	"time"

	"swarph/cellyaml"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// JSON is the report for a program. Its times are in UTC.
type JSON struct {
	From    time.Time   `json:"from"`
	To      time.Time   `json:"to"`
	Cells   []cellJSON  `json:"cells"`
	Events  []eventJSON `json:"events"`
	Skipped int         `json:"skipped_lines"`
	Assumed bool        `json:"assumed"`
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

// JSON gives every column, and an empty list for no cells or no events.
func (r Report) JSON() JSON {
	seconds := func(d time.Duration) int64 { return int64(d.Round(time.Second) / time.Second) }
	out := JSON{r.From.UTC(), r.To.UTC(), []cellJSON{}, []eventJSON{}, r.Unread + r.Ahead, r.Assumed}
	for _, c := range r.Cells {
		cell := cellJSON{c.Role, c.DryRun, map[Column]int64{}, c.Remedies}
		for _, column := range Columns() {
			cell.Seconds[column] = seconds(c.Time[column])
		}
		out.Cells = append(out.Cells, cell)
	}
	for _, e := range r.Events {
		e.Version, e.Time = 1, e.Time.UTC()
		out.Events = append(out.Events, eventJSON{e.Line, seconds(e.Lasted), e.Ongoing, e.Outcome})
	}
	return out
}
