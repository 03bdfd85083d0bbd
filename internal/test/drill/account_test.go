//go:build e2e

package drill

import (
	"fmt"
	"regexp"
	"strings"
)

var ruling = regexp.MustCompile(`(\w+): ([\w-]+; action: [\w-]+)`)

// account keeps the watchdog's lines where a cell's state or action changed. It is
// for whoever has to explain a failure.
type account struct {
	changes strings.Builder
	partial string
	last    map[string]string
}

func (a *account) Write(p []byte) (int, error) {
	if a.last == nil {
		a.last = map[string]string{}
	}
	lines := strings.Split(a.partial+string(p), "\n")
	a.partial = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		if match := ruling.FindStringSubmatch(line); match != nil {
			if a.last[match[1]] == match[2] {
				continue
			}
			a.last[match[1]] = match[2]
		}
		fmt.Fprintln(&a.changes, line)
	}
	return len(p), nil
}
