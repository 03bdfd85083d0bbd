package rundir

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
)

// numbered splits <lane>-N, if the config lists <lane> and not <lane>-N. Such a
// lane is a successor even though no row says so.
func (r *Roster) numbered(name Name) (first Name, n int) {
	hyphen := strings.LastIndex(string(name), "-")
	base := name[:max(hyphen, 0)]
	n, err := strconv.Atoi(string(name[hyphen+1:]))
	_, listed := r.config.Lanes[name]
	if _, baseListed := r.config.Lanes[base]; err != nil || n < 2 || listed || !baseListed {
		return name, 1
	}
	return base, n
}

// predecessors names the lane that each successor succeeds: the one that its row
// states, else the one with the next lower number.
func (r *Roster) predecessors(lanes []*Lane) map[Name]Name {
	type member struct {
		name, first Name
		n           int
	}
	var members []member
	for _, lane := range lanes {
		if first, n := r.numbered(lane.Name); n > 1 {
			members = append(members, member{lane.Name, first, n})
		}
	}
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.n, b.n) })
	before, highest := map[Name]Name{}, map[Name]Name{}
	for _, m := range members {
		before[m.name], highest[m.first] = cmp.Or(highest[m.first], m.first), m.name
	}
	for _, lane := range lanes {
		if stated := lane.Succession.succeeds(); stated != "" {
			before[lane.Name] = stated
		}
	}
	return before
}

// link joins a lane to its predecessor, which it links first, and gives it what it
// inherits. Each lane is visited once, however long its line.
func (r *Roster) link(lane *Lane, before map[Name]Name) {
	if lane.First != nil {
		return
	}
	lane.First, lane.File = lane, r.config.Root.Heartbeat(lane.Name)
	lane.Config, lane.Assignment = r.config.Lanes[lane.Name], r.assigned[lane.Name]
	name := before[lane.Name]
	if name == "" {
		return
	}
	// One that left no trace still passes on its entry and its assignment.
	predecessor := cmp.Or(r.Lanes[name], &Lane{Name: name})
	if r.link(predecessor, before); predecessor.First == lane {
		r.note("the succession goes round in a circle: %s", lane.Succession.Source)
		return
	}
	if predecessor.Successor != "" {
		r.note("%s has two successors, %s and %s: %s", name, predecessor.Successor, lane.Name, lane.Row.Source)
	}
	predecessor.Successor, predecessor.Retired, predecessor.RetiredBy = lane.Name, "succeeded by "+string(lane.Name), Row{Source: lane.Row.Source, Time: lane.Row.Time, Lane: lane.Name}
	lane.Predecessor, lane.First = predecessor, predecessor.First
	lane.Config, lane.Assignment = cmp.Or(lane.Config, predecessor.Config), cmp.Or(lane.Assignment, predecessor.Assignment)
	if lane.Succession.Lane != "" && !lane.hasFile {
		lane.File, lane.SharedSince = lane.First.File, lane.Succession.Time
	}
}

// NextName is the successor's name: <first lane>-N, with an N that no record, file
// or config entry has used, and that is not otherwise taken.
func (r *Roster) NextName(lane *Lane, taken []Name) Name {
	first := string(lane.First.Name)
	suffix, _ := strings.CutPrefix(string(lane.Name), first+"-")
	n, _ := strconv.Atoi(suffix)
	for n = max(n+1, 2); ; n++ {
		name := Name(first + "-" + strconv.Itoa(n))
		_, listed := r.config.Lanes[name]
		_, briefErr := os.Lstat(r.config.Root.Brief(name))
		_, reportErr := os.Lstat(r.config.Root.Report(name))
		if !listed && !slices.Contains(taken, name) && r.Lanes[name] == nil && r.assigned[name].Lane == "" && briefErr != nil && reportErr != nil {
			return name
		}
	}
}
