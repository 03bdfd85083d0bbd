// Package metrics writes cells and lanes in Prometheus's text format.
package metrics

import (
	"fmt"
	"strings"
	"time"

	"swarph/internal/fleet"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

type page struct {
	strings.Builder
	gauge string
}

// begin starts a gauge, to which the samples that follow belong.
func (p *page) begin(name, help string) {
	p.gauge = "swarph_" + name
	fmt.Fprintf(p, "# HELP %[1]s %[2]s\n# TYPE %[1]s gauge\n", p.gauge, help)
}

type label struct{ name, value string }

func (p *page) sample(value int64, labels ...label) {
	pairs := make([]string, len(labels))
	for i, l := range labels {
		// Once newlines and bad bytes are spelt out, these two are all that is left.
		value := strings.ReplaceAll(strings.ReplaceAll(message.Line(l.value), `\`, `\\`), `"`, `\"`)
		pairs[i] = l.name + `="` + value + `"`
	}
	if p.WriteString(p.gauge); len(pairs) > 0 {
		p.WriteString("{" + strings.Join(pairs, ",") + "}")
	}
	fmt.Fprintln(p, "", value)
}

func one(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// unix is 0 for a time that is not known.
func unix(t time.Time) int64 { return max(t.Unix(), 0) }

// Cells is the page for "swarph status". Times are timestamps and not ages, so
// that they stay true in a file that has stopped being rewritten.
func Cells(reports []watchdog.Report, now time.Time) string {
	var p page
	role := func(r watchdog.Report) label { return label{"role", string(r.Cell.Role)} }
	each := func(name, help string, value func(watchdog.Report) int64) {
		p.begin(name, help)
		for _, r := range reports {
			p.sample(value(r), role(r))
		}
	}
	p.begin("cell_state", "1 for the state that the cell is in, 0 for each other.")
	var checked int64
	for _, r := range reports {
		checked = max(checked, unix(r.Watch.Checked))
		for _, state := range rule.States() {
			p.sample(one(r.State == state), role(r), label{"state", state.String()})
		}
	}
	each("cell_last_activity_timestamp_seconds", "The cell's last sign of life, or 0.", func(r watchdog.Report) int64 { return unix(r.Life.At) })
	each("cell_breaker_open", "1 while the watchdog refuses to respawn the cell.", func(r watchdog.Report) int64 { return one(r.BreakerOpen) })
	each("cell_held", "1 while the cell is on hold.", func(r watchdog.Report) int64 { return one(r.Held) })
	each("cell_protected", "1 if an armed pass could recover the cell now.", func(r watchdog.Report) int64 { return one(r.Unprotected == "") })
	p.begin("watchdog_last_pass_timestamp_seconds", "The watchdog's last pass over any of these cells, or 0.")
	p.sample(checked)
	p.begin("status_timestamp_seconds", "When these metrics were written.")
	p.sample(now.Unix())
	return p.String()
}

// Lanes is the page for "swarph fleet census". Retired lanes are left out.
func Lanes(c *fleet.Census, root rundir.Dir) string {
	var p page
	run := label{"run", string(root)}
	each := func(name, help string, write func(*fleet.Lane, label)) {
		p.begin(name, help)
		for _, lane := range c.Lanes {
			if lane.Class != fleet.Retired {
				write(lane, label{"lane", string(lane.Name)})
			}
		}
	}
	each("lane_class", "1 for the lane's class, 0 for each other.", func(lane *fleet.Lane, name label) {
		for _, class := range fleet.Classes()[1:] {
			p.sample(one(lane.Class == class), run, name, label{"class", string(class)})
		}
	})
	each("lane_last_heartbeat_timestamp_seconds", "What the lane ages from, or 0.", func(lane *fleet.Lane, name label) {
		p.sample(unix(lane.Since), run, name)
	})
	each("lane_malformed_lines", "Lines in the lane's file that the gate rejects.", func(lane *fleet.Lane, name label) {
		p.sample(int64(lane.Beats.Malformed), run, name)
	})
	p.begin("fleet_lanes", "Lanes that are not retired.")
	p.sample(int64(c.Total), run)
	p.begin("fleet_lanes_read", "Those of them that could be read.")
	p.sample(int64(c.Read), run)
	p.begin("census_timestamp_seconds", "When these metrics were written.")
	p.sample(c.Time.Unix(), run)
	return p.String()
}
