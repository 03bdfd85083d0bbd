package metrics

import (
	"slices"

	"swarph/internal/fleet"
	"swarph/internal/fleet/rundir"
)

// Lanes is the page for "swarph fleet census". Retired lanes are left out.
func Lanes(c *fleet.Census, root rundir.Dir) string {
	var p page
	run := label{"run", string(root)}
	nameOf := func(lane *fleet.Lane) label { return label{"lane", string(lane.Name)} }
	isRetired := func(lane *fleet.Lane) bool { return lane.Class == fleet.Retired }
	lanes := slices.DeleteFunc(slices.Clone(c.Lanes), isRetired)

	p.begin("lane_class", "1 for the lane's class, 0 for each other.")
	for _, lane := range lanes {
		for _, class := range fleet.Classes() {
			if class != fleet.Retired {
				p.sample(oneIf(lane.Class == class), run, nameOf(lane), label{"class", string(class)})
			}
		}
	}
	p.begin("lane_last_heartbeat_timestamp_seconds", "What the lane ages from, or 0.")
	for _, lane := range lanes {
		p.sample(timestamp(lane.Since), run, nameOf(lane))
	}
	p.begin("lane_malformed_lines", "Lines in the lane's file that the gate rejects.")
	for _, lane := range lanes {
		p.sample(int64(lane.Beats.Malformed), run, nameOf(lane))
	}

	p.begin("fleet_lanes", "Lanes that are not retired.")
	p.sample(int64(c.Total), run)
	p.begin("fleet_lanes_read", "Those of them that could be read.")
	p.sample(int64(c.Read), run)
	p.begin("census_timestamp_seconds", "When these metrics were written.")
	p.sample(c.Time.Unix(), run)
	return p.String()
}
