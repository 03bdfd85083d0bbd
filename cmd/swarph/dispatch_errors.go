package main

import (
	"fmt"
	"strings"

	"swarph/internal/message"
)

// badCall is an error in the command line, whose exit code depends on the command.
type badCall struct{ error }

func (b badCall) Unwrap() error { return b.error }

// checkArgs holds the positional arguments to those that the command names.
func (n *node) checkArgs(given []string) error {
	names := strings.Fields(n.args)
	switch {
	case len(n.children) > 0 && len(given) > 0:
		return n.unknown("command", given[0], n.commandNames())
	case len(given) < len(names) && !strings.HasPrefix(names[len(given)], "["):
		return n.seeHelp(fmt.Errorf("missing %s", strings.TrimSuffix(names[len(given)], "...")))
	case len(given) > len(names) && !strings.Contains(n.args, "..."):
		return n.seeHelp(fmt.Errorf("unexpected argument %q", given[len(names)]))
	}
	return nil
}

// explainFlagError rewords an error of package flag's, which has no types for its errors
// and writes every flag with one dash.
func (n *node) explainFlagError(err error) error {
	if name, ok := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); ok {
		return n.unknown("flag", "--"+name, n.flagNames())
	}
	if name, ok := strings.CutPrefix(err.Error(), "flag needs an argument: -"); ok {
		return n.seeHelp(fmt.Errorf("--%s needs a value", name))
	}
	return n.seeHelp(err)
}

func (n *node) unknown(kind, word string, known []string) error {
	err := fmt.Errorf("unknown %s %q", kind, word)
	if meant := message.DidYouMean(word, known); meant != "" {
		return message.WithHint(err, meant)
	}
	return n.seeHelp(err)
}

func (n *node) seeHelp(err error) error {
	return message.WithHint(err, fmt.Sprintf("see %q", n.path+" --help"))
}

func (n *node) flagNames() (names []string) {
	for _, f := range n.VisibleFlags() {
		names = append(names, "--"+f.Names()[0])
	}
	return names
}

func (n *node) commandNames() (names []string) {
	for _, child := range n.VisibleCommands() {
		names = append(names, child.Names()...)
	}
	return names
}
