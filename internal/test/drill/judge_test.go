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

func TestEachActionNeedsAPermitOfItsOwn(t *testing.T) {
	permits := []permit{
		{typed, second(10), second(20)},
		{started, second(0), second(20)},
	}
	wrong := []event{
		{typed, second(9), "early"},
		{stopped, second(11), "too harsh"},
		{typed, second(12), "twice"},
		{started, second(20), "late"},
	}
	events := append(slices.Clone(wrong), event{typed, second(10), "due"})

	got := unpermitted(events, permits)
	if !slices.Equal(got, wrong) {
		t.Errorf("got %+v, want %+v", got, wrong)
	}
}

func TestATranscriptShowsEachLineOnce(t *testing.T) {
	const original = `
{"type":"user","uuid":"1","timestamp":"2026-01-01T00:00:01Z","message":{"content":"a person's"}}
{"type":"queue-operation","operation":"enqueue","timestamp":"2026-01-01T00:00:02Z","content":"[swarph] a"}
{"type":"user","uuid":"3","timestamp":"2026-01-01T00:00:03Z",` +
		`"message":{"content":[{"type":"text","text":"[Request interrupted by user]"}]}}
{"type":"user","uuid":"4","timestamp":"2026-01-01T00:00:04Z","message":{"content":"[swarph] a"}}
{"type":"assistant","uuid":"5","timestamp":"2026-01-01T00:00:05Z",` +
		`"message":{"content":[{"type":"text","text":"[swarph] a"}]}}
{"type":"user","uuid":"6","timestamp":"2026-01-01T00:00:06Z","message":{"content":"[swarph] a"}}
{"type":"user","uuid":"7","timestamp":"2026-01-01T00:00:07Z","message":{"content":"a draft[swarph] a"}}
`
	parked := strings.Replace(original, "queue-operation", "left out", 1)
	want := []event{
		{typed, second(2), "[swarph] a"},
		{interrupted, second(3), "[Request interrupted by user]"},
		{typed, second(6), "[swarph] a"},
		{typed, second(7), "a draft[swarph] a"},
	}
	for name, transcripts := range map[string][]string{
		"one transcript":      {original},
		"a parked copy last":  {original, parked},
		"a parked copy first": {parked, original},
	} {
		got := eventsIn(transcripts...)
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestOnlyThePaneAndTheShellsNotesMayDiffer(t *testing.T) {
	before := parseEnvironment("SAME=a=b\x00CHANGED=x=1\x00LOST=\x00TMUX_PANE=%1\x00SHLVL=1\x00")
	after := parseEnvironment("SAME=a=b\x00CHANGED=x=2\x00GAINED=\x00TMUX_PANE=%2\x00_=/bin/sh\x00")
	want := []string{`CHANGED was "x=1" and is "x=2"`, "GAINED is new", "LOST is missing"}

	got := differences(before, after)
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASeedDealsEveryCardOnceAndAlwaysAlike(t *testing.T) {
	cards := []int{1, 2, 3, 4, 5, 6, 7, 8, 9}
	hands := func(seed uint64) [][]int {
		draw := rand.New(rand.NewPCG(seed, 0))
		return deal(draw, cards, func(card int) int { return card }, 3)
	}
	first := hands(1)
	dealt := slices.Concat(first...)
	slices.Sort(dealt)
	if !slices.Equal(dealt, cards) {
		t.Errorf("the hands %v do not hold each card once", first)
	}
	if !reflect.DeepEqual(first, hands(1)) {
		t.Error("one seed dealt in two ways")
	}
	if reflect.DeepEqual(first, hands(2)) {
		t.Error("two seeds dealt alike")
	}
}
