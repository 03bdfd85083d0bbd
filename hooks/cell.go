package hooks

import (
	"cmp"
	"path/filepath"

	"swarph/cellyaml"
)

// Source says how a cell was resolved.
type Source string

// The sources of a cell. The last three are fallbacks, which have no cell file.
const (
	SourceCellFile     Source = "cell.yaml"
	SourceRegistered   Source = "registered"
	SourceSelfVariable Source = "SWARPH_SELF"
	SourceCellVariable Source = "SWARPH_CELL"
	SourceDefault      Source = "default"
)

// Cell is a resolved cell, with every default filled in.
type Cell struct {
	Role   cellyaml.Role
	Source Source
	// File is the cell file, or "" for a fallback.
	File string
	// Dir is the cell's directory. For a fallback it is where the role was last
	// used, or "" if it never was.
	Dir         string
	Marker      string
	Cursor      string
	TmuxSession string

	// These paths are defaults, so they depend on TMPDIR.
	markerInTemp, cursorInTemp bool
	// tmuxUnnamed is set when File leaves TmuxSession at its default.
	tmuxUnnamed bool
}

// markerSuffix follows the role in the name of a default marker.
const markerSuffix = "-claude-active.txt"

func newCell(file cellyaml.File, source Source, dir, tempDir string) Cell {
	cell := Cell{
		Role:         file.Role,
		Source:       source,
		File:         file.Path,
		Dir:          dir,
		Marker:       file.Marker,
		Cursor:       file.Cursor,
		TmuxSession:  cmp.Or(file.TmuxSession, string(file.Role)),
		markerInTemp: file.Marker == "",
		cursorInTemp: file.Cursor == "",
		tmuxUnnamed:  file.TmuxSession == "",
	}
	cell.useTemp(tempDir)
	return cell
}

// NamesMarker reports whether the cell's file gives the marker's path. Otherwise it is the default, under TMPDIR.
func (c Cell) NamesMarker() bool { return !c.markerInTemp }

// NamesCursor is NamesMarker for the cursor.
func (c Cell) NamesCursor() bool { return !c.cursorInTemp }

// useTemp puts the paths that are defaults in this temporary directory.
func (c *Cell) useTemp(dir string) {
	if c.markerInTemp {
		c.Marker = filepath.Join(dir, string(c.Role)+markerSuffix)
	}
	if c.cursorInTemp {
		c.Cursor = filepath.Join(dir, string(c.Role)+"-cursor.json")
	}
}
