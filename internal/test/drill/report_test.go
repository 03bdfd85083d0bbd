//go:build e2e

package drill

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// failure is one of the figures that must be 0.
type failure string

const (
	wrongAction        failure = "wrong actions"
	secondWriter       failure = "second writers"
	lostConversation   failure = "lost conversations"
	changedEnvironment failure = "changed environments"
	unrecovered        failure = "faults left unrecovered"
	// unplayed keeps a drill that could not stage its faults from passing.
	unplayed failure = "episodes cut short"
)

var allFailures = []failure{wrongAction, secondWriter, lostConversation, changedEnvironment, unrecovered, unplayed}

// figures is what a night has counted.
type figures struct {
	failures     map[failure]int
	recoveries   []recovery
	decoys       int
	environments int
}

type recovery struct {
	episode string
	took    time.Duration
}

// cannotPlay fails the drill for a scene that lacks its cells.
func (n *night) cannotPlay(format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.figures.failures[unplayed]++
	n.T.Errorf(format, args...)
}

// report ends the night, judges it and prints its figures.
func (n *night) report() {
	n.endWatchdog()
	for _, c := range n.cells {
		c.judge()
	}
	n.printFigures()
	if n.T.Failed() {
		n.keepEvidence()
	}
}

func (n *night) printFigures() {
	clientVersion := strings.TrimSpace(n.Output(".", claudetest.Program(n.Machine), "--version"))
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nseed\t%d\n", *seed)
	fmt.Fprintf(table, "cells, rounds, threshold\t%d, %d, %v\n", len(n.cells), *rounds, threshold)
	fmt.Fprintf(table, "run with\t%s, %s, %d cores\n", clientVersion, n.server.Run("-V"), runtime.NumCPU())
	fmt.Fprintf(table, "length\t%v\n", time.Since(n.began).Round(time.Second))

	n.mu.Lock()
	defer n.mu.Unlock()
	for _, kind := range allFailures {
		fmt.Fprintf(table, "%s\t%d\n", kind, n.figures.failures[kind])
	}
	recoveries := n.figures.recoveries
	fmt.Fprintf(table, "decoys played\t%d\n", n.figures.decoys)
	fmt.Fprintf(table, "environments compared\t%d\n", n.figures.environments)
	fmt.Fprintf(table, "faults recovered\t%d\n", len(recoveries))
	if len(recoveries) > 0 {
		slices.SortFunc(recoveries, func(a, b recovery) int { return cmp.Compare(a.took, b.took) })
		last := len(recoveries) - 1
		median := (recoveries[last/2].took + recoveries[(last+1)/2].took) / 2
		worst := recoveries[last]
		fmt.Fprintf(table, "median recovery\t%s\n", thresholds(median))
		fmt.Fprintf(table, "worst recovery\t%s (%s)\n", thresholds(worst.took), worst.episode)
	}
	testenv.Must(n.T, table.Flush())
}

// keepEvidence saves what explains a failure, since the scratch machine is about to be removed.
func (n *night) keepEvidence() {
	fmt.Printf("\nThe watchdog's own account, which was not judged:\n%s", n.Read(watchdogOutput))
	kept := n.Root + "-kept"
	testenv.Must(n.T, os.CopyFS(kept+"/transcripts", os.DirFS(n.Path(configDir+"/projects"))))
	testenv.Must(n.T, os.CopyFS(kept+"/swarph", os.DirFS(n.Path(stateDir))))
	fmt.Println("\nThe transcripts and swarph's files are kept in", kept)
}

func thresholds(d time.Duration) string {
	return fmt.Sprintf("%.1f thresholds", d.Seconds()/threshold.Seconds())
}
