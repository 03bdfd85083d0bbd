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
		"--disallowed-tools", "--file", "--mcp-config", "--tools":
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

// LaunchFlags returns the arguments that a resumed client needs again: all but
// the prompt and the flags that pick a conversation.
func LaunchFlags(args []string) (kept []string) {
	isFlag := func(word string) bool { return len(word) > 1 && word[0] == '-' }
	for len(args) > 0 && args[0] != "--" {
		flag, _, joined := strings.Cut(args[0], "=")
		if isFlag(flag) && flag[1] != '-' && len(flag) > 2 {
			flag, joined = flag[:2], true
		}
		n := 1
		switch arity := FlagArity(flag); {
		case !isFlag(flag), joined, arity == NoValue:
		case arity == OneValue:
			n = min(2, len(args))
		default:
			for n < len(args) && !isFlag(args[n]) && (n == 1 || arity == ManyValues) {
				n++
			}
		}
		if isFlag(flag) && !picksConversation(flag) {
			kept = append(kept, args[:n]...)
		}
		args = args[n:]
	}
	return kept
}
