package installer

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"swarph/bundles"
	"swarph/internal/claude"
	"swarph/internal/message"
)

// Change is a planned install or uninstall. Planning writes nothing.
type Change struct {
	target Target
	edits  []edit
	replan func() (Change, error)
}

// Install is InstallAll for one bundle.
func (t Target) Install(b bundles.Bundle) (Change, error) { return t.InstallAll([]bundles.Bundle{b}) }

// InstallAll plans to write each bundle's script and to make its entries in the
// settings exactly its bindings. Entries that already run the script are adopted.
// A local bundle is also recorded, for Local.
func (t Target) InstallAll(list []bundles.Bundle) (Change, error) {
	// The script of a bundle whose record cannot be read counts as foreign.
	recorded, _ := t.Local()
	var scripts, records []edit
	var superseded []bundles.Bundle
	for i, b := range list {
		if err := cmp.Or(t.checkInstallable(b), checkApart(b, list[:i])); err != nil {
			return Change{}, err
		}
		if err := t.checkNames(b, recorded); err != nil {
			return Change{}, err
		}
		script, err := planFile(t.ScriptPath(b), b.Script, 0o755)
		if err != nil {
			return Change{}, err
		}
		script.preview = previewScript(script)
		scripts = append(scripts, script)
		if b.IsBuiltIn() {
			continue
		}
		earlier := earlierVersion(b, recorded)
		record, err := t.planRecord(b, earlier, script.before)
		if err != nil {
			return Change{}, err
		}
		records = append(records, record)
		if earlier.Name != "" && earlier.ScriptName != b.ScriptName {
			superseded = append(superseded, earlier)
		}
	}
	settings, err := t.planSettings(superseded, list)
	if err != nil {
		return Change{}, err
	}
	if len(settings.after) > claude.LoadLimitMB<<20 {
		err := fmt.Errorf("%s would be %d bytes, and Claude Code loads at most %d MB; the file is unchanged",
			t.Settings, len(settings.after), claude.LoadLimitMB)
		return Change{}, message.WithHint(err, "shorten it, then run this again")
	}
	// Live sessions pick the settings up at once, so the scripts go first.
	edits := slices.Concat(scripts, []edit{settings}, records)
	return t.change(func() (Change, error) { return t.InstallAll(list) }, edits...)
}

// checkInstallable refuses a bundle that the settings or swarph's directory cannot hold.
func (t Target) checkInstallable(b bundles.Bundle) error {
	texts := []string{t.ScriptPath(b)}
	for _, binding := range b.Bindings {
		texts = append(texts, binding.Event, binding.Matcher)
	}
	for _, text := range texts {
		// JSON would alter such text, and the entry could then never be found again.
		if !utf8.ValidString(text) {
			return fmt.Errorf("%q is not UTF-8, so settings.json cannot hold it", text)
		}
	}
	if strings.Contains(b.Name+b.ScriptName, "/") || !filepath.IsLocal(b.ScriptName) {
		return fmt.Errorf("bundle %q with script %q would leave swarph's directory", b.Name, b.ScriptName)
	}
	return nil
}

// Uninstall is UninstallAll for one bundle.
func (t Target) Uninstall(b bundles.Bundle) (Change, error) {
	return t.UninstallAll([]bundles.Bundle{b})
}

// UninstallAll plans to remove each bundle's entries and the containers they leave
// empty. The scripts stay: live sessions run them until they reload, and so may
// another settings file, and a missing script fails every tool call's hook.
func (t Target) UninstallAll(list []bundles.Bundle) (Change, error) {
	// A record that cannot be read must not keep a hook installed.
	recorded, _ := t.Local()
	for _, b := range list {
		if b.IsBuiltIn() || earlierVersion(b, recorded).ScriptName == b.ScriptName {
			continue
		}
		if err := t.checkNames(b, recorded); err != nil {
			return Change{}, err
		}
	}
	settings, err := t.planSettings(list, nil)
	if err != nil {
		return Change{}, err
	}
	return t.change(func() (Change, error) { return t.UninstallAll(list) }, settings)
}

// change keeps the edits that would alter something.
func (t Target) change(replan func() (Change, error), edits ...edit) (Change, error) {
	c := Change{target: t, replan: replan}
	for _, e := range edits {
		if !e.needed() {
			continue
		}
		if err := e.checkWritable(); err != nil {
			return Change{}, err
		}
		c.edits = append(c.edits, e)
	}
	return c, nil
}

// planSettings plans to take some bundles' entries out of the settings, and then to put others' in.
func (t Target) planSettings(unbind, bind []bundles.Bundle) (edit, error) {
	before, err := readFile(t.Settings)
	if err != nil {
		return edit{}, err
	}
	doc, err := claude.ParseSettings(t.Settings, before.text)
	merged := doc
	if err == nil {
		merged, err = t.merge(doc, unbind, bind)
	}
	if err != nil {
		err = fmt.Errorf("%w; the file is unchanged", err)
		return edit{}, message.WithHint(err, "mend it there, then run this again")
	}
	e := edit{before: before, after: merged.Bytes(), mode: before.modeOr(0o600)}
	if bytes.Equal(e.after, doc.Bytes()) {
		e.after = before.text // A missing or empty file stays as it is too.
		return e, nil
	}
	e.preview = t.previewSettings(before, doc, merged, slices.Concat(unbind, bind))
	return e, nil
}

// Empty reports whether there is nothing to do.
func (c Change) Empty() bool { return len(c.edits) == 0 }
