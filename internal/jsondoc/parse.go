// Package jsondoc reads a JSON file that a person keeps, with errors that give
// the line, and edits it without moving a byte that the edit is not about.
package jsondoc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	byteOrderMark = "\ufeff"
	space         = " \t\r\n"
)

// Doc is a JSON object and the exact text around it. It never changes: an edit
// returns a new Doc.
type Doc struct {
	path, text string
}

// Parse accepts strict JSON in UTF-8, with or without a byte-order mark, whose
// value is an object. The path is only for errors.
func Parse(path string, text []byte) (Doc, error) {
	doc := Doc{path, string(text)}
	// UTF-16 has a zero byte in each ASCII character, the opening brace too.
	if bytes.IndexByte(text[:min(len(text), 4)], 0) >= 0 {
		const cause = "the file is UTF-16, not UTF-8; convert it, for example with iconv -f UTF-16 -t UTF-8"
		return Doc{}, doc.errorAt(0, cause)
	}
	body := bytes.TrimPrefix(text, []byte(byteOrderMark))
	err := json.Unmarshal(body, new(json.RawMessage))
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		bodyStart := len(text) - len(body)
		return Doc{}, doc.explain(fault, bodyStart+max(int(fault.Offset)-1, 0))
	}
	if root := doc.Root(); !root.IsObject() {
		return Doc{}, root.Errorf("the top level must be an object")
	}
	return doc, nil
}

// Blank reports whether text holds no value at all.
func Blank(text []byte) bool {
	return len(bytes.Trim(bytes.TrimPrefix(text, []byte(byteOrderMark)), space)) == 0
}

// explain names the two slips that people make most, which other formats allow.
func (d Doc) explain(fault *json.SyntaxError, at int) error {
	before := strings.TrimRight(d.text[:at], space)
	rest := d.text[at:]
	if strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") || strings.HasPrefix(rest, "#") {
		return d.errorAt(at, "a comment, which JSON does not allow")
	}
	atClosing := strings.HasPrefix(rest, "}") || strings.HasPrefix(rest, "]")
	if atClosing && strings.HasSuffix(before, ",") {
		return d.errorAt(len(before)-1, fmt.Sprintf("a trailing comma before %q", rest[:1]))
	}
	return d.errorAt(at, "not valid JSON: "+fault.Error())
}

func (d Doc) errorAt(offset int, cause string) error {
	return fmt.Errorf("%s:%d: %s", d.path, 1+strings.Count(d.text[:offset], "\n"), cause)
}

// Bytes returns the whole text.
func (d Doc) Bytes() []byte { return []byte(d.text) }

// Value is a value and its place in a Doc. The zero Value stands for one that is missing.
type Value struct {
	gjson.Result
	// Key is the value's name in its object.
	Key string

	doc    Doc
	parent *Value
	// start is where the key begins, or the value if it has none.
	start int
}

func (v Value) end() int { return v.Index + len(v.Raw) }

// Root returns the top-level value.
func (d Doc) Root() Value {
	rest := strings.TrimLeft(strings.TrimPrefix(d.text, byteOrderMark), space)
	root := gjson.Parse(strings.TrimRight(rest, space))
	root.Index = len(d.text) - len(rest)
	return Value{Result: root, doc: d, start: root.Index}
}

// Parent returns the object or array that holds the value.
func (v Value) Parent() Value { return *v.parent }

// Children returns an object's members or an array's items, in order.
func (v Value) Children() (children []Value) {
	if v.Type != gjson.JSON {
		return nil
	}
	for key, value := range v.ForEach {
		child := Value{Result: value, doc: v.doc, parent: &v, start: value.Index}
		if v.IsObject() {
			child.Key, child.start = key.Str, key.Index
		}
		children = append(children, child)
	}
	return children
}

// Member returns an object's member. Of duplicates it returns the last, as
// JavaScript does.
func (v Value) Member(key string) (member Value) {
	for _, child := range v.Children() {
		if child.Key == key && v.IsObject() {
			member = child
		}
	}
	return member
}

// Unique is an error if the object has one of the keys twice.
func (v Value) Unique(keys ...string) error {
	children := v.Children()
	for _, key := range keys {
		seen := false
		for _, child := range children {
			if child.Key != key {
				continue
			}
			if seen {
				return child.Errorf("duplicate key %q; only one of the two would count", key)
			}
			seen = true
		}
	}
	return nil
}

// Errorf returns an error that starts with the file and the value's line.
func (v Value) Errorf(format string, args ...any) error {
	return v.doc.errorAt(v.start, fmt.Sprintf(format, args...))
}

// Lookup returns a member that may be missing or null. One that is doubled, or of
// another kind, is an error.
func (v Value) Lookup(key string, kind Kind) (Value, error) {
	member := v.Member(key)
	if member.Type == gjson.Null {
		return Value{}, nil
	}
	return member, cmp.Or(v.Unique(key), member.Expect(kind))
}

// Kind is a JSON type, named as it reads in a sentence.
type Kind string

// The kinds that Expect knows.
const (
	Object  Kind = "an object"
	Array   Kind = "an array"
	String  Kind = "a string"
	Number  Kind = "a number"
	Boolean Kind = "true or false"
)

// Expect is an error if the value exists and is of another kind.
func (v Value) Expect(kind Kind) error {
	switch {
	case !v.Exists() || v.kind() == kind:
		return nil
	case v.parent != nil && v.parent.IsArray():
		return v.Errorf("each item of %q must be %s", v.parent.Key, kind)
	}
	return v.Errorf("%q must be %s", v.Key, kind)
}

// kind is "" for null.
func (v Value) kind() Kind {
	switch {
	case v.IsObject():
		return Object
	case v.IsArray():
		return Array
	case v.IsBool():
		return Boolean
	case v.Type == gjson.String:
		return String
	case v.Type == gjson.Number:
		return Number
	default:
		return ""
	}
}
