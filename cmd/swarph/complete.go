package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// cutCompletion recognises the call that urfave's completion scripts make.
func cutCompletion(args []string) (words []string, completing bool) {
	last := len(args) - 1
	return args[:max(last, 0)], last >= 0 && args[last] == "--generate-bash-completion"
}

// complete prints what may follow the words, or finish the last if that begins a flag.
// urfave's own route to this runs the command when the line holds a "--".
func (c *call) complete(app *cli.App, root *node, words []string) {
	target, _, _ := root.reorder(words)
	var last string
	if len(words) > 0 {
		last = words[len(words)-1]
	}
	name := strings.TrimLeft(last, "-")
	isFlag, takesValue := target.flag(name)
	// The scripts send a flag that is being typed just as they send one that is finished.
	wantsRole := target.takesRoles && (name == last || isFlag && !takesValue)
	if wantsRole || isFlag && last == "--cell" {
		for _, role := range c.knownRoles() {
			if !slices.Contains(words[len(strings.Fields(target.path))-1:], role) {
				c.say("%s", role)
			}
		}
	}
	cli.DefaultCompleteWithFlags(&target.Command)(cli.NewContext(app, nil, nil))
}
