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
	b, err := readManifest(filepath.Join(dir, "hook.json"))
	if err != nil {
		return Bundle{}, err
	}
	path := filepath.Join(dir, b.ScriptName)
	b.Script, err = file.Read(path, scriptLimitMB)
	if err != nil {
		return Bundle{}, err
	}
	return b, checkScript(path, b.Script)
}

// checkScript refuses a script that a shell would fail on. A shell exits 2 over a
// stray CR, and that exit code blocks the tool call in every session.
func checkScript(path string, script []byte) error {
	if len(script) == 0 {
		return fmt.Errorf("%s is empty", path)
	}
	isText := bytes.IndexByte(script, 0) < 0
	hasCRLF := isText && bytes.Contains(script, []byte("\r\n"))
	hasMark := bytes.HasPrefix(script, []byte("\ufeff")) || bytes.HasPrefix(script, []byte("\xff\xfe"))
	if hasCRLF || hasMark {
		return fmt.Errorf(
			"%s: a script cannot run with CRLF line ends or a byte-order mark; save it as plain UTF-8 with LF", path)
	}
	return nil
}

func readManifest(path string) (Bundle, error) {
	text, err := file.ReadText(path, manifestLimitMB)
	if err != nil {
		return Bundle{}, err
	}
	doc, err := jsondoc.Parse(path, []byte(text))
	if err != nil {
		return Bundle{}, err
	}
	root := doc.Root()
	name, nameErr := requiredText(root, "name")
	description, descriptionErr := root.Lookup("description", jsondoc.String)
	scriptName, scriptErr := requiredText(root, "script_name")
	bindings, bindingsErr := readBindings(root)
	if err := cmp.Or(nameErr, descriptionErr, scriptErr, bindingsErr); err != nil {
		return Bundle{}, err
	}
	b := Bundle{Name: name, Description: description.Str, ScriptName: scriptName, Bindings: bindings}
	return b, checkManifest(root, b)
}

func requiredText(object jsondoc.Value, key string) (string, error) {
	value, err := object.Lookup(key, jsondoc.String)
	if err != nil {
		return "", err
	}
	if value.Str == "" {
		return "", object.Errorf("%q is missing or empty", key)
	}
	return value.Str, nil
}

// readBindings returns each binding once, however often it is listed.
func readBindings(root jsondoc.Value) ([]Binding, error) {
	list, err := root.Lookup("bindings", jsondoc.Array)
	if err != nil {
		return nil, err
	}
	items := list.Children()
	if len(items) > maxBindings {
		return nil, list.Errorf("%d bindings is over the limit of %d", len(items), maxBindings)
	}
	var bindings []Binding
	for _, item := range items {
		event, eventErr := requiredText(item, "event")
		matcher, matcherErr := item.Lookup("matcher", jsondoc.String)
		if err := cmp.Or(item.Expect(jsondoc.Object), eventErr, matcherErr); err != nil {
			return nil, err
		}
		binding := Binding{Event: event, Matcher: matcher.Str}
		if !slices.Contains(bindings, binding) {
			bindings = append(bindings, binding)
		}
	}
	return bindings, nil
}

func checkManifest(root jsondoc.Value, b Bundle) error {
	if _, err := cellyaml.ParseRole(b.Name); err != nil {
		return root.Member("name").Errorf(`the name %.80q must be letters, digits, ".", "_" or "-"`, b.Name)
	}
	if (Bundle{Name: strings.ToLower(b.Name)}).IsBuiltIn() {
		return root.Member("name").Errorf("%s is the name of a built-in bundle", b.Name)
	}
	if !isPlainFileName(b.ScriptName) {
		return root.Member("script_name").Errorf(
			"script_name %.80q must be a plain file name, so that it stays in the hooks directory", b.ScriptName)
	}
	if len(b.Bindings) == 0 {
		return root.Errorf(`"bindings" is missing or empty`)
	}
	return nil
}

func isPlainFileName(name string) bool {
	isOdd := func(r rune) bool {
		return r == '/' || r == '\\' || r == unicode.ReplacementChar || !unicode.IsPrint(r)
	}
	return !strings.HasPrefix(name, ".") && !strings.ContainsFunc(name, isOdd)
}

// CheckEvents is an error if the bundle binds an event that Claude Code is not
// known to have, since that stops the client from starting.
func (b Bundle) CheckEvents() error {
	for _, binding := range b.Bindings {
		if slices.Contains(claude.Events(), binding.Event) {
			continue
		}
		hint := "if your client is newer and knows it, give --allow-unknown-event"
		if meant := message.DidYouMean(binding.Event, claude.Events()); meant != "" {
			hint = meant + " Or, " + hint
		}
		err := fmt.Errorf("unknown event %.80q in %s, which would stop Claude Code from starting",
			binding.Event, b.Name)
		return message.WithHint(err, hint)
	}
	return nil
}
