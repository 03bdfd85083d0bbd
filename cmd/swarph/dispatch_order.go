package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst lets a flag stand anywhere on the line. urfave/cli takes flags only between a
// command and its arguments, so this moves them there. The library judges every word.
func (n *node) flagsFirst(words []string) (target *node, ordered []string) {
	var commands, flags, args []string
	target = n
	for len(words) > 0 {
		word := words[0]
		child := target.child(word)
		switch {
		case word == "--":
			args, words = append(args, words[1:]...), nil
		case target.noteStartsAt(len(args)) && !target.onlyFlagsWithValues(words):
			args, words = append(args, words...), nil
		case target.needsNextWord(word) && len(words) == 1:
			// Nothing may follow, or the library would take that for the missing value.
			return target, slices.Concat(commands, flags, words)
		case target.needsNextWord(word):
			flags, words = append(flags, words[:2]...), words[2:]
		case isFlag(word):
			flags, words = append(flags, word), words[1:]
		case word == "help" && len(target.children) > 0:
			flags, words = append(flags, "--help"), words[1:]
		case child != nil && len(args) == 0:
			target, commands, words = child, append(commands, word), words[1:]
		default:
			args, words = append(args, word), words[1:]
		}
	}
	return target, slices.Concat(commands, flags, []string{"--"}, args)
}

func (n *node) child(name string) *node {
	for _, child := range n.children {
		if child.HasName(name) {
			return child
		}
	}
	return nil
}

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// flag looks a word up among the command's flags.
func (n *node) flag(word string) (known, takesValue bool) {
	name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
	for _, f := range n.Flags {
		documented, ok := f.(cli.DocGenerationFlag)
		if ok && isFlag(word) && slices.Contains(f.Names(), name) {
			return true, documented.TakesValue()
		}
	}
	return false, false
}

// needsNextWord reports a flag whose value is the next word.
func (n *node) needsNextWord(word string) bool {
	_, takesValue := n.flag(word)
	return takesValue && !strings.Contains(word, "=")
}

func (n *node) noteStartsAt(position int) bool {
	return slices.Index(strings.Fields(n.args), "[NOTE...]") == position
}

// onlyFlagsWithValues tells flags that end a line with no note from a note whose first
// word looks like a flag.
func (n *node) onlyFlagsWithValues(words []string) bool {
	for i := 0; i < len(words); i++ {
		_, takesValue := n.flag(words[i])
		if !takesValue || !strings.HasPrefix(words[i], "--") {
			return false
		}
		if n.needsNextWord(words[i]) {
			i++
		}
		if i == len(words) {
			return false
		}
	}
	return true
}
