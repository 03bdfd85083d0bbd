package fleet

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/fleet/rundir"
)

// Validate reports each line that the gate rejects, and counts the files that it
// read to their end. A path is a file, a directory of them or a run directory.
func Validate(paths []string, invalid func(path string, number int, text []byte, reason string)) (checked int, failed error) {
	for _, path := range paths {
		files, err := filesUnder(path)
		failed = errors.Join(failed, err)
		for _, file := range files {
			_, err := heartbeat.Gate{Now: time.Now()}.Scan(file, func(number int, text []byte, line *heartbeat.Line) {
				if line.Fault != "" {
					invalid(file, number, text, line.Reason())
				}
			})
			if failed = errors.Join(failed, err); err == nil {
				checked++
			}
		}
	}
	return checked, failed
}

func filesUnder(path string) ([]string, error) {
	for _, dir := range []string{filepath.Join(path, "heartbeats"), path} {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return rundir.HeartbeatFiles(dir)
		}
	}
	return []string{path}, nil
}
