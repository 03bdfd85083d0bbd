package message

import "errors"

type hinted struct {
	error
	remedy string
}

func (h hinted) Unwrap() error { return h.error }

// WithHint returns err with a remedy. The error's own text is unchanged.
func WithHint(err error, remedy string) error { return hinted{err, remedy} }

// Hint returns the outermost remedy in err's chain, or "".
func Hint(err error) string {
	h, _ := errors.AsType[hinted](err)
	return h.remedy
}
