package probe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"swarph/internal/claude"
	"swarph/internal/git"
	"swarph/internal/proc"
	"swarph/internal/watchdog/rule"
)

// readWork looks for what a busy but quiet session may be doing.
func (o *Cell) readWork(ctx context.Context) rule.Work {
	work := rule.Work{Read: true}
	err := o.readTranscripts(&work)
	if work.Open.Name == "" {
		work.Open = o.shellModeCommand(work.Progress.At)
	}
	if work.Open.Name == "" {
		err = errors.Join(err, o.readWorktree(ctx, &work))
	}
	if err != nil {
		work.Fault = err.Error()
	}
	return work
}

// readTranscripts reads the subagents' too: one in the background keeps the
// session busy after the parent's turn is over.
func (o *Cell) readTranscripts(work *rule.Work) error {
	s := o.session
	main, err := claude.FindTranscript(s.ConfigDir, s.ID)
	if main == "" {
		return errors.Join(fmt.Errorf("the transcript of session %s is missing", s.ID), err)
	}
	subagents, err := claude.Subagents(main, s.Started)
	for _, path := range append(subagents, main) {
		exchange, readErr := claude.ReadExchange(path)
		err = errors.Join(err, readErr)
		work.Progress = rule.Newest(time.Now(), work.Progress, rule.Sign{At: exchange.Progress, What: "the transcript moved"})
		// A call from before this client started died with the one that made it.
		if exchange.Open.At.After(s.Started) {
			work.Open = rule.ToolCall(exchange.Open)
		}
	}
	// The hook runs as a call begins, whether or not the transcript has it yet.
	if e := o.last; e.Tool != "" && e.SessionID == s.ID && e.Time.After(work.Progress.At) && err == nil && work.Open.Name == "" {
		work.Open = rule.ToolCall{Name: e.Tool, At: e.Time}
	}
	return err
}

// shellModeCommand finds a command typed after "!", which fires no hook and is in
// the transcript only once it ends. A background command has its result at once,
// so it began before the transcript last moved.
func (o *Cell) shellModeCommand(progress time.Time) (call rule.ToolCall) {
	for pid, p := range o.table {
		if began := p.Began(o.clock); p.Parent == o.process.PID && began.After(progress) {
			if launch, _ := proc.ReadLaunch(pid); claude.IsCommand(launch) {
				call = rule.ToolCall{Name: "shell", At: began}
			}
		}
	}
	return call
}

func (o *Cell) readWorktree(ctx context.Context, work *rule.Work) error {
	dir := o.session.Cwd
	if git.Top(dir) == "" {
		return nil
	}
	tree, err := git.Git{Program: o.find("git", o.client.Path), Env: o.Environ, Deadline: o.Deadline}.ReadWorktree(ctx, dir)
	if err != nil {
		return fmt.Errorf("its worktree cannot be read: %w", err)
	}
	now := time.Now()
	work.Progress = rule.Newest(now, work.Progress, rule.Sign{At: tree.Head.Time, What: "a commit in its worktree"})
	for _, change := range tree.Changes {
		ours := change.Path == o.Cell.Marker || strings.TrimSuffix(change.Path, ".1") == o.Log || strings.HasPrefix(change.Path, o.Env.StateDir()+"/")
		if !ours {
			work.Progress = rule.Newest(now, work.Progress, rule.Sign{At: change.Time, What: "a change to " + change.Path})
		}
	}
	return nil
}
