package file

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func lines(path string, limit int64) (got []string, err error) {
	err = LogBackward(path, limit, func(line []byte) bool {
		got = append(got, string(line))
		return true
	})
	return got, err
}

func TestBackwardGivesTheWholeLinesInsideTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	rapid.Check(t, func(r *rapid.T) {
		var all []string
		for i, n := range rapid.SliceOfN(rapid.IntRange(0, 9000), 0, 12).Draw(r, "lengths") {
			all = append(all, fmt.Sprint(i, strings.Repeat("x", n)))
		}
		text := strings.Join(all, "\n") + rapid.SampledFrom([]string{"", "\n"}).Draw(r, "end")
		testenv.Write(t, path, text)
		limit := rapid.IntRange(1, 2*len(text)+1).Draw(r, "limit")
		if limit < len(text) {
			_, text, _ = strings.Cut(text[len(text)-limit:], "\n")
		}
		want := strings.Fields(text)
		slices.Reverse(want)
		got, err := lines(path, int64(limit))
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			r.Fatal(err, diff)
		}
	})
}

func TestRotationUnderConcurrentWritersLosesNoLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "log")
	const writers, each = 30, 50 // one and a half logs of 1 KB lines
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for i := range each {
				if err := AppendLog(path, fmt.Appendf(nil, "%1023d", w*each+i)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	got, err := lines(path, 4*RotateAt)
	slices.Sort(got)
	if n := len(slices.Compact(got)); err != nil || n != writers*each {
		t.Fatalf("%d distinct lines, want %d (%v)", n, writers*each, err)
	}
	if info, err := os.Stat(path); err != nil || info.Size() >= RotateAt || info.Mode().Perm() != 0o600 {
		t.Fatalf("current log: %+v, %v", info, err)
	}
}
