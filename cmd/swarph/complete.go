package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// cutCompletion recognises the call that urfave/cli's completion scripts make, and returns
// the words that have been typed.
func cutCompletion(args []string) (words []string, completing bool) {
	last := len(args) - 1
	if last < 0 || args[last] != "--generate-bash-completion" {
		return nil, false
	}
	return args[:last], true
}

// complete prints what may follow the words, or finishes the last if that begins a flag.
// The library's own route to this is not used, since it runs the command when the line
// holds a "--".
func (c *call) complete(app *cli.App, root *node, words []string) {
	target, _ := root.flagsFirst(words)
	if len(words) > 0 && target.roleMayFollow(words[len(words)-1]) {
		afterCommand := words[strings.Count(target.path, " "):]
		for _, role := range c.knownRoles() {
			if !slices.Contains(afterCommand, role) {
				c.say("%s", role)
			}
		}
	}
	cli.DefaultCompleteWithFlags(&target.Command)(cli.NewContext(app, nil, nil))
}

// roleMayFollow judges by the last word. The scripts send a flag that is still being typed
// just as they send one that is finished, so only a known flag counts as finished.
func (n *node) roleMayFollow(word string) bool {
	known, takesValue := n.flag(word)
	switch {
	case takesValue:
		return word == "--cell"
	case strings.HasPrefix(word, "-"):
		return n.takesRoles && known
	}
	return n.takesRoles
}
