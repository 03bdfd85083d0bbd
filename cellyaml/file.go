// Package cellyaml reads and creates cell files: the cell.yaml in a cell's
// directory, and the registered files that name a directory from outside it.
//
// A cell file can come from any cloned repository, so it holds only names and
// paths. No command is ever read from one.
package cellyaml

import (
	"errors"
	"strings"

	"swarph/internal/file"
)

// Name is the name of the cell file in a cell's own directory.
const Name = "cell.yaml"

const limitMB = 1

// File is a cell file. Its paths are absolute, and a key it leaves out is "".
type File struct {
	Path        string
	Role        Role
	Cwd         string
	Marker      string
	Cursor      string
	TmuxSession string
}

// ErrForeign marks the fault of a file that has none of a File's keys, and so may
// be another program's.
var ErrForeign = errors.New("not a cell file")

// foreign is an error that keeps its own text, and is also ErrForeign.
type foreign struct{ error }

func (foreign) Is(target error) bool { return target == ErrForeign }

// Load reads the cell file at an absolute path, expanding "~" to home. On an
// error the File still holds its Path and whatever was read before the fault.
func Load(path, home string) (File, error) {
	text, err := file.ReadText(path, limitMB)
	if err != nil {
		return File{Path: path}, err
	}
	return fromText(path, text, home)
}

func fromText(path, text, home string) (File, error) {
	f := File{Path: path}
	node, err := parse(path, text)
	if err != nil {
		f.Cwd = salvageCwd(path, text, home)
		return f, err
	}
	keys := mapping{node: node, path: path, home: home}

	// The directory comes first, so that a file with a fault still claims it.
	f.Cwd = keys.directory("cwd")
	f.Role = keys.role()
	f.Marker = keys.location("activity_marker_path")
	f.Cursor = keys.location("cursor_path")
	f.TmuxSession = keys.scalar("tmux_session").text
	if !keys.hasCellKey {
		return f, foreign{keys.err}
	}
	return f, keys.err
}

// salvageCwd reads the "cwd" line alone, so that a file that is not YAML still
// claims its directory.
func salvageCwd(path, text, home string) string {
	_, rest, _ := strings.Cut("\n"+text, "\ncwd:")
	value, _, _ := strings.Cut(rest, "\n")
	node, err := parse(path, "cwd:"+value)
	if err != nil {
		return ""
	}
	keys := mapping{node: node, path: path, home: home}
	return keys.directory("cwd")
}

// SchemaVersion is the only format of cell files so far.
const SchemaVersion = "v1"

// Labels returns two keys that do not bear on where a cell is: "name" and
// "schema_version". One that is left out, or cannot be read, is "".
func Labels(path string) (name, schemaVersion string) {
	text, _ := file.ReadText(path, limitMB)
	node, err := parse(path, text)
	if err != nil {
		return "", ""
	}
	keys := mapping{node: node}
	return keys.scalar("name").text, keys.scalar("schema_version").text
}
