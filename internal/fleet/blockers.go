package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"swarph/internal/fleet/forge"
)

// reference is an issue or a pull request.
type reference struct {
	host forge.Host
	// repo has no Name when the reference is bare and the lane has no repository.
	repo   forge.Repo
	number int
}

// spell leaves out the host that the lane's own repository is on.
func (r reference) spell(home forge.Host) string {
	if r.host == home || r.host == cmp.Or(home, forge.Public) {
		r.host = ""
	}
	return strings.TrimLeft(string(r.host)+"/"+r.repo.String(), "/") + "#" + strconv.Itoa(r.number)
}

// Status is how a blocker stands.
type Status string

// The statuses.
const (
	Cleared        Status = "cleared"
	Pending        Status = "pending"
	ClosedUnmerged Status = "closed unmerged"
	Unknown        Status = "unknown"
)

// Blocker is something that a lane says it is waiting for.
type Blocker struct {
	Reference string `json:"reference"`
	Status    Status `json:"status"`
	Detail    string `json:"detail"`
	// Time is when it cleared, if the forge says.
	Time time.Time `json:"time,omitzero"`

	// how is "merged" or "closed", for one that has cleared.
	how string
}

// Cleared reports whether the wait for it is over.
func (b Blocker) Cleared() bool { return b.Status == Cleared }

// referencePattern matches the URL of an issue or a pull request; any other URL,
// so that its fragment is passed over; or a number with what stands before it.
const referencePattern = `https?://([\w.:-]+)/([\w.-]+/[\w.-]+)/(?:pull|issues)/(\d+)(?:[/?#][^\s,;)]*)?|https?://[^\s,;)]+|&#\d+;|((?:\w[\w.-]*/)?\w[\w.-]*)?#(\d+)\b`

// references finds each reference. A bare number belongs to repo, and any but a URL to home.
func (p *probes) references(text string, home forge.Host, repo string) (found []reference) {
	for _, match := range p.pattern.FindAllStringSubmatch(text, -1) {
		named := match[2] + match[4]
		if slices.Contains([]string{"pr", "prs", "pull", "issue", "issues"}, strings.ToLower(named)) {
			named = ""
		}
		number, err := strconv.Atoi(match[3] + match[5])
		ref := reference{host: cmp.Or(forge.HostOf(match[1]), home), number: number}
		if named = cmp.Or(named, repo); named != "" {
			ref.repo = p.forgeRepo(named)
			ref.repo = forge.Repo{Owner: strings.ToLower(ref.repo.Owner), Name: strings.ToLower(ref.repo.Name)}
		}
		if err == nil && number > 0 {
			found = append(found, ref)
		}
	}
	return found
}

// readBlockers looks up, once each, the references in a lane's current run of waiting
// and blocked lines, other than its own issue. repo overrides the lane's.
func (p *probes) readBlockers(ctx context.Context, lane *Lane, repo string) (blockers []Blocker) {
	if !lane.State.Waits() || lane.Beats.Waits == "" {
		return nil
	}
	issue := lane.Assignment.Issue
	if _, err := strconv.Atoi(issue); err == nil {
		issue = "#" + issue
	}
	home, seen := p.hostOf(ctx, cmp.Or(lane.Config.Repo, repo)), map[string]bool{}
	for _, own := range p.references(issue, home, cmp.Or(lane.Config.Repo, repo)) {
		seen[own.spell(home)] = true
	}
	for _, ref := range p.references(lane.Beats.Waits, home, cmp.Or(repo, lane.Config.Repo)) {
		if name := ref.spell(home); !seen[name] {
			blocker := p.lookUp(ctx, ref)
			seen[name], blocker.Reference = true, name
			blockers = append(blockers, blocker)
		}
	}
	return blockers
}

func (p *probes) lookUp(ctx context.Context, ref reference) Blocker {
	item, err := p.items.Get(ref, func() (forge.Item, error) {
		gh, err := p.forge(ctx, ref.host)
		switch {
		case err != nil:
			return forge.Item{}, err
		case ref.repo.Name == "":
			return forge.Item{}, errors.New("the lane has no repo in the config; give --repo")
		}
		return gh.Item(ctx, ref.repo, ref.number)
	})
	switch {
	case err != nil:
		return Blocker{Status: Unknown, Detail: err.Error()}
	case item.Merged:
		return Blocker{Status: Cleared, Detail: "the pull request is merged", Time: item.Time, how: "merged"}
	case item.IsPull && item.Closed:
		return Blocker{Status: ClosedUnmerged, Detail: "the pull request will not land"}
	case item.IsPull:
		return Blocker{Status: Pending, Detail: "the pull request is open"}
	case item.Closed:
		return Blocker{Status: Cleared, Detail: "the issue is closed", Time: item.Time, how: "closed"}
	}
	return Blocker{Status: Pending, Detail: "the issue is open"}
}

// Blockers looks up what one lane is waiting for.
func (m *Monitor) Blockers(ctx context.Context, name, repo string) (*Lane, error) {
	c, lane, err := m.readLane(name)
	if err != nil {
		return nil, err
	}
	lane.Blockers = m.newProbes(ctx, c.Time, nil).readBlockers(ctx, lane, repo)
	return lane, lane.Unread
}
