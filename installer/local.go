package installer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"swarph/bundles"
	"swarph/cellyaml"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/message"
)

const (
	recordVersion = 1
	recordLimitMB = 16
)

// record is a local bundle as it was last installed. It holds the script, so the
// directory that the bundle came from is not needed again.
type record struct {
	Version     int               `json:"v"`
	Name        string            `json:"name"`
	Description string            `json:"description"`
	ScriptName  string            `json:"script_name"`
	Bindings    []bundles.Binding `json:"bindings"`
	Script      []byte            `json:"script"`
}

func (t Target) recordPath(name string) string { return t.own("bundles", name+".json") }

// Local returns the local bundles that have been installed, sorted by name. With
// an error it still returns those that could be read.
func (t Target) Local() ([]bundles.Bundle, error) {
	var local []bundles.Bundle
	var failures []error
	entries, err := os.ReadDir(t.own("bundles"))
	if !os.IsNotExist(err) {
		failures = append(failures, err)
	}
	for _, entry := range entries {
		name, isRecord := strings.CutSuffix(entry.Name(), ".json")
		if !isRecord || strings.HasPrefix(name, ".") {
			continue
		}
		b, err := t.recorded(name)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		local = append(local, b)
	}
	return local, errors.Join(failures...)
}

var errGarbled = errors.New("not a bundle record in format 1")

func (t Target) recorded(name string) (bundles.Bundle, error) {
	path := t.recordPath(name)
	text, err := file.Read(path, recordLimitMB)
	if err != nil {
		return bundles.Bundle{}, err
	}
	var r record
	err = json.Unmarshal(text, &r)
	if err != nil || r.Version != recordVersion || r.Name != name || !filepath.IsLocal(r.ScriptName) {
		return bundles.Bundle{}, message.WithHint(
			&fs.PathError{Op: "read", Path: path, Err: errGarbled},
			"swarph hooks install ./DIR  # from the bundle's directory; or forget it: rm "+command.Word(path))
	}
	return bundles.Bundle{
		Name:        r.Name,
		Description: r.Description,
		ScriptName:  r.ScriptName,
		Script:      r.Script,
		Bindings:    r.Bindings,
	}, nil
}

// Named returns the local bundle that was installed under a name. If there is none,
// the error is fs.ErrNotExist.
func (t Target) Named(name string) (bundles.Bundle, error) {
	if _, err := cellyaml.ParseRole(name); err != nil {
		return bundles.Bundle{}, fs.ErrNotExist
	}
	return t.recorded(name)
}

// earlierVersion returns the recorded bundle that has b's name, or the zero Bundle.
func earlierVersion(b bundles.Bundle, recorded []bundles.Bundle) bundles.Bundle {
	for _, other := range recorded {
		if other.Name == b.Name {
			return other
		}
	}
	return bundles.Bundle{}
}

// planRecord plans to remember a local bundle. It refuses to replace a script that is not the bundle's.
func (t Target) planRecord(b, earlier bundles.Bundle, script snapshot) (edit, error) {
	if earlier.ScriptName != b.ScriptName && t.isForeign(script, b) {
		return edit{}, message.WithHint(
			fmt.Errorf("%s is there already, and is not %s's", script.path, b.Name),
			"give another script_name or, if it is an old copy, run: rm "+command.Word(script.path))
	}
	text, err := json.MarshalIndent(record{
		Version:     recordVersion,
		Name:        b.Name,
		Description: b.Description,
		ScriptName:  b.ScriptName,
		Bindings:    b.Bindings,
		Script:      b.Script,
	}, "", "  ")
	if err != nil {
		return edit{}, err
	}
	e, err := planFile(t.recordPath(b.Name), append(text, '\n'), 0o600)
	e.preview = fmt.Sprintf("record the bundle in %s\n", e.before.path)
	return e, err
}

// isForeign reports whether something other than the bundle's script is in that script's place.
func (t Target) isForeign(script snapshot, b bundles.Bundle) bool {
	if script.realPath != script.path {
		return true // It is a link, which swarph never makes.
	}
	if !script.exists() || bytes.Equal(script.text, b.Script) {
		return false
	}
	// A garbled record no longer names its script, but shows that there was one.
	_, err := t.recorded(b.Name)
	return !errors.Is(err, errGarbled)
}

// clash reports whether two bundles share a name or a script. Names that differ only in case are one file on macOS.
func clash(a, b bundles.Bundle) bool {
	return strings.EqualFold(a.Name, b.Name) || strings.EqualFold(a.ScriptName, b.ScriptName)
}

func clashError(b, other bundles.Bundle) error {
	return fmt.Errorf("%s has the name or the script name (%s) of bundle %s", b.Name, other.ScriptName, other.Name)
}

// checkApart is an error if a bundle clashes with another of the same change.
func checkApart(b bundles.Bundle, others []bundles.Bundle) error {
	for _, other := range others {
		if clash(b, other) {
			return message.WithHint(clashError(b, other), "name each bundle once, or rename one in its hook.json")
		}
	}
	return nil
}

// checkNames is an error if a bundle clashes with a built-in or a recorded one, other than its own earlier version.
func (t Target) checkNames(b bundles.Bundle, recorded []bundles.Bundle) error {
	if b.IsBuiltIn() {
		for _, other := range recorded {
			if clash(b, other) {
				hint := fmt.Sprintf("that one is local; remove it first: swarph hooks uninstall %s && rm %s",
					other.Name, command.Word(t.recordPath(other.Name)))
				return message.WithHint(clashError(b, other), hint)
			}
		}
		return nil
	}
	for _, other := range slices.Concat(bundles.BuiltIn(""), recorded) {
		if other.Name != b.Name && clash(b, other) {
			return message.WithHint(clashError(b, other), "rename it in hook.json")
		}
	}
	return nil
}
