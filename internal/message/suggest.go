package message

import (
	"strconv"
	"strings"

	"github.com/xrash/smetrics"
)

// Nearest returns the known name most like word, or "" if none is much like it.
func Nearest(word string, known []string) (nearest string) {
	normal := func(s string) string { return strings.ToLower(strings.TrimLeft(s, "-")) }
	best := 0.75
	for _, name := range known {
		if score := smetrics.JaroWinkler(normal(word), normal(name), 0.7, 4); score > best {
			nearest, best = name, score
		}
	}
	return nearest
}

// DidYouMean asks after the Nearest name, or is "".
func DidYouMean(word string, known []string) string {
	if nearest := Nearest(word, known); nearest != "" {
		return "did you mean " + strconv.Quote(nearest) + "?"
	}
	return ""
}
