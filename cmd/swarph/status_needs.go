package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"swarph/internal/doctor"
	"swarph/internal/message"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/history"
	"swarph/internal/watchdog/rule"
)

// need is something that will not come right until the operator acts.
type need struct {
	// who is a cell, another session or a part of swarph.
	who string
	// state says what is wrong in a word or two, and why says more.
	state, why string
	// command is what to run next.
	command string
}

// needs lists what needs the operator now: the machine first, then each cell, then other sessions.
func (c *call) needs(view overview) []need {
	needs := c.machineNeeds(view)
	for _, r := range view.cells {
		if n := cellNeed(r); n.state != "" {
			n.who = string(r.Cell.Role)
			needs = append(needs, n)
		}
	}
	for _, stray := range view.strays {
		if stray.State == rule.Blocked || stray.State == rule.Stalled {
			needs = append(needs, need{c.strayName(stray), stray.State.String(), stray.Evidence[0], "swarph status"})
		}
	}
	return needs
}

func (c *call) machineNeeds(view overview) (needs []need) {
	if c.config.Fault != nil {
		needs = append(needs, need{"config.yaml", "bad", "it cannot be read", "swarph doctor"})
	}
	// A cell that a running watchdog has yet to reach is no cause for alarm.
	someWatched := slices.ContainsFunc(view.cells, isWatched)
	someUp := slices.ContainsFunc(view.cells, doctor.MeantToBeUp)
	switch {
	case someUp && view.serviceIsNew:
		needs = append(needs, need{"watchdog", "yet to check", "its service is running", "swarph doctor"})
	case someUp && !someWatched:
		needs = append(needs, need{"watchdog", "not running", "nothing would be recovered", "swarph doctor"})
	}
	if failure := doctor.FailingNotices(view.cells, view.strayNotices); failure.Waiting {
		needs = append(needs, need{"notices", "failing", failure.Cause, "swarph doctor --test-notice"})
	}
	return needs
}

// cellNeed returns a cell's most pressing need, or the zero value. A trouble that the
// watchdog is seeing to is no need.
func cellNeed(r watchdog.Report) need {
	command := func(verb string) string { return "swarph " + verb + " " + string(r.Cell.Role) }
	trouble := need{state: r.State.String(), why: r.Evidence[0], command: command("attach")}
	obstacle, exposed := doctor.Exposure(r)
	leftToWatchdog := r.Watched && !exposed && r.Withheld.Kind == ""

	switch {
	case r.Held, !r.Client.Known() && r.PID == 0:
		return need{}
	case r.State == rule.Blocked:
		return trouble
	case r.State == rule.Dead && exposed:
		return need{state: trouble.state, why: obstacle.Cause, command: cmp.Or(obstacle.Fix, command("status"))}
	case r.State == rule.Dead && !leftToWatchdog, r.State == rule.Stopped && exposed:
		trouble.command = command("start")
		return trouble
	case r.State == rule.Stalled && !leftToWatchdog, r.Notice == rule.NoticeLongTool:
		return trouble
	case exposed && obstacle.Kind != rule.ObstacleStarting:
		return need{state: "not protected", why: obstacle.Cause, command: cmp.Or(obstacle.Fix, command("status"))}
	}
	return need{}
}

// printNeeds opens the morning report.
func (c *call) printNeeds(needs []need) {
	if len(needs) == 0 {
		fmt.Fprint(c.stdout, "Nothing needs you now.\n\n")
		return
	}
	var table message.Table
	for _, n := range needs {
		table = append(table, []string{"", n.who, n.state + ": " + history.Gist(n.why), n.command})
	}
	fmt.Fprintf(c.stdout, "Needs you now\n%s\n", table)
}

// maxLineNeeds is how many needs the status line names before it only counts the rest.
const maxLineNeeds = 3

// line sums the overview up for tmux's status bar, as in "! api blocked | 3 working, 1 idle, 1 blocked".
func (v overview) line(needs []need) string {
	cellsIn := map[string]int{}
	for _, r := range v.cells {
		cellsIn[lineState(r.State)]++
	}
	var counts []string
	for _, state := range []rule.State{
		rule.Working, rule.Idle, rule.Blocked, rule.Throttled, rule.Stalled, rule.Dead, rule.Stopped, rule.Unknown,
	} {
		if n := cellsIn[state.String()]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, state))
		}
	}
	text := cmp.Or(strings.Join(counts, ", "), "no cells")
	if len(needs) == 0 {
		return text
	}

	var named []string
	for _, n := range needs[:min(len(needs), maxLineNeeds)] {
		named = append(named, n.who+" "+n.state)
	}
	if len(needs) > maxLineNeeds {
		named = append(named, fmt.Sprintf("%d more", len(needs)-maxLineNeeds))
	}
	// tmux expands formats in a command's output, and a directory's name can hold one.
	return strings.ReplaceAll("! "+strings.Join(named, ", ")+" | "+text, "#", `\x23`)
}

func lineState(state rule.State) string {
	if state == rule.InTool {
		state = rule.Working
	}
	return state.String()
}
