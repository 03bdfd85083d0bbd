// Package hint attaches a remedy to an error, for whoever prints it.
package hint

import "errors"

type hinted struct {
	error
	remedy string
}

func (h hinted) Unwrap() error { return h.error }

// Wrap returns err with a remedy. The error's own text is unchanged.
func Wrap(err error, remedy string) error { return hinted{err, remedy} }

// From returns the outermost remedy in err's chain, or "".
func From(err error) string {
	h, _ := errors.AsType[hinted](err)
	return h.remedy
}
