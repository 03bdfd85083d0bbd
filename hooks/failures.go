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

const (
	failureFormat = 1
	// maxCause keeps a cause that quotes a large file from filling the log.
	maxCause = 2000
)

func failureLog(env Env) string { return under(env.StateDir(), "hook-errors.log") }

// lostFailure is an empty file. Its time is that of the last failure that could not be logged.
func lostFailure(env Env) string { return under(env.StateDir(), "hook-errors.lost") }

// recordFailure logs why a hook failed.
func recordFailure(env Env, dir string, cause error) {
	path := failureLog(env)
	if path == "" {
		return
	}
	text := cause.Error()
	line := startLine(failureFormat, time.Now())
	line = appendText(line, "project_dir", dir)
	line = appendText(line, "error", text[:min(len(text), maxCause)])
	if err := file.AppendLog(path, append(line, '}')); err != nil {
		// A full disk still takes an empty file. If this fails too, there is nobody left to tell.
		_ = touchMarker(lostFailure(env))
	}
}

// Failures returns the hook's failures after a given time, newest first.
func Failures(env Env, after time.Time) (failures []Failure, err error) {
	err = file.LogBackward(failureLog(env), file.WholeLog, func(line []byte) bool {
		object, ok := wholeObject(line)
		failure := Failure{
			Time:  object.Get("time").Time(),
			Dir:   object.Get("project_dir").Str,
			Cause: object.Get("error").Str,
		}
		if ok && failure.Time.After(after) {
			failures = append(failures, failure)
		}
		return true
	})
	lost, _ := markerTime(lostFailure(env)) // The file is usually missing.
	if lost.After(after) {
		failures = append(failures, Failure{Time: lost, Cause: "the cause could not be logged, as on a full disk"})
	}
	slices.SortStableFunc(failures, func(a, b Failure) int { return b.Time.Compare(a.Time) })
	return failures, err
}
