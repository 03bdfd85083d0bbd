package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"swarph/internal/message"
)

// node is a command, with what urfave/cli does not know about it.
type node struct {
	cli.Command
	path, about, example string
	// args names the positional arguments: "ROLE" is required, "[ROLE]" is not,
	// and "PATH..." takes the rest. "[NOTE...]" takes flag-like words too.
	args string
	// takesRoles has the shell complete the arguments as roles.
	takesRoles bool
	children   []*node
	// retired explains flags and commands of the Python swarph's, by how their names begin.
	retired map[string]string
	// badCall and failed are inherited by children that set none.
	badCall, failed exitCode
}

func (c *call) root() *node {
	return &node{
		Command: cli.Command{Name: "swarph", Usage: "keep watch over unattended Claude Code sessions"},
		example: "swarph adopt",
		badCall: exitBadCall, failed: exitFailed,
		children: []*node{
			c.adoptCommand(), c.statusCommand(), c.logCommand(),
			c.startCommand(), c.stopCommand(), c.restartCommand(), c.attachCommand(), c.forgetCommand(),
			c.initCommand(), c.hooksCommand(), c.watchdogCommand(), c.fleetCommand(), c.doctorCommand(),
		},
	}
}

func (c *call) dispatch(ctx context.Context, args []string) error {
	c.args = args
	root := c.root()
	root.prepare("swarph")
	app := &cli.App{
		Name: root.Name, HelpName: root.Name, Usage: root.Usage, Description: root.Description, Version: version,
		Commands: root.Subcommands, Writer: c.stdout, ErrWriter: c.stderr,
		HideHelpCommand: true, DisableSliceFlagSeparator: true,
		ExitErrHandler: func(*cli.Context, error) {},
	}
	if words, completing := cutCompletion(args); completing {
		c.complete(app, root, words)
		return nil
	}
	target, ordered, err := root.reorder(args)
	if err != nil {
		return failure{err, target.badCall}
	}
	err = app.RunContext(ctx, append([]string{root.Name}, ordered...))
	if _, coded := errors.AsType[failure](err); err == nil || coded {
		return err
	}
	if _, misused := errors.AsType[badCall](err); misused {
		return failure{err, target.badCall}
	}
	return failure{err, target.failed}
}

// badCall is an error in the command line, whose exit code depends on the command.
type badCall struct{ error }

func (b badCall) Unwrap() error { return b.error }

// prepare fills in the urfave commands from the tree.
func (n *node) prepare(path string) {
	n.path, n.ArgsUsage, n.HideHelpCommand = path, n.args, true
	n.Description = strings.TrimSpace(n.about + "\n\nExample:\n  " + strings.ReplaceAll(n.example, "\n", "\n  "))
	n.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return failure{n.seeHelp(err), n.badCall} }
	for _, child := range n.children {
		if child.badCall == exitOK {
			child.badCall = n.badCall
		}
		if child.failed == exitOK {
			child.failed = n.failed
		}
		child.prepare(path + " " + child.Name)
		n.Subcommands = append(n.Subcommands, &child.Command)
	}
}

func (n *node) seeHelp(err error) error {
	return message.WithHint(err, fmt.Sprintf("see %q", n.path+" --help"))
}

// reorder finds the command that args name and rewrites them as urfave/cli needs
// them: commands, then flags, then "--" and the positional arguments.
func (n *node) reorder(args []string) (target *node, ordered []string, err error) {
	var flags, positional []string
	asksForHelp, literal := false, false
	for target = n; len(args) > 0; args = args[1:] {
		word := args[0]
		name, _, inline := strings.Cut(strings.TrimLeft(word, "-"), "=")
		known, takesValue := target.flag(name)
		isFlag := len(word) > 1 && word[0] == '-'
		switch {
		case !literal && word == "--":
			literal = true
		case literal, target.startsNote(len(positional)) && !target.onlyValueFlags(args):
			positional, literal = append(positional, word), true
		case isFlag && (name == "help" || name == "h"), word == "help" && len(target.children) > 0:
			asksForHelp = true
		case isFlag && target == n && (name == "version" || name == "v"):
			return target, []string{"--version"}, nil
		case isFlag && !known:
			return target, nil, target.unknown("flag", "--"+name, target.flagNames())
		case isFlag && takesValue && !inline:
			if len(args) == 1 {
				return target, nil, target.seeHelp(fmt.Errorf("%s needs a value", word))
			}
			flags, args = append(flags, word+"="+args[1]), args[1:]
		case isFlag:
			flags = append(flags, word)
		case len(target.children) > 0:
			i := slices.IndexFunc(target.children, func(child *node) bool { return child.HasName(word) })
			if i < 0 {
				return target, nil, target.unknown("command", word, target.commandNames())
			}
			// Flags that came before the command's name are read again as its own.
			target, ordered = target.children[i], append(ordered, word)
			args, flags = slices.Concat(args[:1], flags, args[1:]), nil
		default:
			positional = append(positional, word)
		}
	}
	if asksForHelp || target.Action == nil {
		return target, append(ordered, "--help"), nil
	}
	return target, slices.Concat(ordered, flags, []string{"--"}, positional), target.checkCount(positional)
}

func (n *node) startsNote(position int) bool {
	names := strings.Fields(n.args)
	return position < len(names) && names[position] == "[NOTE...]"
}

// onlyValueFlags tells flags that end the line, where no note was given, from a
// note that starts with what looks like one.
func (n *node) onlyValueFlags(args []string) bool {
	for ; len(args) > 0; args = args[1:] {
		name, _, inline := strings.Cut(strings.TrimPrefix(args[0], "--"), "=")
		if _, takesValue := n.flag(name); !takesValue || !strings.HasPrefix(args[0], "--") || !inline && len(args) == 1 {
			return false
		}
		if !inline {
			args = args[1:]
		}
	}
	return true
}

func (n *node) checkCount(given []string) error {
	names := strings.Fields(n.args)
	if len(given) < len(names) && names[len(given)][0] != '[' {
		return n.seeHelp(fmt.Errorf("missing %s", strings.TrimSuffix(names[len(given)], "...")))
	}
	if len(given) > len(names) && !strings.Contains(n.args, "...") {
		return n.seeHelp(fmt.Errorf("unexpected argument %q", given[len(names)]))
	}
	return nil
}
