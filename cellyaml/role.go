package cellyaml

import "fmt"

// Role names a cell. A valid one is safe as a file name and as an argument.
type Role string

const maxRoleLength = 64

// ParseRole checks that s is 1 to 64 ASCII letters, digits, dots, underscores
// and hyphens, starting with a letter or digit.
func ParseRole(s string) (Role, error) {
	valid := s != "" && len(s) <= maxRoleLength
	for i, c := range []byte(s) {
		valid = valid && (isAlphanumeric(c) || i > 0 && (c == '.' || c == '_' || c == '-'))
	}
	if !valid {
		return "", fmt.Errorf(`%.80q is not a role: use 1 to 64 letters, digits, ".", "_" or "-", starting with a letter or digit`, s)
	}
	return Role(s), nil
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
