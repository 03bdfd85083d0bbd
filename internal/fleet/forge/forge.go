// Package forge reads pull requests and issues from GitHub through gh. It decides
// nothing.
package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"swarph/internal/command"
)

// GitHub is a host, and the gh program's environment, which holds its login.
type GitHub struct {
	Host     Host
	Env      []string
	Deadline time.Duration
}

// Repo is a repository on the forge.
type Repo struct{ Owner, Name string }

func (r Repo) String() string { return r.Owner + "/" + r.Name }

// get asks for a path under a repository, whose names must not lead out of it.
func (g GitHub) get(ctx context.Context, repo Repo, path string, flags ...string) ([]byte, error) {
	if !isName(repo.Owner) || !isName(repo.Name) {
		return nil, fmt.Errorf("%q is not a repository on the forge", repo)
	}
	args := slices.Concat([]string{"api"}, flags, []string{"repos/" + repo.String() + "/" + path})
	return g.command(args...).Output(ctx)
}

// isName reports whether an owner or a repository could have this name.
func isName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return strings.Trim(name, ".") != "" && strings.Trim(name, allowed) == ""
}

func (g GitHub) command(args ...string) command.Cmd {
	env := append(slices.Clip(g.Env),
		"GH_HOST="+string(g.Host), // This takes a port, which "gh api --hostname" refuses.
		"GH_NO_UPDATE_NOTIFIER=1", "GH_PROMPT_DISABLED=1", "NO_COLOR=1", "CLICOLOR_FORCE=0", "GH_FORCE_TTY=")
	return command.Cmd{Args: append([]string{"gh"}, args...), Env: env, Deadline: g.Deadline}
}

// Pull is an open pull request.
type Pull struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	URL    string `json:"html_url"`
	// Updated also moves with a comment, a review or a push.
	Updated time.Time `json:"updated_at"`
	Head    End       `json:"head"`
	Base    End       `json:"base"`
}

// End is a branch that a pull request comes from or goes to.
type End struct {
	Branch string `json:"ref"`
	Repo   struct {
		Name string `json:"full_name"`
	} `json:"repo"`
}

// From reports whether the pull request comes from this branch of the repository
// itself, and not from a fork's of the same name. A repository that was renamed
// answers to its old name, but gives its new one here.
func (p Pull) From(repo Repo, branch string) bool {
	own := cmp.Or(p.Base.Repo.Name, repo.String())
	return p.Head.Branch == branch && strings.EqualFold(cmp.Or(p.Head.Repo.Name, own), own)
}

// OpenPulls reads every page, or fails: half a list would pass for a whole one.
func (g GitHub) OpenPulls(ctx context.Context, repo Repo) (pulls []Pull, err error) {
	out, err := g.get(ctx, repo, "pulls?state=open&per_page=100", "--paginate")
	if err != nil {
		return nil, err
	}
	// Depending on its version, gh prints an array for each page, or one for all.
	pages := json.NewDecoder(bytes.NewReader(out))
	for {
		var page []Pull
		if err := pages.Decode(&page); err != nil {
			return nil, fmt.Errorf("gh printed no list of pull requests: %w", err)
		}
		pulls = append(pulls, page...)
		unread := bytes.TrimSpace(out[pages.InputOffset():])
		if len(unread) == 0 {
			return pulls, nil
		}
	}
}

// CloseReason is an issue's "state_reason". It is "" for an issue that was closed before
// GitHub kept reasons.
type CloseReason string

// The reasons that GitHub gives for a closed issue.
const (
	Completed  CloseReason = "completed"
	NotPlanned CloseReason = "not_planned"
	Duplicate  CloseReason = "duplicate"
)

// Item is how a pull request or an issue stands.
type Item struct {
	IsPull, Closed, Merged bool
	// Reason is why an issue was closed.
	Reason CloseReason
	// Time is when it was merged or closed, if the forge says.
	Time time.Time
}

// merge is the part of a pull request that says when it was merged.
type merge struct {
	At *time.Time `json:"merged_at"`
}

// Item reads a number, which the forge shares between issues and pull requests.
func (g GitHub) Item(ctx context.Context, repo Repo, number int) (Item, error) {
	out, err := g.get(ctx, repo, fmt.Sprint("issues/", number))
	if err != nil {
		return Item{}, err
	}
	var issue struct {
		State    string      `json:"state"`
		Reason   CloseReason `json:"state_reason"`
		ClosedAt time.Time   `json:"closed_at"`
		Merge    *merge      `json:"pull_request"`
	}
	err = json.Unmarshal(out, &issue)
	closed := issue.State == "closed"
	if err != nil || (issue.State != "open" && !closed) {
		return Item{}, errors.New("gh printed no issue")
	}
	item := Item{IsPull: issue.Merge != nil, Closed: closed, Reason: issue.Reason, Time: issue.ClosedAt}
	if !item.IsPull {
		return item, nil
	}

	// The issue's copy of merged_at is optional, so its absence proves nothing.
	mergedAt := issue.Merge.At
	if closed && mergedAt == nil {
		mergedAt, err = g.mergeTime(ctx, repo, number)
	}
	if mergedAt != nil {
		item.Merged = true
		item.Time = *mergedAt
	}
	return item, err
}

// mergeTime returns when a pull request was merged, or nil if it was not.
func (g GitHub) mergeTime(ctx context.Context, repo Repo, number int) (*time.Time, error) {
	out, err := g.get(ctx, repo, fmt.Sprint("pulls/", number))
	if err != nil {
		return nil, err
	}
	var pull merge
	err = json.Unmarshal(out, &pull)
	return pull.At, err
}
