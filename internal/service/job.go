package service

import (
	"fmt"
	"slices"
	"strings"

	"swarph/internal/command"
	"swarph/internal/message"
)

// DefaultEvery is the flag of a service that was given no interval.
const DefaultEvery = "--every=1m"

// Job is what the service runs.
type Job struct {
	// Args is swarph's path, "watchdog", and flags written as "--name" or "--name=value".
	Args []string
	// Env is a list of "NAME=value".
	Env []string
}

// Flags returns the job's flags.
func (j Job) Flags() []string { return j.Args[min(2, len(j.Args)):] }

// isWellFormed reports whether Args is as its comment says.
func (j Job) isWellFormed() bool {
	isNoFlag := func(word string) bool { return !strings.HasPrefix(word, "--") }
	return len(j.Args) >= 2 && j.Args[1] == "watchdog" && !slices.ContainsFunc(j.Flags(), isNoFlag)
}

// Has reports whether the job has a flag such as "--all", with any value.
func (j Job) Has(name string) bool {
	return slices.ContainsFunc(j.Flags(), func(flag string) bool { return NameOf(flag) == name })
}

// Value returns the value of a flag such as "--every", or "" if the job lacks it.
func (j Job) Value(name string) string { return getenv(j.Flags(), name) }

// Armed reports whether there is a job, and it may respawn.
func (j Job) Armed() bool { return len(j.Args) > 0 && !j.Has("--no-respawn") }

// NamesCells reports whether the job watches only the cells that it names.
func (j Job) NamesCells() bool { return j.Has("--cell") }

// CheckForAllCells is an error if the job has a command that was written for the cells that
// it names. With --all, that command would be run for every other cell too.
func (j Job) CheckForAllCells() error {
	for _, flag := range []string{"--respawn-cmd", "--pending-cmd"} {
		if j.NamesCells() && j.Has(flag) {
			err := fmt.Errorf("the service's %s is for the cells that it names; the service is unchanged", flag)
			const hint = `move the service's --respawn-cmd to that cell's "command:" and its --pending-cmd to ` +
				`"pending_cmd:", and then run: swarph watchdog --install-service --all`
			return message.WithHint(err, hint)
		}
	}
	return nil
}

// NameOf returns what stands before the "=" of a flag or a variable.
func NameOf(setting string) string {
	name, _, _ := strings.Cut(setting, "=")
	return name
}

// Dropped returns the flags of an older job that this one lacks, as the operator
// gave them to "--install-service". A flag that has a new value is not dropped.
func (j Job) Dropped(old Job) []string {
	var dropped []string
	for _, flag := range old.Flags() {
		if !j.keeps(flag) {
			dropped = append(dropped, flag)
		}
	}
	if old.Armed() && !j.Armed() {
		dropped = append(dropped, "--arm-respawn")
	}
	return dropped
}

func (j Job) keeps(flag string) bool {
	switch name := NameOf(flag); name {
	case "--no-respawn":
		return true // Only --arm-respawn takes it away, and that is no accident.
	case "--cell":
		return j.Has("--all") || slices.Contains(j.Flags(), flag)
	case "--every":
		return flag == DefaultEvery || !slices.Contains(j.Flags(), DefaultEvery)
	default:
		return j.Has(name)
	}
}

// DroppedEnv returns the variables of an older job that this one lacks.
func (j Job) DroppedEnv(old Job) []string {
	return slices.DeleteFunc(slices.Clone(old.Env), func(variable string) bool {
		return getenv(j.Env, NameOf(variable)) != ""
	})
}

// CronLine returns a line of a crontab that makes one of the job's passes every minute.
// It has no PATH, which a pass does not need.
func (j Job) CronLine() string {
	words := []string{"* * * * *"}
	for _, variable := range j.Env {
		name, value, _ := strings.Cut(variable, "=")
		if name != "PATH" {
			words = append(words, name+"="+command.Word(value))
		}
	}
	for _, arg := range j.Args {
		if NameOf(arg) == "--every" {
			arg = "--check"
		}
		words = append(words, command.Word(arg))
	}
	// cron ends the command at a "%".
	return strings.ReplaceAll(strings.Join(words, " "), "%", `\%`) + " >/dev/null"
}
