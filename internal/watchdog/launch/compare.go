package launch

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"swarph/internal/message"
	"swarph/internal/watchdog/rule"
)

// loginRetry is how long Compare leaves a login shell alone after it has failed, so that
// a start-up file that hangs does not hold up every pass.
const loginRetry = 10 * time.Minute

// Compare returns the request's launch with a note of which variables are the login
// shell's. If that shell gives no answer, the launch is returned as it is.
func Compare(ctx context.Context, r Request) rule.Launch {
	noted := r.Launch
	_, err := r.Memory.login(ctx, r, r.Looked-loginRetry).first()
	if _, isShellsFault := errors.AsType[*Refusal](err); isShellsFault {
		return noted
	}
	runs := r.Memory.login(ctx, r, r.Looked)
	first, err := runs.first()
	if err != nil {
		return noted
	}
	var same, volatile []string
	for _, name := range notedNames(noted) {
		value, given := first.env[name]
		// The shell was handed the client's own XDG directories, so it says nothing about them.
		if !given || name == "PATH" || matches(name, "XDG_*_HOME") {
			continue
		}
		if hadValue(noted, name, value) {
			same = append(same, name)
			continue
		}
		second, err := runs.second()
		if err != nil {
			return noted
		}
		if second.env[name] != value {
			volatile = append(volatile, name)
		}
	}
	noted.Compared, noted.FromLogin, noted.Volatile = true, same, volatile

	r.Launch, r.Force, r.Command, r.RespawnCmd = noted, false, "", ""
	r.Ignores = func(string) bool { return false }
	crashed := r.newRestorer(ctx, r.sourcesAfterCrash(ctx)...)
	crashed.onlyLosses = true
	_ = crashed.restore()
	noted.OnlyInClient = crashed.lost
	return noted
}

// Reconsider returns the request's launch, less those of its OnlyInClient that the user
// has since put in a start-up file. It runs the login shell at most once in a process.
func Reconsider(ctx context.Context, r Request) rule.Launch {
	noted := r.Launch
	if CheckWithoutMemory(r) == nil {
		return noted
	}
	shell := environmentFrom(r.Memory.login(ctx, r, 0).first)
	noted.OnlyInClient = nil
	for _, name := range r.Launch.OnlyInClient {
		if value, given := shell[name]; !given || !hadValue(noted, name, value) {
			noted.OnlyInClient = append(noted.OnlyInClient, name)
		}
	}
	return noted
}

// CheckWithoutMemory says, from the record alone, why a watchdog that ends after each
// pass would refuse to bring a cell back after a crash.
func CheckWithoutMemory(r Request) error {
	lost := slices.DeleteFunc(slices.Clone(r.Launch.OnlyInClient), r.Ignores)
	if len(lost) == 0 || r.hasCommand() {
		return nil
	}
	return &Refusal{
		Cause: "a crash would lose " + message.Text(strings.Join(lost, ", ")) +
			", which only its client has, as the watchdog ends after each pass",
		Remedy: "run the watchdog as a service, " + keepVariable,
	}
}

// Changed names the variables that a live client lacks, or has otherwise than an earlier one
// did. It leaves out those that a respawn would not have kept either.
func Changed(earlier rule.Launch, pid int, ignores func(name string) bool) (names []string) {
	env := environmentOf(pid)
	for _, name := range notedNames(earlier) {
		isLeftOut := name == "PATH" || ignores(name) || matches(name, dispensableVariables)
		mayChange := isLeftOut || followsLogin(earlier, name)
		value, has := env[name]
		if !mayChange && (!has || !hadValue(earlier, name, value)) {
			names = append(names, message.Text(name))
		}
	}
	slices.Sort(names)
	return names
}
