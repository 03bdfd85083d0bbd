package installer

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"swarph/bundles"
	"swarph/internal/claude"
	"swarph/internal/jsondoc"
	"swarph/internal/message"
)

// Change is a planned install or uninstall. Planning writes nothing.
type Change struct {
	target Target
	edits  []edit
	replan func() (Change, error)
}

// Install plans to write the bundle's script and make its entries in the
// settings exactly its bindings. Entries that already run the script are adopted.
// A local bundle is also recorded, for Local.
func (t Target) Install(b bundles.Bundle) (Change, error) {
	// What JSON would spell otherwise could never be found again, and so never be done.
	texts := []string{t.ScriptPath(b)}
	for _, binding := range b.Bindings {
		texts = append(texts, binding.Event, binding.Matcher)
	}
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return Change{}, fmt.Errorf("%q is not UTF-8, so settings.json cannot hold it", text)
		}
	}
	if strings.Contains(b.Name+b.ScriptName, "/") || !filepath.IsLocal(b.ScriptName) {
		return Change{}, fmt.Errorf("bundle %q with script %q would leave swarph's directory", b.Name, b.ScriptName)
	}
	script, err := planFile(t.ScriptPath(b), b.Script, 0o755)
	var record edit
	var earlier bundles.Bundle
	if err == nil && b.Name != bundles.ActivityMarkerName {
		record, earlier, err = t.planRecord(b, script.before)
	}
	if err != nil {
		return Change{}, err
	}
	settings, err := t.planSettings(func(doc jsondoc.Doc) (_ jsondoc.Doc, err error) {
		if earlier.Name != "" && earlier.ScriptName != b.ScriptName {
			if doc, err = t.converge(doc, earlier, nil); err != nil {
				return doc, err
			}
		}
		return t.converge(doc, b, b.Bindings)
	})
	if err != nil {
		return Change{}, err
	}
	if len(settings.after) > claude.LoadLimitMB<<20 {
		err := fmt.Errorf("%s would be %d bytes, and Claude Code loads at most %d MB; the file is unchanged", t.Settings, len(settings.after), claude.LoadLimitMB)
		return Change{}, message.WithHint(err, "shorten it, then run this again")
	}
	// Live sessions pick the settings up at once, so the script goes first.
	return t.change(func() (Change, error) { return t.Install(b) }, script, settings, record)
}

// Uninstall plans to remove the bundle's entries and the containers they leave
// empty. The script stays: live sessions run it until they reload, and so may
// another settings file, and a missing script fails every tool call's hook.
func (t Target) Uninstall(b bundles.Bundle) (Change, error) {
	if b.Name != bundles.ActivityMarkerName {
		others, _ := t.Local() // A record that cannot be read must not keep a hook installed.
		if _, err := claim(b, others); err != nil {
			return Change{}, err
		}
	}
	settings, err := t.planSettings(func(doc jsondoc.Doc) (jsondoc.Doc, error) { return t.converge(doc, b, nil) })
	if err != nil {
		return Change{}, err
	}
	return t.change(func() (Change, error) { return t.Uninstall(b) }, settings)
}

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

func (t Target) planSettings(merge func(jsondoc.Doc) (jsondoc.Doc, error)) (edit, error) {
	before, err := readFile(t.Settings)
	if err != nil {
		return edit{}, err
	}
	doc, err := claude.ParseSettings(t.Settings, before.text)
	merged := doc
	if err == nil {
		merged, err = merge(doc)
	}
	if err != nil {
		return edit{}, message.WithHint(fmt.Errorf("%w; the file is unchanged", err), "mend it there, then run this again")
	}
	after := merged.Bytes()
	if bytes.Equal(after, doc.Bytes()) {
		after = before.text // Even a missing file stays as it is.
	}
	return edit{before: before, after: after, mode: before.modeOr(0o600)}, nil
}

// Empty reports whether there is nothing to do.
func (c Change) Empty() bool { return len(c.edits) == 0 }

// Diff is a unified diff of the very bytes that Apply would write.
func (c Change) Diff() string {
	var text strings.Builder
	for _, e := range c.edits {
		if e.bookkeeping {
			fmt.Fprintf(&text, "record the bundle in %s\n", e.before.path)
			continue
		}
		from := e.before.path
		if e.before.info == nil {
			from = "/dev/null"
		} else if old := e.before.info.Mode().Perm(); old != e.mode {
			fmt.Fprintf(&text, "mode %o => %o %s\n", old, e.mode, from)
		}
		_, unified, _ := bytes.Cut(diff.Diff(from, e.before.text, e.before.path, e.after), []byte("\n"))
		text.Write(unified)
	}
	return text.String()
}
