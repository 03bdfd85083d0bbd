package hooks

import (
	"iter"
	"time"

	"swarph/cellyaml"
)

// recollection is what the end of a role's journal says about where the role lives.
type recollection struct {
	last Entry
	// fromFile is the newest entry that was resolved from a cell file.
	fromFile Entry
	// inTemp is the newest entry whose marker was under TMPDIR.
	inTemp Entry
}

// These bound the search of a journal, which the hook itself makes for a fallback role.
// No fallback is journalled while a cell file claims the role, so an entry from a file
// that still counts is among the newest.
const (
	recallWindow    = 32 << 10
	recallMostLines = 128
	// recallLeastLines are always read, since hooks that run side by side write in any order.
	recallLeastLines = 16
)

// journal yields a role's newest activity. It yields nothing if the journal cannot be read.
func (r *Resolver) journal(role cellyaml.Role) iter.Seq[Entry] {
	return func(yield func(Entry) bool) { _ = ReadJournal(r.env, role, recallWindow, yield) }
}

func (r *Resolver) recall(role cellyaml.Role) recollection { return recollect(r.journal(role)) }

func recollect(entries iter.Seq[Entry]) recollection {
	var past recollection
	read := 0
	for e := range entries {
		if !e.Event.IsActivity() {
			continue
		}
		past.last.keepNewer(e)
		if e.markerInTemp {
			past.inTemp.keepNewer(e)
		}
		if e.CellFile != "" {
			past.fromFile.keepNewer(e)
		}
		read++
		foundFile := read >= recallLeastLines && past.fromFile.CellFile != ""
		if foundFile || read == recallMostLines {
			break
		}
	}
	return past
}

// keepNewer replaces the entry with the other, if that is newer.
func (e *Entry) keepNewer(other Entry) {
	if e.Time.IsZero() || isNewer(other.Time, e.Time) {
		*e = other
	}
}

// isNewer compares the times of two entries. A time in the future is from before the
// clock was set back, so it is older than any that is not.
func isNewer(a, b time.Time) bool {
	now := time.Now()
	if a.After(now) != b.After(now) {
		return b.After(now)
	}
	return a.After(b)
}

// LastEntry returns a role's newest activity, or the zero Entry if it has none.
func LastEntry(env Env, role cellyaml.Role) (last Entry, err error) {
	err = ReadJournal(env, role, recallWindow, func(e Entry) bool {
		last.keepNewer(e)
		return true
	})
	return last, err
}
