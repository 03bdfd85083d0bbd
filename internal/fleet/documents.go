package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"swarph/cellyaml"
	"swarph/internal/command"
	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
	"swarph/internal/message/span"
)

// These labels mark the lines of a ruling that swarph reads back.
const (
	successorLabel = "- Successor (swarph ruling, format 1): "
	// cellLabel is there only if the lane's cell has another name than the lane.
	cellLabel = "- Cell (swarph ruling, format 1): "
)

// document is Markdown in which whatever is filled into a line stays text.
type document struct{ strings.Builder }

func (d *document) line(format string, args ...any) {
	for i, arg := range args {
		args[i] = rundir.Literal(fmt.Sprint(arg))
	}
	fmt.Fprintf(d, format+"\n", args...)
}

func (d *document) section(title string) { d.WriteString("\n## " + title + "\n\n") }

// labelled returns the rest of a ruling's line that starts with a label, or "".
func labelled(ruling rundir.Ruling, label string) string {
	_, rest, _ := strings.Cut(ruling.Body, "\n"+label)
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// ruledSuccessor is the successor that a ruling names, or "".
func ruledSuccessor(ruling rundir.Ruling) rundir.Name {
	name, _ := rundir.ParseName(labelled(ruling, successorLabel))
	return name
}

// ruledCell is the cell that a ruling names, or "".
func ruledCell(ruling rundir.Ruling) cellyaml.Role {
	role, _ := cellyaml.ParseRole(strings.Trim(labelled(ruling, cellLabel), "`"))
	return role
}

func pingLine(lane *Lane) string { return "- Pinged: " + heartbeat.Stamp(lane.Ping.Time) }

// ruling is the body of the ruling that the lane is HUNG.
func (r *replacer) ruling(stopEvidence string) string {
	lane, now := r.lane, r.census.Time
	var d document
	d.line("- Ruled: %s", heartbeat.Stamp(now))
	d.line("- Last heartbeat: %s", cmp.Or(lane.Beats.Text, "none"))
	d.line("- Age: %s, against a threshold of %s", span.Format(now.Sub(lane.Since)), span.Format(r.Config.Stale))
	d.line("- Artifacts read:")
	for _, a := range lane.Artifacts {
		d.line("  - %s: %s (%s)", a.Kind, a.Result, a.Detail)
	}
	d.line(`%s ("%s", by %s); unanswered for %s, against a cycle of %s`,
		pingLine(lane), pingText, lane.Ping.Via, span.Format(now.Sub(lane.Ping.Time)), span.Format(r.Config.Cycle))
	d.line("- Set: lanes read=%v of %v", r.census.Read, r.census.Total)
	d.line("- Stopped writing: %s", stopEvidence)
	d.line("- What would prove this wrong: %s from %s dated after %s",
		"a heartbeat, commit, push, pull request update, worktree change or report",
		cmp.Or(string(lane.Row.Session), string(lane.Name)), heartbeat.Stamp(lane.Ping.Time))
	if lane.Match.HasCell() && !lane.Match.hasNameOf(lane) {
		d.line("%s%s", cellLabel, lane.Match.role())
	}
	d.line("%s%s", successorLabel, r.done.Successor)
	return d.String()
}

// brief tells the successor how its predecessor's work stands, now that it has stopped.
func (r *replacer) brief(ctx context.Context, ruling string) string {
	const none = "none on record"
	lane, successor := r.lane, r.done.Successor
	var d document
	d.line("# Brief for %s", successor)
	d.line("")
	d.line("You succeed lane %s, which hung. Carry on in its worktree and on its branch. Make no second worktree.",
		lane.Name)
	d.line("Heartbeat with: %s STATE TASK [NOTE]",
		command.Join("swarph", "fleet", "hb", "--log-root", string(r.Config.Root), string(successor)))
	for _, rule := range heartbeatRules(r.Config.Cycle) {
		d.line("%s", rule)
	}

	d.section("Assignment")
	d.line("- Issue: %s", cmp.Or(lane.Assignment.Issue, none))
	d.line("- Repository: %s", cmp.Or(lane.Config.Repo, none))
	d.line("- Branch: %s", cmp.Or(lane.Assignment.Branch, none))
	d.line("- Base: %s", cmp.Or(lane.Config.Base, none))
	d.line("- Model: %s", cmp.Or(lane.Config.Model, none))

	d.section("Delivered")
	describeDeliveries(&d, lane)

	d.section("In flight")
	d.line("- Last heartbeat: %s", cmp.Or(lane.Beats.Text, "none"))
	p := r.newProbes(r.census)
	if err := p.describeWorktree(ctx, &d, lane); err != nil {
		d.line("- It was not read: %v", err)
	}
	p.describePulls(ctx, &d, lane)
	return d.String() + "\n" + rundir.RulingText(lane.Name, ruling)
}

func describeDeliveries(d *document, lane *Lane) {
	deliveries := 0
	gate := heartbeat.Gate{Now: time.Now()}
	_, err := gate.Scan(lane.File, func(_ int, _ []byte, l *heartbeat.Line) {
		if l.IsBeat() && l.Beat().State == heartbeat.Delivered {
			deliveries++
			d.line("- %s", l.Beat())
		}
	})
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		d.line("- not read: %v", err)
	case deliveries == 0:
		d.line("- nothing on record")
	}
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

func (p *probes) describePulls(ctx context.Context, d *document, lane *Lane) {
	pulls, err := p.pullsOf(ctx, lane)
	couldHaveAny := lane.Assignment.Branch != "" && !errors.Is(err, errNoForge)
	switch {
	case err != nil && couldHaveAny:
		d.line("- Awaiting review: not read: %v", err)
	case len(pulls) == 0:
		d.line("- Awaiting review: no open pull request")
	}
	for _, pull := range pulls {
		d.line("- Awaiting review: #%v %s %s", pull.Number, pull.Title, pull.URL)
	}
}
