package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/git"
	"swarph/internal/proc"
	"swarph/internal/watchdog/rule"
)

// readWork looks for what a busy but quiet session may be doing.
func (o *Cell) readWork(ctx context.Context) rule.Work {
	work, turn := rule.Work{Read: true}, o.seen.Turn
	var err error
	if o.transcript != "" {
		var agents []claude.Subagent
		agents, err = claude.ReadSubagents(o.transcript, o.born())
		for _, agent := range agents {
			if agent.Ended {
				work.Changes = append(work.Changes, rule.Sign{At: agent.Progress, What: "a subagent ended"})
			} else {
				work.Subagents = append(work.Subagents, rule.Subagent{ID: agent.ID, Description: agent.Description, Moved: agent.Progress, Open: rule.ToolCall(agent.Open)})
			}
		}
	}
	for _, launch := range o.programs() {
		if claude.LeadOf(launch) == o.session.ID {
			work.Teammates++
		}
	}
	if work.Open = cmp.Or(o.callOnlyTheHookSaw(), o.shellModeCommand(turn.Moved)); work.Open.Name == "" && (turn.Open.Name == "" || len(work.Subagents) > 0) {
		err = errors.Join(err, o.readWorktree(ctx, &work))
	}
	if err != nil {
		work.Fault = err.Error()
	}
	return work
}

// callOnlyTheHookSaw is for a transcript that lags. The call's line may as well have
// been written after its result, so the id has to tell.
func (o *Cell) callOnlyTheHookSaw() rule.ToolCall {
	e := o.newest(isParentsCall)
	if e.Tool == "" || e.SessionID != o.session.ID || o.seen.Turn.Fault != "" || !e.Time.After(o.seen.Turn.Moved) {
		return rule.ToolCall{}
	}
	if _, found := claude.FindCall(o.transcript, e.ToolUseID); found {
		return rule.ToolCall{}
	}
	return rule.ToolCall{ID: e.ToolUseID, Name: e.Tool, At: e.Time}
}

// shellModeCommand finds a command typed after "!", which fires no hook and is in
// the transcript only once it ends. A background command has its result at once,
// so it began before the transcript last moved.
func (o *Cell) shellModeCommand(progress time.Time) (call rule.ToolCall) {
	for pid, p := range o.table {
		if began := p.Began(o.clock); p.Parent == o.session.PID && began.After(progress) {
			if launch, _ := proc.ReadLaunch(pid); claude.IsCommand(launch) {
				call = rule.ToolCall{Name: "shell", At: began}
			}
		}
	}
	return call
}

func (o *Cell) readWorktree(ctx context.Context, work *rule.Work) error {
	dir := file.RealPath(o.session.Cwd)
	if git.Top(dir) == "" {
		return nil
	}
	tree, err := git.Git{Program: o.find("git", o.client.Launch.Path), Env: o.Environ, Deadline: o.Deadline}.ReadWorktree(ctx, dir)
	if err != nil {
		return fmt.Errorf("its worktree cannot be read: %w", err)
	}
	work.Changes = append(work.Changes, rule.Sign{At: tree.Head.Time, What: "a commit in its worktree"})
	marker, log, state := file.RealPath(o.Cell.Marker), file.RealPath(o.Log), file.RealPath(o.Env.StateDir())
	for _, change := range tree.Changes {
		if ours := change.Path == marker || strings.TrimSuffix(change.Path, ".1") == log || strings.HasPrefix(change.Path, state+"/"); !ours {
			work.Changes = append(work.Changes, rule.Sign{At: change.Time, What: "a change to " + change.Path})
		}
	}
	return nil
}
