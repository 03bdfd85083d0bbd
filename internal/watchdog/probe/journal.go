package probe

import (
	"iter"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
)

// journal is one backward read of a cell's journal, which all its readers share. It goes
// only as far back as one of them asks.
type journal struct {
	next func() (hooks.Entry, bool)
	stop func()
	read []hooks.Entry
	err  error
}

func openJournal(env hooks.Env, role cellyaml.Role) *journal {
	j := &journal{}
	j.next, j.stop = iter.Pull(func(yield func(hooks.Entry) bool) {
		j.err = readJournal(env, role, file.WholeLog, yield)
	})
	return j
}

// entries yields them newest first, each time from the newest.
func (j *journal) entries(yield func(hooks.Entry) bool) {
	for i := 0; ; i++ {
		if i == len(j.read) {
			e, more := j.next()
			if !more {
				return
			}
			j.read = append(j.read, e)
		}
		if !yield(j.read[i]) {
			return
		}
	}
}

func (j *journal) close() error {
	j.stop()
	return j.err
}
