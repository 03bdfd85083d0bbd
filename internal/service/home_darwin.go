package service

import (
	"os"
	"os/user"
	"strconv"

	"swarph/internal/file"
)

// isAccountHome reports whether launchd looks for this user's agents in a directory.
func isAccountHome(dir string) bool {
	account, err := user.LookupId(strconv.Itoa(os.Getuid()))
	return err == nil && file.SameDir(dir, account.HomeDir)
}
