package hooks

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/message"
)

// CheckMarker returns an error if the cell's marker does not exist and the hook
// will not create it. A cell.yaml can arrive with a clone, and an empty file in the wrong
// place does harm: with an empty ~/.bash_profile, bash skips ~/.profile.
func (r *Resolver) CheckMarker(cell Cell) error {
	if cell.Source != SourceCellFile || !cell.NamesMarker() {
		return nil
	}
	if _, err := os.Lstat(cell.Marker); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if hasMarkerName(cell.Marker) || r.isPlaceForMarker(cell) || r.registersMarker(cell.Marker) {
		return nil
	}
	hint := fmt.Sprintf(
		"change activity_marker_path or, if an empty file there does no harm, create it: mkdir -p %s && touch %s",
		command.Word(filepath.Dir(cell.Marker)), command.Word(cell.Marker))
	err := fmt.Errorf("%s puts the marker at %s, where a cell.yaml may not have the hook create a file",
		cell.File, cell.Marker)
	return message.WithHint(err, hint)
}

// hasMarkerName reports whether creating a path would make nothing but a file that is named
// like a marker. A missing directory could have any name, such as .bash_profile.
func hasMarkerName(path string) bool {
	return strings.HasSuffix(path, markerSuffix) && file.Exists(filepath.Dir(path))
}

// isPlaceForMarker reports whether the marker is in the cell's directory, the temporary
// directory or swarph's own, once links are resolved.
func (r *Resolver) isPlaceForMarker(cell Cell) bool {
	marker := resolveExisting(cell.Marker)
	home := r.realHome()
	if state := r.env.StateDir(); state != "" && file.IsWithin(marker, resolveExisting(state)) {
		// An empty file in one of these would be taken for a damaged script or record.
		return !slices.ContainsFunc([]string{"hooks", "bundles", "watchdog"}, func(name string) bool {
			return file.IsWithin(marker, resolveExisting(filepath.Join(state, name)))
		})
	}
	for _, dir := range []string{cell.Dir, r.env.tempDir(cell.Dir), defaultTempDir} {
		dir = resolveExisting(dir)
		// A directory that holds the home directory, as /tmp may, allows no marker inside the home.
		onlyAboveHome := file.IsWithin(marker, home) && !file.IsWithin(dir, home)
		if file.IsWithin(marker, dir) && !onlyAboveHome {
			return true
		}
	}
	return false
}

// registersMarker reports whether one of the user's registered files gives this marker.
func (r *Resolver) registersMarker(path string) bool {
	return r.registry().markers[path]
}

// resolveExisting resolves the links in as much of an absolute path as exists.
func resolveExisting(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(resolveExisting(parent), filepath.Base(path))
}
