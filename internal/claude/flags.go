package claude

import (
	"slices"
	"strings"
)

// Arity is how many of the words after a flag are its own.
type Arity int

// The arities, as "claude --help" writes them: <value>, nothing, [value] and <values...>.
const (
	OneValue Arity = iota
	NoValue
	OptionalValue
	ManyValues
)

// FlagArity knows the client's flags. One that it does not know is taken to have
// a value if a word follows, so that nothing a flag needs is lost.
func FlagArity(flag string) Arity {
	switch flag {
	case "--add-dir", "--allowedTools", "--allowed-tools", "--betas", "--channels", "--disallowedTools",
		"--disallowed-tools", "--file", "--mcp-config", "--tools", DevelopmentChannelsFlag:
		return ManyValues
	case "--allow-account-switch", "--allow-dangerously-skip-permissions", "--ax-screen-reader", "--background",
		"--bare", "--bg", "--brief", "--chrome", "--continue", "-c", "--dangerously-skip-permissions", "--desktop",
		"--disable-slash-commands", "--exclude-dynamic-system-prompt-sections", "--fork-session",
		"--forward-subagent-text", "--help", "-h", "--ide", "--include-hook-events", "--include-partial-messages",
		"--no-chrome", "--no-session-persistence", "--print", "-p", "--replay-user-messages", "--restricted",
		"--safe-mode", "--strict-mcp-config", "--tmux", "--verbose", "--version", "-v":
		return NoValue
	case "--agent", "--agents", "--append-system-prompt", "--autocompact", "--debug-file", "--effort", "--environment",
		"--fallback-model", "--input-format", "--json-schema", "--max-budget-usd", "--model", "--name", "-n",
		"--output-format", "--permission-mode", "--permission-prompts", "--plugin-dir", "--plugin-url",
		"--remote-control-session-name-prefix", "--session-id", "--setting-sources", "--settings", "--system-prompt",
		"--system-prompt-snapshot":
		return OneValue
	}
	return OptionalValue
}

// picksConversation lists the flags that --resume replaces. It goes back into a
// conversation's worktree by itself, where --worktree would make another.
func picksConversation(flag string) bool {
	return slices.Contains([]string{
		"--continue", "-c", "--resume", "-r", "--session-id", "--fork-session", "--from-pr", "--teleport", "--cloud",
		"--worktree", "-w", "--tmux",
	}, flag)
}

// Flag is a flag with its values, in the words that it was given in.
type Flag []string

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// Name is the flag without a value that is joined to it.
func (f Flag) Name() string {
	if f[0][1] != '-' {
		return f[0][:2]
	}
	name, _, _ := strings.Cut(f[0], "=")
	return name
}

// Values are the flag's values, joined to it or not.
func (f Flag) Values() []string {
	if joined := f[0][len(f.Name()):]; joined != "" {
		return []string{strings.TrimPrefix(joined, "=")}
	}
	return f[1:]
}

// ParseFlags returns the flags among a client's arguments that a resumed client
// needs again: all but those that pick a conversation.
func ParseFlags(args []string) (flags []Flag) {
	for len(args) > 0 && args[0] != "--" {
		if !isFlag(args[0]) {
			args = args[1:]
			continue
		}
		flag := Flag(args[:flagLength(args)])
		args = args[len(flag):]
		if !picksConversation(flag.Name()) {
			flags = append(flags, flag)
		}
	}
	return flags
}

// flagLength counts the words of the flag with which args begin.
func flagLength(args []string) int {
	name := Flag(args).Name()
	arity := FlagArity(name)
	hasJoinedValue := name != args[0]
	switch {
	case hasJoinedValue, arity == NoValue:
		return 1
	case arity == OneValue:
		return min(2, len(args))
	}
	words := 1
	for words < len(args) && !isFlag(args[words]) && (words == 1 || arity == ManyValues) {
		words++
	}
	return words
}
