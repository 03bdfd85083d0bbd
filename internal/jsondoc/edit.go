package jsondoc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Quote returns text as a JSON string.
func Quote(text string) string { return string(gjson.AppendJSONString(nil, text)) }

// splice returns the document with other text between two offsets.
func (d Doc) splice(from, to int, text string) Doc {
	return Doc{d.path, d.text[:from] + text + d.text[to:]}
}

// spaceBefore returns the white space that ends at an offset.
func (d Doc) spaceBefore(offset int) string {
	return d.text[len(strings.TrimRight(d.text[:offset], space)):offset]
}

// indentAt returns the indentation of the line that holds an offset.
func (d Doc) indentAt(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// style is how a file lays itself out.
type style struct {
	// newline is "" for text that stays on one line.
	newline string
	indent  string
	// space follows a colon, and a comma within a line. It is " " or "".
	space string
}

// style reads the layout off the first member, and is the client's own for an
// empty object.
func (d Doc) style() style {
	s := style{newline: "\n", indent: "  ", space: " "}
	if strings.Contains(d.text, "\r\n") {
		s.newline = "\r\n"
	}
	root := d.Root()
	members := root.Children()
	if len(members) == 0 {
		return s
	}
	first := members[0]
	if d.spaceBefore(first.Index) == "" {
		s.space = ""
	}
	s.indent = strings.TrimPrefix(d.indentAt(first.start), d.indentAt(root.start))
	if !strings.Contains(d.spaceBefore(first.start), "\n") {
		return s.onOneLine()
	}
	return s
}

func (s style) onOneLine() style { return style{space: s.space} }

// render lays out compact JSON that starts on a line with the given indentation.
func (s style) render(compact, indent string) string {
	var laidOut bytes.Buffer
	if err := json.Indent(&laidOut, []byte(compact), indent, s.indent); err != nil {
		panic(err) // The caller built this text.
	}
	lines := strings.Split(laidOut.String(), "\n")
	for i, line := range lines {
		if key := gjson.Parse(line); key.Type == gjson.String {
			lines[i] = strings.Replace(line, key.Raw+": ", key.Raw+":"+s.space, 1)
		}
		if s.newline == "" && strings.HasSuffix(line, ",") {
			lines[i] += s.space
		}
	}
	return strings.Join(lines, s.newline)
}

// Append adds compact JSON as the last child of an object, under key, or of an
// array, in the style of the text around it. Remove is its exact inverse.
func (v Value) Append(key, compact string) Doc {
	s := v.doc.style()
	children := v.Children()
	if len(children) == 0 {
		return v.appendFirst(s, key, compact)
	}
	last := children[len(children)-1]
	separator, indent := s.space, ""
	if strings.Contains(v.doc.spaceBefore(last.start), "\n") {
		s.newline = cmp.Or(s.newline, "\n")
		indent = v.doc.indentAt(last.start)
		separator = s.newline + indent
	} else {
		s = s.onOneLine()
	}
	child := v.label(s, key) + s.render(compact, indent)
	return v.doc.splice(last.end(), last.end(), ","+separator+child)
}

// appendFirst is Append for an empty object or array.
func (v Value) appendFirst(s style, key, compact string) Doc {
	var outerIndent string
	if s.newline != "" {
		outerIndent = v.doc.indentAt(v.Index)
	}
	indent := outerIndent + s.indent
	text := s.newline + indent + v.label(s, key) + s.render(compact, indent)
	if !strings.Contains(v.Raw, "\n") {
		text += s.newline + outerIndent // The closing bracket gets a line of its own.
	}
	return v.doc.splice(v.Index+1, v.Index+1, text)
}

// label is what goes before a child of this value: the key in an object, and nothing in an array.
func (v Value) label(s style, key string) string {
	if v.IsArray() {
		return ""
	}
	return Quote(key) + ":" + s.space
}

// Replace puts other JSON in the value's place.
func (v Value) Replace(raw string) Doc { return v.doc.splice(v.Index, v.end(), raw) }

// Remove takes the value out, with each container that this leaves empty, short
// of the top level.
func (v Value) Remove() Doc {
	siblings := v.parent.Children()
	i := slices.IndexFunc(siblings, func(s Value) bool { return s.start == v.start })
	switch {
	case i > 0:
		return v.doc.splice(siblings[i-1].end(), v.end(), "")
	case len(siblings) > 1:
		return v.doc.splice(v.start, siblings[1].start, "")
	case v.parent.parent != nil:
		return v.parent.Remove()
	}
	// The top level is left empty. It loses the line break that Append put before its brace.
	root := v.parent
	opening, closing := root.Index+1, root.end()-1
	lineBreak := v.doc.style().newline + v.doc.indentAt(root.Index)
	return v.doc.splice(opening, closing, strings.TrimPrefix(v.doc.text[v.end():closing], lineBreak))
}
