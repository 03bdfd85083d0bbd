package fleet

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
)

// InvalidLine is a line that the gate rejects.
type InvalidLine struct {
	rundir.Source
	Reason string
}

// Validate reports each line that the gate rejects, and counts the files that it
// read to their end. A path is a file, a directory of them or a run directory.
func Validate(paths []string, report func(InvalidLine)) (checked int, err error) {
	var failures []error
	for _, path := range paths {
		files, err := filesUnder(path)
		failures = append(failures, err)
		for _, file := range files {
			err := validateFile(file, report)
			failures = append(failures, err)
			if err == nil {
				checked++
			}
		}
	}
	return checked, errors.Join(failures...)
}

func validateFile(path string, report func(InvalidLine)) error {
	gate := heartbeat.Gate{Now: time.Now()}
	_, err := gate.Scan(path, func(number int, text []byte, line *heartbeat.Line) {
		if line.Fault != "" {
			source := rundir.Source{File: path, Line: number, Text: string(text)}
			report(InvalidLine{Source: source, Reason: line.Reason()})
		}
	})
	return err
}

func filesUnder(path string) ([]string, error) {
	for _, dir := range []string{filepath.Join(path, "heartbeats"), path} {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return rundir.HeartbeatFiles(dir)
		}
	}
	return []string{path}, nil
}
