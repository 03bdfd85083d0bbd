package claude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"swarph/internal/file"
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
	for n := 0; len(args) > 0 && args[0] != "--"; args = args[n:] {
		if n = 1; !isFlag(args[0]) {
			continue
		}
		name := Flag(args).Name()
		switch arity := FlagArity(name); {
		case name != args[0], arity == NoValue:
		case arity == OneValue:
			n = min(2, len(args))
		default:
			for n < len(args) && !isFlag(args[n]) && (n == 1 || arity == ManyValues) {
				n++
			}
		}
		if !picksConversation(name) {
			flags = append(flags, args[:n])
		}
	}
	return flags
}

// Choices are what a person can change while a conversation runs. One that its
// transcript does not record is "".
type Choices struct{ PermissionMode, Model string }

// ReadChoices reads a conversation's newest choices.
func ReadChoices(transcript string) (c Choices, err error) {
	err = file.Tail(transcript, transcriptWindow, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		if entry.Get("isSidechain").Bool() {
			return true
		}
		c.PermissionMode = cmp.Or(c.PermissionMode, entry.Get("permissionMode").Str)
		// The client signs its own messages, such as an API error, "<synthetic>".
		if model := entry.Get("message.model").Str; !strings.HasPrefix(model, "<") {
			c.Model = cmp.Or(c.Model, model)
		}
		return c.PermissionMode == "" || c.Model == ""
	})
	return c, err
}

const (
	modeFlag, modelFlag     = "--permission-mode", "--model"
	bypassFlag, allowBypass = "--dangerously-skip-permissions", "--allow-dangerously-skip-permissions"
	bypassMode              = "bypassPermissions"
)

// IsChoice reports whether the flag sets one of the Choices.
func (f Flag) IsChoice() bool {
	return slices.Contains([]string{modeFlag, modelFlag, bypassFlag, allowBypass}, f.Name())
}

// ResumeFlags turns the flags that a conversation began with into those that bring
// it back with these choices. A flag would override what --resume restores.
func (c Choices) ResumeFlags(launched []Flag) []Flag {
	var kept []Flag
	mayBypass := false
	for _, flag := range launched {
		switch name, value := flag.Name(), strings.Join(flag.Values(), ""); {
		case name == modelFlag && c.Model != "" && !saysMore(value, c.Model):
		case name != modelFlag && flag.IsChoice() && c.PermissionMode != "":
			mayBypass = mayBypass || name != modeFlag || value == bypassMode
		default:
			kept = append(kept, flag)
		}
	}
	// --resume never restores bypass. It restores another mode as it was when the
	// client last saved it, which after a crash can be many turns ago.
	var mode []Flag
	if slices.Contains([]string{"default", "acceptEdits", "plan", "auto", "dontAsk"}, c.PermissionMode) {
		mode = []Flag{{modeFlag, c.PermissionMode}}
	}
	switch {
	case mayBypass && c.PermissionMode == bypassMode:
		mode = []Flag{{bypassFlag}}
	case mayBypass:
		mode = append(mode, Flag{allowBypass})
	}
	return append(mode, kept...)
}

// saysMore reports whether an alias still stands for a model, and says what the
// model's id, which is all that --resume restores, cannot.
func saysMore(alias, model string) bool {
	family, _, sized := strings.Cut(alias, "[")
	if family == "opusplan" {
		return strings.Contains(model, "opus") || strings.Contains(model, "sonnet")
	}
	return sized && strings.Contains(model, family)
}
