package parallel

import (
	"bytes"
	"runtime/debug"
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
	// Each worker holds one item, and only the one on another goroutine panics.
	var together sync.WaitGroup
	together.Add(2)
	Map(make([]int, 2), 2, func(int) int {
		together.Done()
		together.Wait()
		if !bytes.Contains(debug.Stack(), []byte("testing.tRunner")) {
			panic("boom")
		}
		return 0
	})
}
