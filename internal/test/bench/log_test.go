package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"swarph/cellyaml"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/store"
)

// BenchmarkLog reads a week in which 30 cells go back and forth between two states, so that
// every line of the log is a change.
func BenchmarkLog(b *testing.B) {
	const cells, span = 30, 7 * 24 * time.Hour
	bytes := scaled(39e6)
	start := time.Now().Add(-span + time.Hour).UTC()
	var log strings.Builder
	for i := 0; log.Len() < bytes; i++ {
		share := float64(log.Len()) / float64(bytes)
		line, err := json.Marshal(store.Line{
			Version:  1,
			Time:     start.Add(time.Duration(share * float64(span-2*time.Hour))),
			Role:     cellyaml.Role(fmt.Sprint("cell", i%cells)),
			Kind:     store.State,
			State:    []string{"working", "idle"}[i/cells%2],
			Evidence: []string{fmt.Sprintf("the hook ran %ds ago", i%60)},
		})
		testenv.Must(b, err)
		fmt.Fprintf(&log, "%s\n", line)
	}
	m := testenv.New(b)
	m.Write(store.DefaultLog(m.Getenv), log.String())

	week := swarph(b, m, "log", "--since", "7d")
	testenv.MustSay(b, week.output(b), "cell0", "cell29")
	budget(b, week.peakMB(b), 64, fmt.Sprintf("log-of-%dMB-MB", bytes/1e6))
}
