package inventory

import (
	"slices"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
)

const (
	// linesKept is how many of a session's newest lines are indexed.
	linesKept = 32
	// cellLines is how far back the journal of a cell with a file is read. One that many
	// sessions share is read whole, since a quiet one's last line can be a long way back.
	cellLines = 128
)

// Line is a journal entry, and the role in whose journal it is.
type Line struct {
	hooks.Entry
	Role cellyaml.Role
}

type journalIndex struct {
	byConversation map[string][]*Line
	byPID          map[int][]*Line
}

// Lines returns the last lines that a client has written since it began, newest first,
// under whatever role. Its role changes when it is adopted, and its lines stay where they are.
func (inv *Inventory) Lines(conversation string, pid int, began time.Time) []Line {
	index := inv.journals()
	var lines []Line
	for _, line := range slices.Concat(index.byPID[pid], index.byConversation[conversation]) {
		if !line.Time.Before(began) {
			lines = append(lines, *line)
		}
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return b.Time.Compare(a.Time) })
	return lines
}

// readJournals passes over what cannot be read, which status reports as that cell's fault.
func (inv *Inventory) readJournals() journalIndex {
	index := journalIndex{byConversation: map[string][]*Line{}, byPID: map[int][]*Line{}}
	roles, _ := inv.Resolver.Known()
	for _, role := range roles {
		fromFile := 0
		perClient := map[int]int{}
		perConversation := map[string]int{}
		_ = hooks.ReadAllEvents(inv.machine.Env, role, file.WholeLog, func(e hooks.Entry) bool {
			// A pid outlasts /clear, which changes the id, but clients before 2.1.220 give none.
			switch {
			case e.PID != 0 && perClient[e.PID] < linesKept:
				perClient[e.PID]++
				index.byPID[e.PID] = append(index.byPID[e.PID], &Line{e, role})
			case e.PID == 0 && e.SessionID != "" && perConversation[e.SessionID] < linesKept:
				perConversation[e.SessionID]++
				index.byConversation[e.SessionID] = append(index.byConversation[e.SessionID], &Line{e, role})
			}
			if e.CellFile != "" {
				fromFile++
			}
			return fromFile < cellLines
		})
	}
	return index
}
