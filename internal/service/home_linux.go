package service

// isAccountHome is false, since Linux has no launchd to look in any home.
func isAccountHome(string) bool { return false }
