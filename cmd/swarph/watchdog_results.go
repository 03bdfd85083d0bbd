package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"swarph/cellyaml"
	"swarph/internal/message"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
)

// resultPrinter prints what passes found. Unless it prints JSON, it leaves out whatever
// is the same as in the pass before.
type resultPrinter struct {
	call  *call
	flags *watchdogFlags
	// printed is what was last printed of each cell, and troubles of each topic.
	printed  map[cellyaml.Role]gist
	troubles map[string]string
}

// gist is what makes a cell's result news. The evidence is left out, since its ages grow
// with every pass.
type gist struct {
	state             rule.State
	action            rule.Action
	notice            rule.Notice
	held, breakerOpen bool
}

func (c *call) newResultPrinter(f *watchdogFlags) *resultPrinter {
	return &resultPrinter{call: c, flags: f, printed: map[cellyaml.Role]gist{}, troubles: map[string]string{}}
}

// stamp starts each line of a watchdog that keeps running.
func (p *resultPrinter) stamp() string {
	if p.flags.Every == 0 {
		return ""
	}
	return time.Now().Format(time.DateTime) + " "
}

// note prints a line about the watchdog itself.
func (p *resultPrinter) note(format string, args ...any) {
	fmt.Fprintln(p.call.stderr, p.stamp()+message.Line(fmt.Sprintf(format, args...)))
}

// trouble prints an error, unless it is the one that the topic had the last time.
func (p *resultPrinter) trouble(topic string, err error) {
	if err == nil {
		delete(p.troubles, topic)
		return
	}
	if p.troubles[topic] != err.Error() {
		p.call.report(fmt.Errorf("%s%w", p.stamp(), err))
	}
	p.troubles[topic] = err.Error()
}

func (p *resultPrinter) print(results []watchdog.Result) error {
	for _, r := range results {
		p.trouble("cell "+string(r.Cell.Role), ofCell(r.Cell.Role, r.Err))
		if !p.flags.json {
			p.printIfNews(r)
		}
	}
	if p.flags.json {
		return p.printJSON(results)
	}
	return nil
}

func (p *resultPrinter) printIfNews(r watchdog.Result) {
	now := gist{state: r.State, action: r.Action, notice: r.Notice, held: r.Held, breakerOpen: r.BreakerOpen}
	before, seen := p.printed[r.Cell.Role]
	p.printed[r.Cell.Role] = now
	acted := r.Action != "" && !p.flags.DryRun
	if seen && now == before && !acted {
		return
	}
	action := "action: " + string(cmp.Or(r.Action, "none"))
	if p.flags.DryRun && r.Action != "" {
		action = "dry run, would " + string(r.Action)
	}
	p.call.say("%s%s: %s; %s; %s", p.stamp(), r.Cell.Role, r.State, action, strings.Join(r.Evidence, "; "))
}

type resultJSON struct {
	cellJSON
	Time   time.Time        `json:"time"`
	Action rule.Action      `json:"action"`
	Notice rule.Notice      `json:"notice,omitempty"`
	DryRun bool             `json:"dry_run"`
	Error  string           `json:"error,omitempty"`
	Exit   watchdog.Outcome `json:"exit"`
}

func (p *resultPrinter) printJSON(results []watchdog.Result) error {
	rows := []resultJSON{}
	now := time.Now()
	for _, r := range results {
		row := resultJSON{
			cellJSON: newCellJSON(r.Report, now),
			Time:     now.UTC(),
			Action:   cmp.Or(r.Action, "none"),
			Notice:   r.Notice,
			DryRun:   p.flags.DryRun,
			Exit:     r.Outcome(),
		}
		if r.Err != nil {
			row.Error = r.Err.Error()
		}
		rows = append(rows, row)
	}
	return p.call.printJSON(map[string][]resultJSON{"cells": rows})
}
