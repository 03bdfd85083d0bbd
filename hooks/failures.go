package hooks

import (
	"slices"
	"time"

	"swarph/internal/file"
)

// Failure is a run of the hook that could not do all of its work.
type Failure struct {
	Time time.Time
	// Dir is where the session was started, if that is known.
	Dir   string
	Cause string
}

// maxCause keeps a cause that quotes a large file from filling the log.
const maxCause = 2000

func failureLog(env Env) string { return under(env.StateDir(), "hook-errors.log") }

// recordFailure is the hook's last resort, so its own failure has nowhere to go.
func recordFailure(env Env, dir string, cause error) {
	if path := failureLog(env); path != "" {
		text := cause.Error()
		line := appendText(startLine(activityFormat, time.Now()), "project_dir", dir)
		line = appendText(line, "error", text[:min(len(text), maxCause)])
		_ = file.AppendLog(path, append(line, '}'))
	}
}

// Failures returns the hook's failures after a given time, newest first.
func Failures(env Env, after time.Time) (failures []Failure, err error) {
	err = file.LogBackward(failureLog(env), file.WholeLog, func(line []byte) bool {
		if object, ok := wholeObject(line); ok && object.Get("time").Time().After(after) {
			failures = append(failures, Failure{object.Get("time").Time(), object.Get("project_dir").Str, object.Get("error").Str})
		}
		return true
	})
	slices.SortStableFunc(failures, func(a, b Failure) int { return b.Time.Compare(a.Time) })
	return failures, err
}
