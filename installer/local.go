package installer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"swarph/bundles"
	"swarph/cellyaml"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/message"
)

const recordVersion = 1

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
func (t Target) Local() (local []bundles.Bundle, failed error) {
	entries, err := os.ReadDir(t.own("bundles"))
	if !os.IsNotExist(err) {
		failed = err
	}
	for _, entry := range entries {
		name, isRecord := strings.CutSuffix(entry.Name(), ".json")
		if !isRecord || strings.HasPrefix(name, ".") {
			continue
		}
		b, err := t.recorded(name)
		if failed = errors.Join(failed, err); err == nil {
			local = append(local, b)
		}
	}
	return local, failed
}

var errGarbled = errors.New("not a bundle record")

func (t Target) recorded(name string) (bundles.Bundle, error) {
	var r record
	path := t.recordPath(name)
	text, err := file.Read(path, 16)
	if err == nil && (json.Unmarshal(text, &r) != nil || r.Version != recordVersion || r.Name != name || !filepath.IsLocal(r.ScriptName)) {
		err = message.WithHint(fmt.Errorf("%s is %w in format %d", path, errGarbled, recordVersion),
			"swarph hooks install ./DIR  # from the bundle's directory; or forget it: rm "+command.Word(path))
	}
	return bundles.Bundle{Name: r.Name, Description: r.Description, ScriptName: r.ScriptName, Script: r.Script, Bindings: r.Bindings}, err
}

// Named returns the local bundle that was installed under a name. If there is none,
// the error is fs.ErrNotExist.
func (t Target) Named(name string) (bundles.Bundle, error) {
	if _, err := cellyaml.ParseRole(name); err != nil {
		return bundles.Bundle{}, fs.ErrNotExist
	}
	return t.recorded(name)
}

// planRecord plans to remember a local bundle, and returns the version that it
// supersedes, if any. It refuses a script name that is not the bundle's to take.
func (t Target) planRecord(b bundles.Bundle, script snapshot) (e edit, earlier bundles.Bundle, err error) {
	others, _ := t.Local() // The script of a bundle that cannot be read counts as foreign.
	if earlier, err = claim(b, others); err != nil {
		return e, earlier, err
	}
	_, err = t.recorded(b.Name)
	// A garbled record no longer names its script, but shows that there was one.
	foreign := script.info != nil && !bytes.Equal(script.text, b.Script) && !errors.Is(err, errGarbled) || script.real != script.path
	if foreign && earlier.ScriptName != b.ScriptName {
		return e, earlier, message.WithHint(fmt.Errorf("%s is there already, and is not %s's", script.path, b.Name),
			"give another script_name or, if it is an old copy, run: rm "+command.Word(script.path))
	}
	text, err := json.MarshalIndent(record{recordVersion, b.Name, b.Description, b.ScriptName, b.Bindings, b.Script}, "", "  ")
	if err == nil {
		e, err = planFile(t.recordPath(b.Name), append(text, '\n'), 0o600)
	}
	e.bookkeeping = true
	return e, earlier, err
}

// claim finds a local bundle's own earlier version, and is an error if its name or
// its script's is another's. Names that differ only in case are one file on macOS.
func claim(b bundles.Bundle, others []bundles.Bundle) (earlier bundles.Bundle, err error) {
	for _, other := range append(others, bundles.ActivityMarker("")) {
		switch {
		case other.Name == b.Name:
			earlier = other
		case strings.EqualFold(other.ScriptName, b.ScriptName), strings.EqualFold(other.Name, b.Name):
			err = message.WithHint(fmt.Errorf("%s has the name or the script name (%s) of bundle %s", b.Name, other.ScriptName, other.Name), "rename it in hook.json")
		}
	}
	return earlier, err
}
