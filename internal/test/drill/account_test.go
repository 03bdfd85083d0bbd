//go:build e2e

package drill

import (
	"fmt"
	"strings"
	"time"
)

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
		role, _, _ := strings.Cut(line, ":")
		fields := strings.Split(line, ";")
		if ruling := strings.Join(fields[:min(2, len(fields))], ";"); ruling != a.last[role] {
			a.last[role] = ruling
			fmt.Fprintf(&a.changes, "%s  %s\n", time.Now().Format("15:04:05.0"), line)
		}
	}
	return len(p), nil
}
