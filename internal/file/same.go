package file

import "os"

// SameDir reports whether two paths lead to one directory. "" leads nowhere.
func SameDir(a, b string) bool {
	if a == b {
		return a != ""
	}
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
