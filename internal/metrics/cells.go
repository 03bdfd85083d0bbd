package metrics

import (
	"time"

	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

// Cells is the page for "swarph status".
func Cells(reports []watchdog.Report, now time.Time) string {
	var p page
	roleOf := func(r watchdog.Report) label { return label{"role", string(r.Cell.Role)} }
	perCell := func(name, help string, value func(watchdog.Report) int64) {
		p.begin(name, help)
		for _, r := range reports {
			p.sample(value(r), roleOf(r))
		}
	}

	p.begin("cell_state", "1 for the state that the cell is in, 0 for each other.")
	for _, r := range reports {
		for _, state := range rule.States() {
			p.sample(oneIf(r.State == state), roleOf(r), label{"state", state.String()})
		}
	}
	perCell("cell_last_activity_timestamp_seconds", "The cell's last sign of life, or 0.",
		func(r watchdog.Report) int64 { return timestamp(r.Life.At) })
	perCell("cell_breaker_open", "1 while the watchdog refuses to respawn the cell.",
		func(r watchdog.Report) int64 { return oneIf(r.BreakerOpen) })
	perCell("cell_held", "1 while the cell is on hold.",
		func(r watchdog.Report) int64 { return oneIf(r.Held) })
	perCell("cell_protected", "1 if an armed pass could recover the cell now.",
		func(r watchdog.Report) int64 { return oneIf(r.Protected()) })

	var lastPass int64
	for _, r := range reports {
		lastPass = max(lastPass, timestamp(r.Watch.Checked))
	}
	p.begin("watchdog_last_pass_timestamp_seconds", "The watchdog's last pass over any of these cells, or 0.")
	p.sample(lastPass)
	p.begin("status_timestamp_seconds", "When these metrics were written.")
	p.sample(now.Unix())
	return p.String()
}
