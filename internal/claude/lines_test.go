package claude

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"swarph/internal/test/testenv"
)

func TestReadBackwardGivesEveryLineNewestFirst(t *testing.T) {
	m := testenv.New(t)
	random := rand.New(rand.NewPCG(1, 2))
	lengths := []int{0, 1, 100, blockSize - 2, blockSize - 1, blockSize, blockSize + 1, 3 * blockSize}
	for round := range 200 {
		var lines []string
		for i := range random.IntN(6) {
			lines = append(lines, strings.Repeat(string(rune('a'+i)), lengths[random.IntN(len(lengths))]))
		}
		var got []string
		whole, err := readBackward(m.Write("t", strings.Join(lines, "\n")), func(line []byte) bool {
			got = append(got, string(line))
			return true
		})
		slices.Reverse(got)
		want := slices.DeleteFunc(lines, func(line string) bool { return line == "" })
		if err != nil || !whole || !slices.Equal(got, want) {
			t.Fatalf("round %d: %d lines, want %d; %v, %v", round, len(got), len(want), whole, err)
		}
	}
}

func TestAnAbridgedLineIsValidAndKeepsWhatIsShort(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", `\"`, `\\`, `\n`, `\u00e9`, "é", "😀", "[", "}", ","}
	for round := range 100 {
		var long strings.Builder
		for long.Len() < 2*keptString {
			long.WriteString(pieces[random.IntN(len(pieces))])
		}
		list := strings.Repeat(`{"a":["]",{}]},`, random.IntN(2*keptMembers)) + "0"
		line := fmt.Sprintf(`{"text":"%s","list":[%s],"after":{"id":"x"}}`, long.String(), list)

		var a abridger
		for piece := range slices.Chunk([]byte(line), 1+random.IntN(100)) {
			a.write(piece)
		}
		got, original := gjson.ParseBytes(a.kept), gjson.Parse(line)
		start, cut := strings.CutSuffix(got.Get("text").Str, cutMark)
		switch {
		case !json.Valid(a.kept) || !utf8.Valid(a.kept) || got.Get("after.id").Str != "x":
			t.Fatalf("round %d: it ends %q", round, a.kept[len(a.kept)-100:])
		case !cut || !strings.HasPrefix(original.Get("text").Str, start):
			t.Fatalf("round %d: the text is not the original's start", round)
		case got.Get("list.#").Int() != min(original.Get("list.#").Int(), keptMembers):
			t.Fatalf("round %d: %d members", round, got.Get("list.#").Int())
		}
	}
}

func TestA70MBLineIsReadInLittleMemory(t *testing.T) {
	m := testenv.New(t)
	inCall := upTo(t, fixtures(t, "payloads/transcripts")["sigterm.jsonl"], "sleep 100")
	for name, output := range map[string]string{
		"one text":   `"` + strings.Repeat("x", 70<<20) + `"`,
		"many items": "[" + strings.Repeat(`{"n":"12345"},`, 5<<20) + "0]",
	} {
		path := m.Write("t.jsonl", inCall+`{"type":"user","message":{"content":[{"type":"tool_result","content":`+
			output+`,"tool_use_id":"toolu_4"}]},"timestamp":"2999-01-01T00:00:00Z"}`+"\n")

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		x, err := ReadExchange(path)
		runtime.ReadMemStats(&after)

		if got := summary(x); err != nil || got != "first answered mid-turn" || x.Progress.Year() != 2999 {
			t.Errorf("%s: %s at %v, %v", name, got, x.Progress, err)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2<<20 {
			t.Errorf("%s: %d bytes were allocated", name, allocated)
		}
	}
}

func TestALineOverALimitIsRefusedByThatLimit(t *testing.T) {
	m := testenv.New(t)
	path := m.Write("t.jsonl", "")
	testenv.Must(t, os.Truncate(path, transcriptWindow+1))
	_, err := ReadExchange(path)
	testenv.MustSay(t, fmt.Sprint(err), "256 MB")

	_, err = ReadExchange(m.Write("t.jsonl", strings.Repeat("[", abridgedLimit+1)))
	testenv.MustSay(t, fmt.Sprint(err), "8 MB")
}
