package installer

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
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
func (t Target) entries(doc jsondoc.Doc, b bundles.Bundle) (found []entry, err error) {
	hooks := doc.Root().Member("hooks")
	err = doc.Root().Unique("hooks")
	for _, binding := range b.Bindings {
		err = cmp.Or(err, hooks.Unique(binding.Event), hooks.Member(binding.Event).Expect(jsondoc.Array))
	}
	for _, event := range hooks.Children() {
		for _, group := range event.Children() {
			for _, value := range group.Children() {
				for _, hook := range value.Children() {
					if value.Key == "hooks" && t.runs(hook.Member("command").Str, b) {
						found = append(found, entry{hook, bundles.Binding{Event: event.Key, Matcher: group.Member("matcher").Str}})
						err = cmp.Or(err, hooks.Unique(event.Key), group.Unique("matcher", "hooks"), hook.Unique("type", "command", "timeout", "async"))
					}
				}
			}
		}
	}
	return found, err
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

func (t Target) nextEdit(doc jsondoc.Doc, b bundles.Bundle, found []entry, want []bundles.Binding) (jsondoc.Doc, bool) {
	missing := slices.Clone(want)
	for _, e := range found {
		i := slices.IndexFunc(missing, e.provides)
		if i < 0 {
			return e.remove(), true
		}
		missing = slices.Delete(missing, i, i+1)

		if command := e.Member("command"); command.Str != t.command(b) {
			return command.Replace(string(gjson.AppendJSONString(nil, t.command(b)))), true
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

// provides reports whether the client would run the entry on every event that a
// binding matches. To the client, "*" is another way to write "".
func (e entry) provides(want bundles.Binding) bool {
	list, everything := e.Parent(), func(matcher string) bool { return matcher == "" || matcher == "*" }
	matches := e.binding.Matcher == want.Matcher || everything(e.binding.Matcher) && everything(want.Matcher)
	runs := claude.CheckEntry(e.Value) == nil && e.Member("type").Str == "command" && !e.Member("if").Exists() && !e.Member("args").Exists()
	return e.binding.Event == want.Event && matches && runs && list.IsArray() && list.Parent().Member("matcher").Expect(jsondoc.String) == nil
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
	switch event := hooks.Member(binding.Event); {
	case event.Exists():
		return event.Append("", group)
	case hooks.Exists():
		return hooks.Append(binding.Event, "["+group+"]")
	default:
		return doc.Root().Append("hooks", "{"+string(gjson.AppendJSONString(nil, binding.Event))+":["+group+"]}")
	}
}
