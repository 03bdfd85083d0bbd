package parallel

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestWithinGivesUpAndDoesNotPileUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Stragglers
		mount, calls := make(chan struct{}), make(chan string, 9)
		read := func(key string) error {
			_, err := Within(&s, key, time.Second, func() int {
				if calls <- key; key == "hung" {
					<-mount
				}
				return 1
			})
			return err
		}
		first, second := read("hung"), read("hung")
		if first == nil || second == nil || read("other") != nil || len(calls) != 2 {
			t.Errorf("%d calls were made", len(calls))
		}
		close(mount)
		synctest.Wait()
		if err := read("hung"); err != nil {
			t.Errorf("once the mount is back: %v", err)
		}
	})
}
