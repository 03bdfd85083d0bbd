// Package metrics writes cells and lanes in Prometheus's text format. Times are
// timestamps and not ages, so that they stay true in a file that is no longer rewritten.
package metrics

import (
	"fmt"
	"strings"
	"time"

	"swarph/internal/message"
)

type page struct {
	strings.Builder
	gauge string
}

// begin starts a gauge, to which the samples that follow belong.
func (p *page) begin(name, help string) {
	p.gauge = "swarph_" + name
	fmt.Fprintf(p, "# HELP %s %s\n", p.gauge, help)
	fmt.Fprintf(p, "# TYPE %s gauge\n", p.gauge)
}

func (p *page) sample(value int64, labels ...label) {
	if len(labels) == 0 {
		fmt.Fprintf(p, "%s %d\n", p.gauge, value)
		return
	}
	pairs := make([]string, len(labels))
	for i, l := range labels {
		pairs[i] = l.String()
	}
	fmt.Fprintf(p, "%s{%s} %d\n", p.gauge, strings.Join(pairs, ","), value)
}

type label struct{ name, value string }

func (l label) String() string {
	// Line spells out newlines and bad bytes, which leaves two characters to escape.
	value := message.Line(l.value)
	value = strings.ReplaceAll(value, `\`, `\\`)
	value = strings.ReplaceAll(value, `"`, `\"`)
	return l.name + `="` + value + `"`
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// timestamp is 0 for a time that is not known.
func timestamp(t time.Time) int64 { return max(t.Unix(), 0) }
