package command

import "strings"

// Quote always quotes a word.
func Quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// Word quotes a word only when the shell would otherwise change it.
func Word(word string) string {
	if word == "" || word[0] == '=' || strings.ContainsFunc(word, special) {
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

func special(r rune) bool {
	plain := r > 0x7f || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !plain && !strings.ContainsRune("/._-+,:@%=", r)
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
	inDouble := false
	for rest != "" {
		text, used := rest[:1], 1
		switch c := rest[0]; {
		case c == '"':
			inDouble, text = !inDouble, ""
		case c == '\'' && !inDouble:
			quoted, _, closed := strings.Cut(rest[1:], "'")
			if !closed {
				return "", false
			}
			text, used = quoted, len(quoted)+2
		case c == '\\' && len(rest) > 1 && (!inDouble || strings.ContainsAny(rest[1:2], "$`\"\\")):
			text, used = rest[1:2], 2
		case strings.HasPrefix(rest, "${HOME}"):
			text, used = home, len("${HOME}")
		case strings.HasPrefix(rest, "$HOME/"), strings.HasPrefix(rest, `$HOME"`):
			text, used = home, len("$HOME")
		case c == '$', c == '`', !inDouble && special(rune(c)):
			return "", false
		}
		word.WriteString(text)
		rest = rest[used:]
	}
	return word.String(), !inDouble
}
