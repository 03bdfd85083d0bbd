package hooks

import (
	"iter"
	"time"

	"swarph/cellyaml"
)

// recollection is what the end of a role's journal says of where it lives: the
// newest entry, the newest from a cell file, and the newest under TMPDIR.
type recollection struct{ last, fromFile, inTemp Entry }

// These bound the search, which the hook makes for a fallback role. No fallback
// is journalled while a cell file claims the role, so an entry from a file that
// still counts is among the newest.
const (
	recallWindow  = 32 << 10
	recallEntries = 128
	// overtaking is how many lines are always read, since hooks that run side by
	// side write theirs in any order.
	overtaking = 16
)

// journal yields nothing from a journal that cannot be read; ReadJournal reports it.
func (r *Resolver) journal(role cellyaml.Role) iter.Seq[Entry] {
	return func(yield func(Entry) bool) { _ = ReadJournal(r.env, role, recallWindow, yield) }
}

func (r *Resolver) recall(role cellyaml.Role) recollection { return recollect(r.journal(role)) }

func recollect(entries iter.Seq[Entry]) (past recollection) {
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
		if read++; read >= overtaking && past.fromFile.CellFile != "" || read == recallEntries {
			break
		}
	}
	return past
}

// keepNewer takes the other entry if that is newer. One dated in the future is
// from before the clock was set back, so it is older than any that is not.
func (e *Entry) keepNewer(other Entry) {
	newer := other.Time.After(e.Time)
	if now := time.Now(); e.Time.After(now) != other.Time.After(now) {
		newer = !newer
	}
	if newer || e.Time.IsZero() {
		*e = other
	}
}

// LastEntry returns a role's newest entry, or the zero Entry if it has none.
func LastEntry(env Env, role cellyaml.Role) (last Entry, err error) {
	err = ReadJournal(env, role, recallWindow, func(e Entry) bool {
		last.keepNewer(e)
		return true
	})
	return last, err
}
