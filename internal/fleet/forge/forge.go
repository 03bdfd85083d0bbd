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
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	for _, name := range []string{repo.Owner, repo.Name} {
		if strings.Trim(name, ".") == "" || strings.Trim(name, allowed) != "" {
			return nil, fmt.Errorf("%q is not a repository on the forge", repo)
		}
	}
	return g.command(slices.Concat([]string{"api"}, flags, []string{"repos/" + repo.String() + "/" + path})...).Output(ctx)
}

func (g GitHub) command(args ...string) command.Cmd {
	// GH_HOST takes a port, which "gh api --hostname" refuses.
	env := append(slices.Clip(g.Env), "GH_HOST="+string(g.Host), "GH_NO_UPDATE_NOTIFIER=1", "GH_PROMPT_DISABLED=1", "NO_COLOR=1", "CLICOLOR_FORCE=0", "GH_FORCE_TTY=")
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
	for pages := json.NewDecoder(bytes.NewReader(out)); ; {
		var page []Pull
		if err := pages.Decode(&page); err != nil {
			return nil, fmt.Errorf("gh printed no list of pull requests: %w", err)
		}
		if pulls = append(pulls, page...); len(bytes.TrimSpace(out[pages.InputOffset():])) == 0 {
			return pulls, nil
		}
	}
}

// Item is how a pull request or an issue stands.
type Item struct {
	IsPull, Closed, Merged bool
	// Time is when it was merged or closed, if the forge says.
	Time time.Time
}

// Item reads a number, which the forge shares between issues and pull requests.
func (g GitHub) Item(ctx context.Context, repo Repo, number int) (Item, error) {
	type merged struct {
		At *time.Time `json:"merged_at"`
	}
	var issue struct {
		State  string    `json:"state"`
		Closed time.Time `json:"closed_at"`
		Pull   *merged   `json:"pull_request"`
	}
	out, err := g.get(ctx, repo, fmt.Sprint("issues/", number))
	if err != nil {
		return Item{}, err
	}
	if err := json.Unmarshal(out, &issue); err != nil || issue.State != "open" && issue.State != "closed" {
		return Item{}, errors.New("gh printed no issue")
	}
	item := Item{IsPull: issue.Pull != nil, Closed: issue.State == "closed", Time: issue.Closed}
	// The issue's copy of merged_at is optional, so its absence proves nothing.
	if item.IsPull && item.Closed && issue.Pull.At == nil {
		if out, err = g.get(ctx, repo, fmt.Sprint("pulls/", number)); err == nil {
			err = json.Unmarshal(out, issue.Pull)
		}
	}
	if item.Merged = item.IsPull && issue.Pull.At != nil; item.Merged {
		item.Time = *issue.Pull.At
	}
	return item, err
}
