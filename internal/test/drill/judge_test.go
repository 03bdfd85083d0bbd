package drill

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func second(n int) time.Time { return time.Date(2026, 1, 1, 0, 0, n, 0, time.UTC) }

func TestEachDeedNeedsAPermitOfItsOwn(t *testing.T) {
	permits := []permit{{typed, second(10), second(20)}, {started, second(0), second(20)}}
	wrong := []event{{typed, second(9), "early"}, {stopped, second(11), "too harsh"}, {typed, second(12), "twice"}, {started, second(20), "late"}}
	if got := unpermitted(append(slices.Clone(wrong), event{typed, second(10), "due"}), permits); !slices.Equal(got, wrong) {
		t.Errorf("%+v", got)
	}
}

func TestATranscriptShowsEachLineOnce(t *testing.T) {
	const original = `{"type":"user","uuid":"1","timestamp":"2026-01-01T00:00:01Z","message":{"content":"a person's"}}
{"type":"queue-operation","operation":"enqueue","timestamp":"2026-01-01T00:00:02Z","content":"[swarph] a"}
{"type":"user","uuid":"3","timestamp":"2026-01-01T00:00:03Z","message":{"content":[{"type":"text","text":"[Request interrupted by user]"}]}}
{"type":"user","uuid":"4","timestamp":"2026-01-01T00:00:04Z","message":{"content":"[swarph] a"}}
{"type":"assistant","uuid":"5","timestamp":"2026-01-01T00:00:05Z","message":{"content":[{"type":"text","text":"[swarph] a"}]}}
{"type":"user","uuid":"6","timestamp":"2026-01-01T00:00:06Z","message":{"content":"[swarph] a"}}
{"type":"user","uuid":"7","timestamp":"2026-01-01T00:00:07Z","message":{"content":"a draft[swarph] a"}}
`
	parked := strings.Replace(original, "queue-operation", "left out", 1)
	want := []event{
		{typed, second(2), "[swarph] a"}, {interrupted, second(3), "[Request interrupted by user]"},
		{typed, second(6), "[swarph] a"}, {typed, second(7), "a draft[swarph] a"},
	}
	for _, got := range [][]event{eventsIn(original), eventsIn(original, parked), eventsIn(parked, original)} {
		if !slices.Equal(got, want) {
			t.Errorf("%+v", got)
		}
	}
}

func TestASeedDealsEveryCardOnceAndAlwaysAlike(t *testing.T) {
	cards := []int{1, 2, 3, 4, 5, 6, 7, 8, 9}
	hands := func(seed uint64) [][]int {
		return deal(rand.New(rand.NewPCG(seed, 0)), cards, func(n int) int { return n }, 3)
	}
	if got := hands(1); !slices.Equal(slices.Sorted(slices.Values(slices.Concat(got...))), cards) ||
		!reflect.DeepEqual(got, hands(1)) || reflect.DeepEqual(got, hands(2)) {
		t.Error(got, hands(1), hands(2))
	}
}
