package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/git"
	"swarph/internal/message/span"
	"swarph/internal/watchdog/rule"
)

// Kind is a kind of artifact. readArtifacts lists them.
type Kind string

// Result is what a read showed.
type Result string

// The results.
const (
	Unread Result = "unread"
	Moved  Result = "moved"
	Still  Result = "still"
	Absent Result = "absent"
)

// Artifact is one read of something that a lane produces.
type Artifact struct {
	Kind   Kind   `json:"kind"`
	Result Result `json:"result"`
	Detail string `json:"detail"`
	// Time is when it last moved, if that is known.
	Time time.Time `json:"time,omitzero"`
}

func (a Artifact) String() string { return fmt.Sprintf("%s: %s (%s)", a.Kind, a.Result, a.Detail) }

func unread(err error) Artifact { return Artifact{Result: Unread, Detail: err.Error()} }

func absent(why string) Artifact { return Artifact{Result: Absent, Detail: why} }

// keepNewest folds one dated thing into a read. A time in the future is no movement,
// but neither does it show that there was none, so it makes the read unread.
func (p *probes) keepNewest(a *Artifact, what string, at time.Time) {
	age := p.now.Sub(at)
	if age < -heartbeat.MaxSkew {
		if a.Result != Moved {
			a.Result = Unread
			a.Detail = what + " is dated in the future, " + heartbeat.Stamp(at)
		}
		return
	}
	if !at.After(a.Time) {
		return
	}
	detail := what + ", " + span.Format(age) + " ago"
	switch {
	case age <= p.Config.Stale:
		*a = Artifact{Result: Moved, Detail: detail, Time: at.UTC()}
	case a.Result != Unread:
		*a = Artifact{Result: Still, Detail: detail, Time: at.UTC()}
	}
}

// readArtifacts reads in order, and stops at the first that moved.
func (p *probes) readArtifacts(ctx context.Context, lane *Lane) []Artifact {
	readers := []struct {
		kind Kind
		read func(context.Context, *Lane) Artifact
	}{
		{"cell", p.readCell},
		{"branch", p.readBranch},
		{"pull-requests", p.readPulls},
		{"worktree", p.readWorktree},
		{"report", p.readReport},
	}
	var artifacts []Artifact
	for _, reader := range readers {
		a := reader.read(ctx, lane)
		a.Kind = reader.kind
		artifacts = append(artifacts, a)
		if a.Result == Moved {
			break
		}
	}
	return artifacts
}

// readCell takes the watchdog's word for how the lane's session is doing.
func (p *probes) readCell(_ context.Context, lane *Lane) Artifact {
	match := lane.Match
	switch {
	case match.Doubt != "":
		return unread(errors.New(match.Doubt))
	case match.Local == nil:
		return absent("no session on this machine has its name or address, or is in its worktree")
	}
	a := Artifact{
		Result: Still,
		Detail: fmt.Sprintf("%s is %s: %s", match.Local, match.State, match.Evidence[0]),
		Time:   match.Life.At.UTC(),
	}
	switch {
	case match.isAtWork():
		a.Result = Moved
	case match.State == rule.Throttled, match.State == rule.Blocked, match.State == rule.Unknown:
		a.Result = Unread
	case len(match.helpers) > 0:
		a.Result = Unread
		a.Detail += "; beside it runs " + listLocals(match.helpers)
	}
	return a
}

// unassignedRead is any read that needs an assignment, for a lane that has none.
func unassignedRead(lane *Lane) Artifact {
	if lane.Assignment.Unread {
		return unread(fmt.Errorf("its assignment cannot be read: %s", lane.Assignment.Source))
	}
	if lane.Match.isNothing() {
		return unread(errors.New("it has neither an assignment nor a cell"))
	}
	return absent("it has no assignment")
}

func (p *probes) readBranch(ctx context.Context, lane *Lane) Artifact {
	branch := lane.Assignment.Branch
	if branch == "" {
		return unassignedRead(lane)
	}
	remote, err := p.remote(ctx, lane.Config.Repo)
	switch {
	case errors.Is(err, git.ErrNoRemote):
		return absent(err.Error())
	case err != nil:
		return unread(err)
	}
	hash := remote.Heads[branch]
	lane.remoteHead = cmp.Or(hash, "none")
	if hash == "" {
		return absent(branch + " is not on the remote")
	}
	commits, err := p.heads(ctx, lane.Config.Repo, remote)
	commit, found := commits[hash]
	if !found {
		return unread(cmp.Or(err, fmt.Errorf("commit %s could not be fetched", hash)))
	}
	var a Artifact
	p.keepNewest(&a, fmt.Sprintf("%s is at %.12s", branch, hash), commit.Time)
	return a
}

func (p *probes) readPulls(ctx context.Context, lane *Lane) Artifact {
	switch {
	case p.Config.Forge == "":
		return absent(errNoForge.Error())
	case lane.Assignment.Branch == "":
		return unassignedRead(lane)
	}
	pulls, err := p.pullsOf(ctx, lane)
	if err != nil {
		return unread(err)
	}
	a := absent("none is open from " + lane.Assignment.Branch)
	for _, pull := range pulls {
		p.keepNewest(&a, fmt.Sprintf("#%d was updated", pull.Number), pull.Updated)
	}
	return a
}

func (p *probes) readWorktree(ctx context.Context, lane *Lane) Artifact {
	dir, err := p.worktreeOf(ctx, lane)
	switch {
	case err != nil:
		return unread(err)
	case dir == "" && lane.Assignment.Branch == "":
		return unassignedRead(lane)
	case dir == "":
		if err := p.checkBranchWasNotLeft(ctx, lane); err != nil {
			return unread(err)
		}
		return absent("no worktree is on " + lane.Assignment.Branch)
	}
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		const remedy = `run "git worktree repair" if it was moved, or "git worktree prune"`
		return unread(fmt.Errorf("%s is gone; %s", dir, remedy))
	}
	tree, err := p.git().ReadWorktree(ctx, dir)
	if err != nil {
		return unread(err)
	}
	a := Artifact{Result: Still, Detail: dir + " has no commit and no change"}
	lane.worktreeState = fmt.Sprint(tree.Head.Hash, " ", p.git().ReflogSize(ctx, dir))
	p.keepNewest(&a, fmt.Sprintf("commit %.12s in %s", tree.Head.Hash, dir), tree.Head.Time)
	for _, change := range tree.Changes {
		// A run directory inside the worktree changes with every other lane's heartbeat.
		if !p.Config.Root.Holds(change.Path) {
			p.keepNewest(&a, "uncommitted "+change.Path, change.Time)
		}
	}
	return a
}

// readReport reads its predecessors' too, since a successor may carry one on.
func (p *probes) readReport(_ context.Context, lane *Lane) Artifact {
	a := absent("there is no reports/" + string(lane.Name) + ".md")
	for from := lane.Lane; from != nil; from = from.Predecessor {
		info, err := os.Stat(p.Config.Root.Report(from.Name))
		if err == nil {
			p.keepNewest(&a, "reports/"+info.Name()+" was written", info.ModTime())
		} else if !errors.Is(err, fs.ErrNotExist) {
			return unread(err)
		}
	}
	return a
}
