package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

// node is a command, with what urfave/cli does not know about it.
type node struct {
	cli.Command
	// path is the command as it is typed, such as "swarph hooks install". prepare sets it.
	path           string
	about, example string
	// args names the positional arguments: "ROLE" is required, "[ROLE]" is not,
	// and "PATH..." takes the rest. "[NOTE...]" takes words that look like flags too.
	args string
	// takesRoles has the shell complete the arguments as roles.
	takesRoles bool
	children   []*node
	// badCall and failed are the command's exit codes. A child that sets none has its parent's.
	badCall, failed exitCode
}

func (c *call) root() *node {
	return &node{
		Command: cli.Command{Name: "swarph", Usage: "keep watch over unattended Claude Code sessions"},
		example: "swarph setup",
		badCall: exitBadCall,
		failed:  exitFailed,
		children: []*node{
			c.setupCommand(), c.statusCommand(), c.logCommand(), c.doctorCommand(), c.adoptCommand(),
			c.startCommand(), c.stopCommand(), c.restartCommand(), c.attachCommand(), c.forgetCommand(),
			c.initCommand(), c.hooksCommand(), c.watchdogCommand(), c.fleetCommand(), c.uninstallSwarphCommand(),
		},
	}
}

// dispatch has urfave/cli run a command line, and gives any error the command's exit code.
func (c *call) dispatch(ctx context.Context, args []string) error {
	c.args = args
	root := c.root()
	root.prepare("swarph")
	app := c.newApp(root)
	if words, completing := cutCompletion(args); completing {
		c.complete(app, root, words)
		return nil
	}

	target, ordered := root.flagsFirst(args)
	err := app.RunContext(ctx, append([]string{root.Name}, ordered...))
	if _, hasCode := errors.AsType[failure](err); err == nil || hasCode {
		return err
	}
	if _, isBadCall := errors.AsType[badCall](err); isBadCall {
		return failure{err, target.badCall}
	}
	return failure{err, target.failed}
}

func (c *call) newApp(root *node) *cli.App {
	return &cli.App{
		Name:         root.Name,
		HelpName:     root.Name,
		Usage:        root.Usage,
		Description:  root.Description,
		Version:      version,
		Commands:     root.Subcommands,
		Action:       root.Action,
		OnUsageError: root.OnUsageError,
		Before:       c.reportBadConfig,
		Writer:       c.stdout,
		ErrWriter:    c.stderr,

		HideHelpCommand:           true,
		DisableSliceFlagSeparator: true,
		// Only main exits.
		ExitErrHandler: func(*cli.Context, error) {},
		// The library calls this for --help with an argument, as in "swarph stop api --help".
		CommandNotFound: func(ctx *cli.Context, _ string) { _ = showHelp(ctx) },
	}
}

// prepare fills in the urfave/cli commands from the tree.
func (n *node) prepare(path string) {
	n.path = path
	n.ArgsUsage = n.args
	n.HideHelpCommand = true
	n.Description = strings.TrimSpace(fmt.Sprintf("%s\n\nExample:\n%s", n.about, indent(n.example)))
	n.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return badCall{n.explainFlagError(err)} }

	action := n.Action
	if action == nil {
		action = showHelp
	}
	n.Action = func(ctx *cli.Context) error {
		if err := n.checkArgs(ctx.Args().Slice()); err != nil {
			return badCall{err}
		}
		return action(ctx)
	}

	for _, child := range n.children {
		child.badCall = cmp.Or(child.badCall, n.badCall)
		child.failed = cmp.Or(child.failed, n.failed)
		child.prepare(path + " " + child.Name)
		n.Subcommands = append(n.Subcommands, &child.Command)
	}
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

func showHelp(ctx *cli.Context) error {
	if ctx.Command.Name == ctx.App.Name {
		return cli.ShowAppHelp(ctx)
	}
	return cli.ShowSubcommandHelp(ctx)
}
