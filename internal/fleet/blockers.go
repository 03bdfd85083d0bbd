package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"swarph/internal/fleet/forge"
	"swarph/internal/fleet/heartbeat"
)

// Status is how a blocker stands.
type Status string

// The statuses. Only Cleared ends a wait.
const (
	Cleared        Status = "cleared"
	Pending        Status = "pending"
	ClosedUnmerged Status = "closed unmerged"
	NotPlanned     Status = "not planned"
	Duplicate      Status = "duplicate"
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

// Blockers looks up what one lane is waiting for. repo, unless it is "", is where a bare #7 belongs.
func (m *Monitor) Blockers(ctx context.Context, name, repo string) (*Lane, error) {
	c, lane, err := m.readLane(name)
	if err != nil {
		return nil, err
	}
	lane.Blockers = m.newProbes(c).readBlockers(ctx, lane, repo)
	return lane, lane.Unread
}

// readBlockers looks up, once each, the references in a lane's current run of waiting
// and blocked lines, other than its own issue.
func (p *probes) readBlockers(ctx context.Context, lane *Lane, repo string) []Blocker {
	if !lane.State.Waits() || len(lane.Beats.Waits) == 0 {
		return nil
	}
	ownRepo := cmp.Or(lane.Config.Repo, repo)
	ownHost := p.hostOf(ctx, ownRepo)
	ownIssue := lane.Assignment.Issue
	if _, err := strconv.Atoi(ownIssue); err == nil {
		ownIssue = "#" + ownIssue
	}
	seen := map[string]bool{}
	for _, ref := range p.findReferences(ownIssue, ownHost, ownRepo) {
		seen[ref.spell(ownHost)] = true
	}

	isOwnIssue := func(ref reference) bool { return seen[ref.spell(ownHost)] }
	references := awaited(lane.Beats.Waits, func(text string) []reference {
		return slices.DeleteFunc(p.findReferences(text, ownHost, cmp.Or(repo, ownRepo)), isOwnIssue)
	})

	var blockers []Blocker
	for _, ref := range references {
		name := ref.spell(ownHost)
		if seen[name] {
			continue
		}
		seen[name] = true
		blocker := asBlocker(p.item(ctx, ref))
		blocker.Reference = name
		blockers = append(blockers, blocker)
	}
	return blockers
}

// awaited lists the references that some lines wait for. A task that has had a note with
// a reference is the lane's own work, so the task's references are left out.
func awaited(waits []heartbeat.Wait, find func(text string) []reference) []reference {
	isOwnWork := map[string]bool{}
	for _, wait := range waits {
		if len(find(wait.Note)) > 0 {
			isOwnWork[wait.Task] = true
		}
	}
	var references []reference
	for _, wait := range waits {
		if isOwnWork[wait.Task] {
			references = append(references, find(wait.Note)...)
		} else {
			references = append(references, find(wait.Task)...)
		}
	}
	return references
}

func (p *probes) item(ctx context.Context, ref reference) (forge.Item, error) {
	return p.items.Get(ref, func() (forge.Item, error) {
		gh, err := p.forge(ctx, ref.host)
		switch {
		case err != nil:
			return forge.Item{}, err
		case ref.repo.Name == "":
			return forge.Item{}, errors.New("the lane has no repo in the config; give --repo")
		}
		return gh.Item(ctx, ref.repo, ref.number)
	})
}

// asBlocker says what the forge's answer means for a lane that waits.
func asBlocker(item forge.Item, err error) Blocker {
	switch {
	case err != nil:
		return Blocker{Status: Unknown, Detail: err.Error()}
	case item.Merged:
		return Blocker{Status: Cleared, Detail: "the pull request is merged", Time: item.Time, how: "merged"}
	case item.IsPull && item.Closed:
		return Blocker{Status: ClosedUnmerged, Detail: "the pull request will not land"}
	case item.IsPull:
		return Blocker{Status: Pending, Detail: "the pull request is open"}
	case !item.Closed:
		return Blocker{Status: Pending, Detail: "the issue is open"}
	case item.Reason == forge.Completed, item.Reason == "":
		return Blocker{Status: Cleared, Detail: "the issue is closed", Time: item.Time, how: "closed"}
	case item.Reason == forge.NotPlanned:
		return Blocker{Status: NotPlanned, Detail: "the issue was closed, and will not be done"}
	case item.Reason == forge.Duplicate:
		return Blocker{Status: Duplicate, Detail: "the issue was closed in favour of another, which may be open"}
	}
	return Blocker{Status: Unknown, Detail: fmt.Sprintf("the issue was closed as %.40q", item.Reason)}
}

// reference is an issue or a pull request.
type reference struct {
	host forge.Host
	// repo has no Name when the reference is bare and the lane has no repository.
	repo   forge.Repo
	number int
}

// spell leaves out the host that the lane's own repository is on.
func (r reference) spell(ownHost forge.Host) string {
	place := r.repo.String()
	if r.host != ownHost && r.host != cmp.Or(ownHost, forge.Public) {
		place = string(r.host) + "/" + place
	}
	return fmt.Sprintf("%s#%d", strings.TrimLeft(place, "/"), r.number)
}

// referencePattern has a second part only so that a "#" in it is not taken for a reference.
const referencePattern = itemURL + `|` + notAReference + `|` + shortReference

const (
	// itemURL captures a host, OWNER/NAME and a number.
	itemURL = `https?://([\w.:-]+)/([\w.-]+/[\w.-]+)/(?:pull|issues)/(\d+)(?:[/?#][^\s,;)]*)?`
	// notAReference is any other URL, or an HTML entity.
	notAReference = `https?://[^\s,;)]+|&#\d+;`
	// shortReference captures what stands before the "#", and a number.
	shortReference = `((?:\w[\w.-]*/)?\w[\w.-]*)?#(\d+)\b`
)

// findReferences gives a host and a repository to each reference that names none.
func (p *probes) findReferences(text string, defaultHost forge.Host, defaultRepo string) []reference {
	var found []reference
	for _, groups := range p.references.FindAllStringSubmatch(text, -1) {
		host := groups[1]
		repo := cmp.Or(groups[2], groups[4])
		number, err := strconv.Atoi(cmp.Or(groups[3], groups[5]))
		if err != nil || number < 1 {
			continue
		}
		isNoun := slices.Contains([]string{"pr", "prs", "pull", "issue", "issues"}, strings.ToLower(repo))
		if repo == "" || isNoun {
			repo = defaultRepo
		}
		ref := reference{host: cmp.Or(forge.HostOf(host), defaultHost), number: number}
		if repo != "" {
			named := p.forgeRepo(repo)
			ref.repo = forge.Repo{Owner: strings.ToLower(named.Owner), Name: strings.ToLower(named.Name)}
		}
		found = append(found, ref)
	}
	return found
}
