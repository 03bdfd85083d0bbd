package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"swarph/internal/fleet/forge"
)

// Reference names an issue or a pull request.
type Reference struct {
	// Host is set for a URL that is not the forge's.
	Host string
	// Repo has no Name when the reference is bare and the lane has no repository.
	Repo   forge.Repo
	Number int
}

func (r Reference) String() string {
	return strings.TrimLeft(r.Host+"/"+r.Repo.String(), "/") + "#" + strconv.Itoa(r.Number)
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
}

// Cleared reports whether the wait for it is over.
func (b Blocker) Cleared() bool { return b.Status == Cleared }

// referencePattern matches the URL of an issue or a pull request; any other URL,
// so that its fragment is passed over; or a number with what stands before it.
const referencePattern = `https?://([^/\s]+)/([\w.-]+/[\w.-]+)/(?:pull|issues)/(\d+)(?:[/?#][^\s,;)]*)?|https?://[^\s,;)]+|&#\d+;|((?:\w[\w.-]*/)?\w[\w.-]*)?#(\d+)\b`

// references finds each reference once. A bare number belongs to repo.
func (p *probes) references(text, repo string) (found []Reference) {
	seen := map[Reference]bool{}
	for _, match := range p.pattern.FindAllStringSubmatch(text, -1) {
		host, named := strings.TrimPrefix(strings.ToLower(match[1]), "www."), match[2]+match[4]
		if slices.Contains([]string{"pr", "prs", "pull", "issue", "issues"}, strings.ToLower(named)) {
			named = ""
		}
		if host == cmp.Or(p.Cells.Env("GH_HOST"), "github.com") {
			host = ""
		}
		number, err := strconv.Atoi(match[3] + match[5])
		ref := Reference{Host: host, Number: number}
		if named = cmp.Or(named, repo); named != "" {
			ref.Repo = p.forgeRepo(named)
			ref.Repo = forge.Repo{Owner: strings.ToLower(ref.Repo.Owner), Name: strings.ToLower(ref.Repo.Name)}
		}
		if err == nil && number > 0 && !seen[ref] {
			seen[ref], found = true, append(found, ref)
		}
	}
	return found
}

// readBlockers looks up the references in a lane's current run of waiting and
// blocked lines, other than its own issue. repo overrides the lane's.
func (p *probes) readBlockers(ctx context.Context, lane *Lane, repo string) (blockers []Blocker) {
	if !lane.State.Waits() || lane.Beats.Waits == "" {
		return nil
	}
	issue := lane.Assignment.Issue
	if _, err := strconv.Atoi(issue); err == nil {
		issue = "#" + issue
	}
	own := p.references(issue, cmp.Or(lane.Config.Repo, repo))
	for _, ref := range p.references(lane.Beats.Waits, cmp.Or(repo, lane.Config.Repo)) {
		if !slices.Contains(own, ref) {
			status, detail := p.lookUp(ctx, ref)
			blockers = append(blockers, Blocker{ref.String(), status, detail})
		}
	}
	return blockers
}

func (p *probes) lookUp(ctx context.Context, ref Reference) (Status, string) {
	item, err := p.items.Get(ref, func() (forge.Item, error) {
		gh, err := p.forge()
		switch {
		case err != nil:
			return forge.Item{}, err
		case ref.Host != "":
			return forge.Item{}, fmt.Errorf("%s is not the fleet's forge", ref.Host)
		case ref.Repo.Name == "":
			return forge.Item{}, errors.New("the lane has no repo in the config; give --repo")
		}
		return gh.Item(ctx, ref.Repo, ref.Number)
	})
	switch {
	case err != nil:
		return Unknown, err.Error()
	case item.Merged:
		return Cleared, "the pull request is merged"
	case item.IsPull && item.Closed:
		return ClosedUnmerged, "the pull request will not land"
	case item.IsPull:
		return Pending, "the pull request is open"
	case item.Closed:
		return Cleared, "the issue is closed"
	}
	return Pending, "the issue is open"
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
