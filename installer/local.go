package installer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"swarph/bundles"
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
		var r record
		text, err := file.Read(t.recordPath(name), 16)
		if err == nil && (json.Unmarshal(text, &r) != nil || r.Version != recordVersion || r.Name != name) {
			err = fmt.Errorf("%s is not a bundle record in format %d", t.recordPath(name), recordVersion)
		}
		if failed = errors.Join(failed, err); err == nil {
			local = append(local, bundles.Bundle{Name: r.Name, Description: r.Description, ScriptName: r.ScriptName, Script: r.Script, Bindings: r.Bindings})
		}
	}
	return local, failed
}

// planRecord plans to remember a local bundle, and returns the version that it
// supersedes, if any. It refuses a script name that is not the bundle's to take.
func (t Target) planRecord(b bundles.Bundle, script snapshot) (e edit, earlier bundles.Bundle, err error) {
	others, err := t.Local()
	if err != nil {
		return e, earlier, err
	}
	if earlier, err = claim(b, others); err != nil {
		return e, earlier, err
	}
	foreign := script.info != nil && !bytes.Equal(script.text, b.Script) || script.real != script.path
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
