package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"swarph/internal/message"
)

func (n *node) flag(name string) (known, takesValue bool) {
	for _, f := range n.Flags {
		if documented, ok := f.(cli.DocGenerationFlag); ok && slices.Contains(f.Names(), name) {
			return true, documented.TakesValue()
		}
	}
	return false, false
}

func (n *node) flagNames() (names []string) {
	for _, f := range n.VisibleFlags() {
		names = append(names, "--"+f.Names()[0])
	}
	return names
}

func (n *node) commandNames() (names []string) {
	for _, child := range n.children {
		names = append(names, child.Names()...)
	}
	return names
}

func (n *node) unknown(kind, word string, known []string) error {
	err := fmt.Errorf("unknown %s %q", kind, word)
	for prefix, advice := range n.retired {
		if strings.HasPrefix(strings.TrimPrefix(word, "--"), prefix) {
			return message.WithHint(err, advice)
		}
	}
	if meant := message.DidYouMean(word, known); meant != "" {
		return message.WithHint(err, meant)
	}
	return n.seeHelp(err)
}
