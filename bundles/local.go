package bundles

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"swarph/cellyaml"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/jsondoc"
	"swarph/internal/message"
)

const (
	manifestLimitMB = 1
	scriptLimitMB   = 4
	maxBindings     = 100
)

// Load reads a local bundle: a directory with hook.json and the script it names.
// It does not judge the events' names; see CheckEvents.
func Load(dir string) (Bundle, error) {
	path := filepath.Join(dir, "hook.json")
	text, err := file.ReadText(path, manifestLimitMB)
	if err != nil {
		return Bundle{}, err
	}
	doc, err := jsondoc.Parse(path, []byte(text))
	if err != nil {
		return Bundle{}, err
	}
	b, err := fromManifest(doc.Root())
	if err != nil {
		return Bundle{}, err
	}
	path = filepath.Join(dir, b.ScriptName)
	if b.Script, err = file.Read(path, scriptLimitMB); err != nil {
		return Bundle{}, err
	}
	// A shell exits 2 over a stray CR, which blocks the tool call in every session.
	switch text := bytes.IndexByte(b.Script, 0) < 0; {
	case len(b.Script) == 0:
		err = fmt.Errorf("%s is empty", path)
	case text && bytes.Contains(b.Script, []byte("\r\n")), bytes.HasPrefix(b.Script, []byte("\ufeff")), bytes.HasPrefix(b.Script, []byte("\xff\xfe")):
		err = fmt.Errorf("%s: a script cannot run with CRLF line ends or a byte-order mark; save it as plain UTF-8 with LF", path)
	}
	return b, err
}

func fromManifest(root jsondoc.Value) (b Bundle, err error) {
	text := func(object jsondoc.Value, key string, required bool) string {
		value := object.Optional(key, jsondoc.String, &err)
		if required && value.Str == "" {
			err = cmp.Or(err, object.Errorf("%q is missing or empty", key))
		}
		return value.Str
	}
	b.Name, b.Description, b.ScriptName = text(root, "name", true), text(root, "description", false), text(root, "script_name", true)
	items := root.Optional("bindings", jsondoc.Array, &err).Children()
	if len(items) > maxBindings {
		return b, root.Member("bindings").Errorf("%d bindings is over the limit of %d", len(items), maxBindings)
	}
	for _, item := range items {
		err = cmp.Or(err, item.Expect(jsondoc.Object))
		binding := Binding{Event: text(item, "event", true), Matcher: text(item, "matcher", false)}
		if !slices.Contains(b.Bindings, binding) {
			b.Bindings = append(b.Bindings, binding)
		}
	}
	_, nameErr := cellyaml.ParseRole(b.Name)
	oddChar := func(r rune) bool { return r == '/' || r == '\\' || r == unicode.ReplacementChar || !unicode.IsPrint(r) }
	switch {
	case err != nil:
	case nameErr != nil:
		err = root.Member("name").Errorf(`the name %.80q must be letters, digits, ".", "_" or "-"`, b.Name)
	case strings.EqualFold(b.Name, ActivityMarkerName):
		err = root.Member("name").Errorf("%s is the name of the built-in bundle", b.Name)
	case b.ScriptName[0] == '.' || strings.ContainsFunc(b.ScriptName, oddChar):
		err = root.Member("script_name").Errorf("script_name %.80q must be a plain file name, so that it stays in the hooks directory", b.ScriptName)
	case len(b.Bindings) == 0:
		err = root.Errorf(`"bindings" is missing or empty`)
	}
	return b, err
}

// CheckEvents is an error if the bundle binds an event that Claude Code is not
// known to have, since that stops the client from starting.
func (b Bundle) CheckEvents() error {
	for _, binding := range b.Bindings {
		if slices.Contains(claude.Events(), binding.Event) {
			continue
		}
		remedy := "if your client is newer and knows it, give --allow-unknown-event"
		if meant := message.DidYouMean(binding.Event, claude.Events()); meant != "" {
			remedy = meant + " Or, " + remedy
		}
		return message.WithHint(fmt.Errorf("unknown event %.80q in %s, which would stop Claude Code from starting", binding.Event, b.Name), remedy)
	}
	return nil
}
