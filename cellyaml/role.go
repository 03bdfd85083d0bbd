package cellyaml

import (
	"fmt"
	"strings"
	"unicode"
)

// Role names a cell. A valid one is safe as a file name and as an argument.
type Role string

const maxRoleLength = 64

// ParseRole checks that s is 1 to 64 ASCII letters, digits, dots, underscores
// and hyphens, starting with a letter or digit.
func ParseRole(s string) (Role, error) {
	if len(s) > maxRoleLength || !isMadeOf(s, "", "._-") {
		const rule = `use 1 to 64 letters, digits, ".", "_" or "-", starting with a letter or digit`
		return "", fmt.Errorf("%.80q is not a role: %s", s, rule)
	}
	return Role(s), nil
}

// isMadeOf reports whether text is not empty and has only ASCII letters, digits and some punctuation:
// that in first for its first character, and that in rest for the others.
func isMadeOf(text, first, rest string) bool {
	punctuation := first
	for _, c := range text {
		isAlphanumeric := c <= unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c))
		if !isAlphanumeric && !strings.ContainsRune(punctuation, c) {
			return false
		}
		punctuation = rest
	}
	return text != ""
}
