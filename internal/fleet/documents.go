package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"swarph/internal/command"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message/span"
)

// successorLabel marks the one line of a ruling that swarph reads back.
const successorLabel = "- Successor (swarph ruling, format 1): "

// document is Markdown in which whatever is filled into a line stays text.
type document struct{ strings.Builder }

func (d *document) line(format string, args ...any) {
	for i, arg := range args {
		args[i] = rundir.Literal(fmt.Sprint(arg))
	}
	fmt.Fprintf(d, format+"\n", args...)
}

func (d *document) section(title string) { d.WriteString("\n## " + title + "\n\n") }

func ruledSuccessor(ruling rundir.Ruling) rundir.Name {
	_, rest, _ := strings.Cut(ruling.Body, "\n"+successorLabel)
	name, _ := rundir.ParseName(strings.SplitN(rest, "\n", 2)[0])
	return name
}

func pingLine(lane *Lane) string { return "- Pinged: " + heartbeat.Stamp(lane.Ping.Time) }

func (m *Monitor) ruling(c *Census, lane *Lane, successor rundir.Name, stopped string) string {
	var d document
	d.line("- Ruled: %s", heartbeat.Stamp(c.Time))
	d.line("- Last heartbeat: %s", cmp.Or(lane.Beats.Text, "none"))
	d.line("- Age: %s, against a threshold of %s", span.Format(c.Time.Sub(lane.Since)), span.Format(m.Config.Stale))
	d.line("- Artifacts read:")
	for _, a := range lane.Artifacts {
		d.line("  - %s: %s (%s)", a.Kind, a.Result, a.Detail)
	}
	d.line("%s (\"%s\", by %s); unanswered for %s, against a cycle of %s", pingLine(lane), pingText, lane.Ping.Via,
		span.Format(c.Time.Sub(lane.Ping.Time)), span.Format(m.Config.Cycle))
	d.line("- Set: lanes read=%v of %v", c.Read, c.Total)
	d.line("- Stopped writing: %s", stopped)
	d.line("- What would prove this wrong: a heartbeat, commit, push, pull request update, worktree change or report from %s dated after %s",
		cmp.Or(string(lane.Row.Session), string(lane.Name)), heartbeat.Stamp(lane.Ping.Time))
	d.line("%s%s", successorLabel, successor)
	return d.String()
}

// brief describes the predecessor's state as it is now that it has stopped.
func (m *Monitor) brief(ctx context.Context, lane *Lane, successor rundir.Name, ruling string) string {
	var d document
	d.line("# Brief for %s", successor)
	d.line("")
	d.line("You succeed lane %s, which hung. Carry on in its worktree and on its branch. Make no second worktree.", lane.Name)
	d.line("Heartbeat with: %s STATE TASK [NOTE]", command.Join("swarph", "fleet", "hb", "--log-root", string(m.Config.Root), string(successor)))

	d.section("Assignment")
	for _, fact := range [][2]string{
		{"Issue", lane.Assignment.Issue}, {"Repository", lane.Config.Repo}, {"Branch", lane.Assignment.Branch},
		{"Base", lane.Config.Base}, {"Model", lane.Config.Model},
	} {
		d.line("- %s: %s", fact[0], cmp.Or(fact[1], "none on record"))
	}

	d.section("Delivered")
	delivered := 0
	_, err := heartbeat.Gate{Now: time.Now()}.Scan(lane.File, func(_ int, _ []byte, l *heartbeat.Line) {
		if l.IsBeat() && l.Beat().State == heartbeat.Delivered {
			delivered++
			d.line("- %s", l.Beat())
		}
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.line("- not read: %v", err)
	} else if delivered == 0 {
		d.line("- nothing on record")
	}

	d.section("In flight")
	d.line("- Last heartbeat: %s", cmp.Or(lane.Beats.Text, "none"))
	p := m.newProbes(ctx, time.Now(), nil)
	if err := p.describeWorktree(ctx, &d, lane); err != nil {
		d.line("- It was not read: %v", err)
	}
	switch pulls, err := p.pullsOf(ctx, lane); {
	case errors.Is(err, errNoForge), lane.Assignment.Branch == "", err == nil && len(pulls) == 0:
		d.line("- Awaiting review: no open pull request")
	case err != nil:
		d.line("- Awaiting review: not read: %v", err)
	default:
		for _, pull := range pulls {
			d.line("- Awaiting review: #%v %s %s", pull.Number, pull.Title, pull.URL)
		}
	}
	return d.String() + "\n" + rundir.RulingText(lane.Name, ruling)
}

func (p *probes) describeWorktree(ctx context.Context, d *document, lane *Lane) error {
	dir, err := p.worktreeOf(ctx, lane)
	d.line("- Worktree: %s", cmp.Or(dir, "none was found, so the one that you make will be the first"))
	if dir == "" {
		return err
	}
	tree, err := p.git().ReadWorktree(ctx, dir)
	if err != nil {
		return err
	}
	d.line("- HEAD: %s %s", cmp.Or(tree.Head.Hash, "no commit yet"), tree.Head.Subject)
	if len(tree.Changes) == 0 {
		d.line("- It is clean")
		return nil
	}
	d.line("- It is dirty; keep this uncommitted work:")
	for _, change := range tree.Changes {
		d.line("  - %s", change.Path)
	}
	return nil
}
