package hooks

import (
	"time"

	"golang.org/x/sys/unix"
)

// dirID is the same for every path to one directory, and zero for a missing one.
type dirID struct{ device, inode uint64 }

func (id dirID) exists() bool { return id != dirID{} }

func identify(dir string) dirID {
	var st unix.Stat_t
	if dir == "" || unix.Stat(dir, &st) != nil {
		return dirID{}
	}
	return dirID{uint64(st.Dev), st.Ino} //nolint:unconvert // Dev is 32 bits on macOS.
}

// mountPatience is how long identifyOthers waits for the next directory to answer.
const mountPatience = 200 * time.Millisecond

// identifyOthers looks at directories that are not the caller's own, where a hung
// mount must not hold it up. One that does not answer is left out.
func identifyOthers(dirs []string, identify func(string) dirID) map[string]dirID {
	type answer struct {
		dir string
		id  dirID
	}
	answers := make(chan answer, len(dirs))
	for _, dir := range dirs {
		go func() { answers <- answer{dir, identify(dir)} }()
	}
	ids := map[string]dirID{}
	for range dirs {
		select {
		case a := <-answers:
			ids[a.dir] = a.id
		case <-time.After(mountPatience):
			return ids
		}
	}
	return ids
}
