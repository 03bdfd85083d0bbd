package jsondoc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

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

// style is how a file lays itself out. One with no newline is on one line.
type style struct{ newline, indent, colon string }

// style reads the layout off the first member, and is the client's own for an
// empty object.
func (d Doc) style() style {
	s := style{"\n", "  ", ": "}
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
		s.colon = ":"
	}
	s.indent = strings.TrimPrefix(d.indentAt(first.start), d.indentAt(root.start))
	if !strings.Contains(d.spaceBefore(first.start), "\n") {
		s.newline, s.indent = "", ""
	}
	return s
}

// render lays out compact JSON that starts on a line with the given indentation.
func (s style) render(compact, indent string) string {
	var laidOut bytes.Buffer
	if err := json.Indent(&laidOut, []byte(compact), indent, s.indent); err != nil {
		panic(err) // The caller built this text.
	}
	lines := strings.Split(laidOut.String(), "\n")
	for i, line := range lines {
		if key := gjson.Parse(line); key.Type == gjson.String {
			lines[i] = strings.Replace(line, key.Raw+": ", key.Raw+s.colon, 1)
		}
		if s.newline == "" && strings.HasSuffix(line, ",") {
			lines[i] += s.colon[1:]
		}
	}
	return strings.Join(lines, s.newline)
}

// Append adds compact JSON as the last child of an object, under key, or of an
// array, in the style of the text around it. Remove is its exact inverse.
func (v Value) Append(key, compact string) Doc {
	d, s := v.doc, v.doc.style()
	member := func(indent string) string {
		if v.IsArray() {
			return s.render(compact, indent)
		}
		return string(gjson.AppendJSONString(nil, key)) + s.colon + s.render(compact, indent)
	}
	children := v.Children()
	if len(children) == 0 {
		outer, closing := "", ""
		if s.newline != "" {
			outer = d.indentAt(v.Index)
		}
		if !strings.Contains(v.Raw, "\n") {
			closing = s.newline + outer
		}
		return d.splice(v.Index+1, v.Index+1, s.newline+outer+s.indent+member(outer+s.indent)+closing)
	}
	last := children[len(children)-1]
	if strings.Contains(d.spaceBefore(last.start), "\n") {
		s.newline = cmp.Or(s.newline, "\n")
		indent := d.indentAt(last.start)
		return d.splice(last.end(), last.end(), ","+s.newline+indent+member(indent))
	}
	s.newline, s.indent = "", ""
	return d.splice(last.end(), last.end(), ","+s.colon[1:]+member(""))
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
	// The line break before the brace is the one that Append gave it.
	kept := strings.TrimPrefix(v.doc.text[v.end():v.parent.end()-1], v.doc.style().newline+v.doc.indentAt(v.parent.Index))
	return v.doc.splice(v.parent.Index+1, v.parent.end()-1, kept)
}
