package service

import (
	"context"
	"errors"
	"os"
	"strconv"
)

// Lingering says whether the user's manager runs while the user is logged out.
// If it does not, a logout ends the watchdog and every cell that it has started,
// and nothing starts at boot.
type Lingering int

// Only systemd has lingering.
const (
	LingerUnknown Lingering = iota
	LingerOff
	LingerOn
	LingerNotNeeded
)

// These turn lingering on, for an operator to paste. The first needs no password on most systems.
const (
	LingerCommand       = "loginctl enable-linger"
	LingerCommandAsRoot = `sudo loginctl enable-linger "$(id -un)"`
)

func lingering(ctx context.Context, env []string) Lingering {
	out, _ := query(ctx, env, "loginctl", "show-user", "--property=Linger", strconv.Itoa(os.Getuid()))
	switch out {
	case "Linger=yes":
		return LingerOn
	case "Linger=no":
		return LingerOff
	}
	return LingerUnknown
}

// Linger turns lingering on. Where that takes a password it fails, and asks for none.
func Linger(ctx context.Context, env []string) error {
	if !hasUserManager(env) {
		return errors.New("this user has no systemd manager")
	}
	_, err := output(ctx, env, stopPatience, []string{"loginctl", "--no-ask-password", "enable-linger"})
	return err
}
