package installer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/sjson"

	"swarph/bundles"
	"swarph/internal/claude"
	"swarph/internal/jsondoc"
)

// entry is one of a bundle's entries in the settings.
type entry struct {
	jsondoc.Value
	binding bundles.Binding
}

// entries finds a bundle's entries, under any event. A duplicate key on the way
// to one, or to where one would go, is an error: the client reads the last, and
// the user may have meant the first.
func (t Target) entries(doc jsondoc.Doc, b bundles.Bundle) ([]entry, error) {
	hooks := doc.Root().Member("hooks")
	faults := []error{doc.Root().Unique("hooks")}
	for _, binding := range b.Bindings {
		faults = append(faults, hooks.Unique(binding.Event), hooks.Member(binding.Event).Expect(jsondoc.Array))
	}
	var found []entry
	for _, event := range hooks.Children() {
		for _, group := range event.Children() {
			for _, hook := range hooksOf(group) {
				if !t.runs(hook.Member("command").Str, b) {
					continue
				}
				binding := bundles.Binding{Event: event.Key, Matcher: group.Member("matcher").Str}
				found = append(found, entry{hook, binding})
				faults = append(faults,
					hooks.Unique(event.Key),
					group.Unique("matcher", "hooks"),
					hook.Unique("type", "command", "timeout", "async"))
			}
		}
	}
	return found, cmp.Or(faults...)
}

// hooksOf returns a group's entries. If it has two "hooks" keys, it returns those of both.
func hooksOf(group jsondoc.Value) []jsondoc.Value {
	var hooks []jsondoc.Value
	for _, member := range group.Children() {
		if member.Key == "hooks" {
			hooks = append(hooks, member.Children()...)
		}
	}
	return hooks
}

// merge takes some bundles' entries out of the settings, and then puts others' in.
func (t Target) merge(doc jsondoc.Doc, unbind, bind []bundles.Bundle) (jsondoc.Doc, error) {
	var err error
	for _, b := range unbind {
		doc, err = t.converge(doc, b, nil)
		if err != nil {
			return doc, err
		}
	}
	for _, b := range bind {
		doc, err = t.converge(doc, b, b.Bindings)
		if err != nil {
			return doc, err
		}
	}
	return doc, nil
}

// converge edits the settings until the bundle's entries are exactly want. Each
// round makes one edit and reads the result afresh, so no offset is ever stale.
func (t Target) converge(doc jsondoc.Doc, b bundles.Bundle, want []bundles.Binding) (jsondoc.Doc, error) {
	for {
		found, err := t.entries(doc, b)
		if err != nil {
			return doc, err
		}
		next, edited := t.nextEdit(doc, b, found, want)
		if !edited {
			return doc, nil
		}
		doc = next
	}
}

// nextEdit makes one edit that brings the entries nearer to want, and reports whether one was needed.
func (t Target) nextEdit(
	doc jsondoc.Doc, b bundles.Bundle, found []entry, want []bundles.Binding,
) (next jsondoc.Doc, edited bool) {
	missing := slices.Clone(want)
	for _, e := range found {
		i := slices.IndexFunc(missing, e.provides)
		if i < 0 {
			return e.remove(), true
		}
		missing = slices.Delete(missing, i, i+1)

		if command := e.Member("command"); !t.shellRuns(command.Str, b) {
			return command.Replace(jsondoc.Quote(t.command(b))), true
		}
		if !e.hasTimeout(b) {
			return e.set("timeout", strconv.Itoa(b.TimeoutSeconds)), true
		}
		if b.Async(e.binding) && !e.Member("async").Bool() {
			return e.set("async", "true"), true
		}
	}
	if len(missing) == 0 {
		return doc, false
	}
	return t.bind(doc, b, missing[0]), true
}

// provides reports whether the client would run the entry on every event that a binding matches.
func (e entry) provides(want bundles.Binding) bool {
	return e.binding.Event == want.Event && sameMatcher(e.binding.Matcher, want.Matcher) && e.alwaysRuns()
}

// sameMatcher compares matchers as the client does, to which "*" is another way to write "".
func sameMatcher(a, b string) bool {
	matchesAll := func(matcher string) bool { return matcher == "" || matcher == "*" }
	return a == b || (matchesAll(a) && matchesAll(b))
}

// alwaysRuns reports whether the entry is well formed, and is a plain command with no condition.
func (e entry) alwaysRuns() bool {
	list := e.Parent()
	group := list.Parent()
	groupIsSound := list.IsArray() && group.Member("matcher").Expect(jsondoc.String) == nil
	isCommand := claude.CheckEntry(e.Value) == nil && e.Member("type").Str == "command"
	return groupIsSound && isCommand && !e.Member("if").Exists() && !e.Member("args").Exists()
}

func (e entry) hasTimeout(b bundles.Bundle) bool {
	return b.TimeoutSeconds <= 0 || e.Member("timeout").Num == float64(b.TimeoutSeconds)
}

func (e entry) set(key, raw string) jsondoc.Doc {
	if member := e.Member(key); member.Exists() {
		return member.Replace(raw)
	}
	return e.Append(key, raw)
}

// remove takes the entry out, and its group with it if it was the only one.
func (e entry) remove() jsondoc.Doc {
	if list := e.Parent(); len(list.Children()) == 1 {
		return list.Parent().Remove()
	}
	return e.Remove()
}

// bind adds a group of our own, so that no other tool's group is touched. Later
// edits give the entry its other keys.
func (t Target) bind(doc jsondoc.Doc, b bundles.Bundle, binding bundles.Binding) jsondoc.Doc {
	// sjson fails only on a malformed path, and these are constants.
	group, _ := sjson.Set(`{"matcher":"","hooks":[{"type":"command"}]}`, "matcher", binding.Matcher)
	group, _ = sjson.Set(group, "hooks.0.command", t.command(b))
	hooks := doc.Root().Member("hooks")
	event := hooks.Member(binding.Event)
	switch {
	case event.Exists():
		return event.Append("", group)
	case hooks.Exists():
		return hooks.Append(binding.Event, "["+group+"]")
	default:
		return doc.Root().Append("hooks", fmt.Sprintf("{%s:[%s]}", jsondoc.Quote(binding.Event), group))
	}
}
