// Package adopt makes cells of the sessions that are already running, and forgets
// cells that are done with. It starts, stops and types nothing, and changes only
// swarph's own files: never a repository, and never a conversation.
package adopt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/tmux"
	"swarph/internal/watchdog"
)

// Standing is how far a session is from being a cell.
type Standing string

// Apply turns New into Adopted, or into Failed.
const (
	New     Standing = "new"
	Adopted Standing = "adopted"
	Failed  Standing = "failed"
	Known   Standing = "known"
	Skipped Standing = "skipped"
)

// Candidate is a live interactive session.
type Candidate struct {
	// Role is "" for one that is Skipped.
	Role        cellyaml.Role `json:"role"`
	Standing    Standing      `json:"standing"`
	Dir         string        `json:"dir"`
	PID         int           `json:"pid"`
	SessionID   string        `json:"session_id"`
	ConfigDir   string        `json:"config_dir"`
	TmuxSession string        `json:"tmux_session"`
	TmuxSocket  string        `json:"tmux_socket"`
	Protected   bool          `json:"protected"`
	// Unprotected says why not, and what to do. It is not yet known for one that is New.
	Unprotected string `json:"unprotected,omitempty"`

	session session
	panes   []tmux.Pane
	// file is the registered file, if there is one already.
	file string
}

// Plan is what there is to adopt.
type Plan struct {
	Candidates []*Candidate
	w          *watchdog.Watchdog
	resolver   *hooks.Resolver
	registry   []registered
	live       []session
}

// Survey finds the sessions and gives each new one a role. It changes nothing.
func Survey(ctx context.Context, w *watchdog.Watchdog) (*Plan, error) {
	live, liveErr := liveSessions(w.Env)
	registry, registryErr := readRegistry(w.Env)
	if err := cmp.Or(registryErr, liveErr); err != nil {
		return nil, err
	}
	p := &Plan{Candidates: []*Candidate{}, w: w, resolver: hooks.NewResolver(w.Env), registry: registry, live: live}
	for _, s := range live {
		if !s.Interactive || s.teammate {
			continue
		}
		c := &Candidate{Standing: New, Dir: s.dir, PID: s.PID, SessionID: p.conversation(s).ID, ConfigDir: s.ConfigDir, session: s}
		server, panes, err := p.panesOf(ctx, s)
		if c.panes = panes; len(panes) > 0 {
			c.TmuxSession, c.TmuxSocket = panes[0].PlainSession(), server.Socket
		}
		if err != nil {
			c.skip("its tmux server cannot be read: %v", err)
		} else {
			p.examine(ctx, c)
		}
		p.Candidates = append(p.Candidates, c)
	}
	p.skipRivals()
	err := p.name()
	sort.SliceStable(p.Candidates, func(i, j int) bool { return p.Candidates[i].Dir < p.Candidates[j].Dir })
	return p, err
}

// Count is how many candidates have a standing.
func (p *Plan) Count(standing Standing) int { return len(p.with(standing)) }

func (p *Plan) with(standing Standing) []*Candidate {
	return slices.DeleteFunc(slices.Clone(p.Candidates), func(c *Candidate) bool { return c.Standing != standing })
}

func (c *Candidate) skip(format string, args ...any) {
	c.Role, c.Standing, c.Unprotected = "", Skipped, fmt.Sprintf(format, args...)
}

// conversation is the session that holds s's conversation: s itself, unless it is parked.
func (p *Plan) conversation(s session) session {
	for _, other := range p.live {
		if s.ParkedJobID != "" && other.JobID == s.ParkedJobID {
			return other
		}
	}
	return s
}
