package rule

import "slices"

// Candidate is a live session that has to do with a cell, and so may be its own.
type Candidate struct {
	// Remembered is set for the very process that the cell's record names.
	Remembered bool
	// Eligible is set for a person's client that was started in the cell's directory and
	// has a pane of its own. A headless client, a teammate and a nested client are not.
	Eligible bool
	// Adopted is set for the session that swarph adopt is making the cell's.
	Adopted bool
	// Bystander is set for a session that ran beside the remembered client.
	Bystander bool
	// Launched is set when it runs in a pane that swarph opened for the cell.
	Launched bool
	// HoldsConversation is set when it has the cell's conversation open.
	HoldsConversation bool
	// InLastPane is set when it runs in the pane where the cell was last seen.
	InLastPane bool
	// InTmuxSession is set when it runs in the tmux session where the cell was last seen,
	// or in the one that the cell's file names.
	InTmuxSession bool
}

// claim is how good a candidate's right to the cell is. Higher is better.
type claim int

const (
	noClaim claim = iota
	byTmuxSession
	byPane
	byConversation
	byLaunch
	byAdoption
	byRecord
)

func (c Candidate) claim() claim {
	switch {
	case c.Remembered:
		return byRecord
	case !c.Eligible:
		return noClaim
	case c.Adopted:
		return byAdoption
	case c.Launched && !c.Bystander:
		return byLaunch
	case c.HoldsConversation:
		return byConversation
	case c.Bystander:
		return noClaim
	case c.InLastPane:
		return byPane
	case c.InTmuxSession:
		return byTmuxSession
	}
	return noClaim
}

// ChooseOwn returns the index of the cell's own session among candidates that are listed
// oldest first. Of two with equal claims the older wins, as it would have if a pass had
// come between their starts.
func ChooseOwn(candidates []Candidate) (index int, found bool) {
	best := noClaim
	for _, c := range candidates {
		best = max(best, c.claim())
	}
	if best == noClaim {
		return 0, false
	}
	return slices.IndexFunc(candidates, func(c Candidate) bool { return c.claim() == best }), true
}
