package command

import (
	"strings"
	"unicode"
)

// Quote always quotes a word.
func Quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// Word quotes a word only when the shell would otherwise change it.
func Word(word string) string {
	// zsh expands a word that starts with "=".
	if word == "" || word[0] == '=' || strings.ContainsFunc(word, isSpecial) {
		return Quote(word)
	}
	return word
}

// Join makes one command line of an argument list.
func Join(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = Word(arg)
	}
	return strings.Join(words, " ")
}

// isSpecial reports whether a shell may take a character for more than itself.
func isSpecial(r rune) bool {
	if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) {
		return false
	}
	return !strings.ContainsRune("/._-+,:@%=", r)
}

// Unquote reads a command that is a single word, expanding "~/" and $HOME. It
// reports false for anything more, such as a second word or another variable.
func Unquote(command, home string) (string, bool) {
	var word strings.Builder
	rest := strings.TrimSpace(command)
	if strings.HasPrefix(rest, "~/") {
		word.WriteString(home)
		rest = rest[1:]
	}
	inDoubleQuotes := false
	for rest != "" {
		if rest[0] == '"' {
			inDoubleQuotes = !inDoubleQuotes
			rest = rest[1:]
			continue
		}
		text, length := nextPiece(rest, home, inDoubleQuotes)
		if length == 0 {
			return "", false
		}
		word.WriteString(text)
		rest = rest[length:]
	}
	return word.String(), !inDoubleQuotes
}

// nextPiece reads one character, escape, single-quoted string or $HOME from the start of s. It returns
// the text that this stands for and its length in s, which is 0 if s starts with anything else.
func nextPiece(s, home string, inDoubleQuotes bool) (text string, length int) {
	first := s[0]
	isEscape := first == '\\' && len(s) > 1
	if isEscape && inDoubleQuotes {
		isEscape = strings.ContainsAny(s[1:2], "$`\"\\")
	}
	switch {
	case isEscape:
		return s[1:2], 2
	case first == '\'' && !inDoubleQuotes:
		quoted, _, isClosed := strings.Cut(s[1:], "'")
		if !isClosed {
			return "", 0
		}
		return quoted, len(quoted) + 2
	case strings.HasPrefix(s, "${HOME}"):
		return home, len("${HOME}")
	case strings.HasPrefix(s, "$HOME/"), strings.HasPrefix(s, `$HOME"`):
		return home, len("$HOME")
	case first == '$', first == '`':
		return "", 0
	case isSpecial(rune(first)) && !inDoubleQuotes:
		return "", 0
	default:
		return s[:1], 1
	}
}
