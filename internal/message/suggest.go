package message

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xrash/smetrics"
)

// leastLikeness is what a name must exceed to be suggested.
const leastLikeness = 0.75

// Nearest returns the known name most like word, or "" if none is much like it.
// Case and leading hyphens do not count.
func Nearest(word string, known []string) string {
	normal := func(s string) string { return strings.ToLower(strings.TrimLeft(s, "-")) }
	var nearest string
	best := leastLikeness
	for _, name := range known {
		score := likeness(normal(word), normal(name))
		if score > best {
			nearest, best = name, score
		}
	}
	return nearest
}

// likeness is at most 1. Jaro-Winkler alone misses swapped letters in a name of
// three letters or fewer, as many roles are.
func likeness(a, b string) float64 {
	score := smetrics.JaroWinkler(a, b, 0.7, 4)
	if sortedLetters(a) == sortedLetters(b) {
		return max(score, 0.9)
	}
	return score
}

func sortedLetters(s string) string {
	letters := []rune(s)
	slices.Sort(letters)
	return string(letters)
}

// DidYouMean suggests the Nearest name in a question, or is "".
func DidYouMean(word string, known []string) string {
	nearest := Nearest(word, known)
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("did you mean %q?", nearest)
}
