package parallel

import (
	"slices"
	"sync"
	"testing"
)

func TestMapKeepsOrderAndRunsWorkersTogether(t *testing.T) {
	var together sync.WaitGroup
	together.Add(3)
	got := Map([]int{1, 2, 3}, 3, func(n int) int {
		together.Done()
		together.Wait()
		return n * n
	})
	if !slices.Equal(got, []int{1, 4, 9}) {
		t.Fatal(got)
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if p := recover(); p != "boom" {
			t.Fatalf("recovered %v", p)
		}
	}()
	Map(make([]int, 8), 4, func(int) int { panic("boom") })
}
