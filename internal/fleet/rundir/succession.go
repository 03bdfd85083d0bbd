package rundir

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
)

// numbered splits LANE-N, if the config lists LANE and not LANE-N. Such a lane is a
// successor even though no row says so. Any other lane is number 1 of its own name.
func (r *Roster) numbered(name Name) (first Name, number int) {
	hyphen := strings.LastIndex(string(name), "-")
	if hyphen < 0 || r.config.lists(name) {
		return name, 1
	}
	first = name[:hyphen]
	number, err := strconv.Atoi(string(name[hyphen+1:]))
	if err != nil || number < 2 || !r.config.lists(first) {
		return name, 1
	}
	return first, number
}

// predecessors names the lane that each successor succeeds: the one that its row
// states, else the one with the next lower number.
func (r *Roster) predecessors(lanes []*Lane) map[Name]Name {
	type successor struct {
		name, first Name
		number      int
	}
	var successors []successor
	for _, lane := range lanes {
		first, number := r.numbered(lane.Name)
		if number > 1 {
			successors = append(successors, successor{name: lane.Name, first: first, number: number})
		}
	}
	slices.SortStableFunc(successors, func(a, b successor) int { return cmp.Compare(a.number, b.number) })

	predecessors := map[Name]Name{}
	highestSoFar := map[Name]Name{}
	for _, s := range successors {
		predecessors[s.name] = cmp.Or(highestSoFar[s.first], s.first)
		highestSoFar[s.first] = s.name
	}
	for _, lane := range lanes {
		stated := lane.Succession.succeeds()
		if stated != "" {
			predecessors[lane.Name] = stated
		}
	}
	return predecessors
}

// link fills a lane in, and joins it to its predecessor, which it links first.
// Each lane is visited once, however long its line of succession.
func (r *Roster) link(lane *Lane, predecessors map[Name]Name) {
	if lane.First != nil {
		return
	}
	lane.First = lane
	lane.File = r.config.Root.Heartbeat(lane.Name)
	lane.Config = r.config.entry(lane.Name)
	lane.Assignment = r.assigned[lane.Name]

	name := predecessors[lane.Name]
	if name == "" {
		return
	}
	// A predecessor with no row and no file still passes on its entry and its assignment.
	predecessor := cmp.Or(r.Lanes[name], &Lane{Name: name})
	r.link(predecessor, predecessors)
	if predecessor.First == lane {
		r.note("the succession goes round in a circle: %s", lane.Succession.Source)
		return
	}
	if predecessor.Successor != "" {
		r.note("%s has two successors, %s and %s: %s", name, predecessor.Successor, lane.Name, lane.Row.Source)
	}
	predecessor.Successor = lane.Name
	predecessor.Retired = "succeeded by " + string(lane.Name)
	predecessor.RetiredBy = Row{Source: lane.Row.Source, Time: lane.Row.Time, Lane: lane.Name}
	r.inherit(lane, predecessor)
}

// inherit gives a successor whatever it does not have of its own.
func (r *Roster) inherit(lane, predecessor *Lane) {
	lane.Predecessor = predecessor
	lane.First = predecessor.First
	lane.Assignment = cmp.Or(lane.Assignment, predecessor.Assignment)
	if r.config.lanes[lane.Name] == (LaneConfig{}) {
		lane.Config = predecessor.Config
	}
	if lane.Succession.Exists() && !lane.hasFile {
		lane.File = lane.First.File
		lane.SharedSince = lane.Succession.Time
	}
}

// NextName names a lane's successor: FIRST-N, with the next N that the run has never
// used and that is not otherwise taken.
func (r *Roster) NextName(lane *Lane, taken []Name) Name {
	prefix := string(lane.First.Name) + "-"
	current, _ := strconv.Atoi(strings.TrimPrefix(string(lane.Name), prefix))
	for number := max(current+1, 2); ; number++ {
		name := Name(prefix + strconv.Itoa(number))
		if !r.hasUsed(name) && !slices.Contains(taken, name) {
			return name
		}
	}
}

// hasUsed reports whether any record, file or config entry has a lane's name.
func (r *Roster) hasUsed(name Name) bool {
	_, assigned := r.assigned[name]
	_, briefErr := os.Lstat(r.config.Root.Brief(name))
	_, reportErr := os.Lstat(r.config.Root.Report(name))
	return r.config.lists(name) || r.Lanes[name] != nil || assigned || briefErr == nil || reportErr == nil
}
