package claude

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFlagWithManyValuesKeepsThemAll(t *testing.T) {
	args := strings.Fields("hello --dangerously-load-development-channels server:a server:b -c --verbose prompt")
	const want = "[[--dangerously-load-development-channels server:a server:b] [--verbose]]"
	if got := fmt.Sprint(ParseFlags(args)); got != want {
		t.Errorf("got %s", got)
	}
}
