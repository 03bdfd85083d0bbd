package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/git"
	"swarph/internal/proc"
	"swarph/internal/watchdog/rule"
)

// readWork looks for what a busy but quiet session may be doing.
func (o *Cell) readWork(ctx context.Context) rule.Work {
	session, turn := o.found.file(), o.evidence.Turn
	work, err := readSubagents(o.transcript, o.found.born())
	work.Read = true
	work.Teammates = o.snapshot.countTeammates(session.ID)
	work.Open = cmp.Or(o.callOnlyTheHookSaw(), o.snapshot.shellModeCommand(session.PID, turn.Moved))

	// An open call explains the silence, unless it may be the one that waits for a subagent.
	explained := work.Open.Name != "" || turn.Open.Name != "" && len(work.Subagents) == 0
	if !explained {
		changes, worktreeErr := o.readWorktree(ctx)
		work.Changes = append(work.Changes, changes...)
		err = errors.Join(err, worktreeErr)
	}
	if err != nil {
		work.Fault = err.Error()
	}
	return work
}

func readSubagents(transcript string, born time.Time) (work rule.Work, err error) {
	if transcript == "" {
		return work, nil
	}
	agents, err := claude.ReadSubagents(transcript, born)
	for _, agent := range agents {
		if agent.Ended {
			work.Changes = append(work.Changes, rule.Sign{At: agent.Progress, What: "a subagent ended"})
			continue
		}
		work.Subagents = append(work.Subagents, rule.Subagent{
			ID:          agent.ID,
			Description: agent.Description,
			Moved:       agent.Progress,
			Open:        rule.ToolCall(agent.Open),
		})
	}
	return work, err
}

func (s *Snapshot) countTeammates(lead string) (n int) {
	for _, pid := range s.inv.Programs() {
		if claude.LeadOf(s.inv.Launch(pid)) == lead {
			n++
		}
	}
	return n
}

// callOnlyTheHookSaw is for a transcript that lags. The call's line may as well have
// been written after its result, so the id has to tell.
func (o *Cell) callOnlyTheHookSaw() rule.ToolCall {
	call, turn := o.own.newest(isParentsCall), o.evidence.Turn
	if call.Tool == "" || call.SessionID != o.found.file().ID || turn.Fault != "" || !call.Time.After(turn.Moved) {
		return rule.ToolCall{}
	}
	_, found := claude.FindCall(o.transcript, call.ToolUseID)
	if found {
		return rule.ToolCall{}
	}
	return rule.ToolCall{ID: call.ToolUseID, Name: call.Tool, At: call.Time}
}

// shellModeCommand finds a command typed after "!", which fires no hook and is in
// the transcript only once it ends. A background command has its result at once,
// so it began before the transcript last moved.
func (s *Snapshot) shellModeCommand(client int, moved time.Time) rule.ToolCall {
	for _, child := range s.children()[client] {
		began := child.Began(s.inv.Clock)
		if began.After(moved) && claude.IsCommand(s.inv.Launch(child.PID)) {
			return rule.ToolCall{Name: "shell", At: began}
		}
	}
	return rule.ToolCall{}
}

func childrenOf(table proc.Table) map[int][]proc.Process {
	children := map[int][]proc.Process{}
	for _, p := range table {
		children[p.Parent] = append(children[p.Parent], p)
	}
	return children
}

// WorktreeFault says why a live session's worktree cannot be read, or returns "".
func (o *Cell) WorktreeFault(ctx context.Context) string {
	if _, err := o.readWorktree(ctx); err != nil {
		return err.Error()
	}
	return ""
}

// readWorktree returns the commits and edits below the session's working directory that
// can be its own work.
func (o *Cell) readWorktree(ctx context.Context) ([]rule.Sign, error) {
	dir := file.RealPath(o.found.file().Cwd)
	if git.Top(dir) == "" {
		return nil, nil
	}
	program := command.Find("git", o.machine.Env("PATH")+":"+o.found.client.Launch.Path)
	tool := git.Git{Program: program, Env: o.machine.Environ, Deadline: o.machine.Deadline}
	tree, err := tool.ReadWorktree(ctx, dir, o.othersDirsBelow(dir)...)
	if err != nil {
		return nil, fmt.Errorf("its worktree cannot be read: %w", err)
	}
	signs := []rule.Sign{{At: tree.Head.Time, What: "a commit in its worktree"}}
	marker := file.RealPath(o.Cell.Marker)
	log := file.RealPath(o.machine.Log)
	state := file.RealPath(o.machine.Env.StateDir())
	for _, change := range tree.Changes {
		isLog := strings.TrimSuffix(change.Path, ".1") == log
		bySwarph := change.Path == marker || isLog || file.IsWithin(change.Path, state)
		if !bySwarph {
			signs = append(signs, rule.Sign{At: change.Time, What: "a change to " + change.Path})
		}
	}
	return signs, nil
}

// othersDirsBelow returns the directories and worktrees inside dir that are another cell's,
// or in which another person's session works.
func (o *Cell) othersDirsBelow(dir string) []string {
	dirs := slices.Clone(o.snapshot.cellDirs())
	live, _ := o.snapshot.inv.Live()
	for _, other := range live {
		independent := other.CanBeCell() || other.Background
		if independent && other != o.found.session && other != o.found.viewer {
			dirs = append(dirs, other.Dir, other.Cwd)
		}
	}
	return slices.DeleteFunc(dirs, func(other string) bool {
		return other == dir || other == o.Cell.Dir || !file.IsWithin(other, dir)
	})
}

// cellDirs are the directories of all the cells that have a cell file.
func cellDirs(resolver *hooks.Resolver) (dirs []string) {
	roles, _ := resolver.Known() // Each cell reports its own faults.
	for _, role := range roles {
		cell, _ := resolver.FromRole(role, "")
		if cell.File != "" {
			dirs = append(dirs, cell.Dir)
		}
	}
	return dirs
}
