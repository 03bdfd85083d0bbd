package message

import (
	"slices"
	"strconv"
	"strings"

	"github.com/xrash/smetrics"
)

// Nearest returns the known name most like word, or "" if none is much like it.
func Nearest(word string, known []string) (nearest string) {
	normal := func(s string) string { return strings.ToLower(strings.TrimLeft(s, "-")) }
	best := 0.75
	for _, name := range known {
		if score := likeness(normal(word), normal(name)); score > best {
			nearest, best = name, score
		}
	}
	return nearest
}

// likeness is at most 1. Jaro-Winkler alone misses swapped letters in a name of
// three letters or fewer, as many roles are.
func likeness(a, b string) float64 {
	score := smetrics.JaroWinkler(a, b, 0.7, 4)
	if slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return max(score, 0.9)
	}
	return score
}

// DidYouMean asks after the Nearest name, or is "".
func DidYouMean(word string, known []string) string {
	if nearest := Nearest(word, known); nearest != "" {
		return "did you mean " + strconv.Quote(nearest) + "?"
	}
	return ""
}
