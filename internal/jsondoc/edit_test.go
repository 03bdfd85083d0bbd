package jsondoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// tokens is the text without the white space between tokens.
func tokens(t *testing.T, d Doc) string {
	t.Helper()
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(strings.TrimPrefix(d.text, byteOrderMark))); err != nil {
		t.Fatalf("%v: %q", err, d.text)
	}
	return compact.String()
}

// walk follows a path of child numbers, as far as there are children.
func walk(d Doc, path []byte) (v Value, taken []byte) {
	v = d.Root()
	for i, step := range path {
		children := v.Children()
		if len(children) == 0 {
			return v, path[:i]
		}
		v = children[int(step)%len(children)]
	}
	return v, path
}

func FuzzEdits(f *testing.F) {
	for _, text := range []string{
		`{}`,
		"\ufeff{ }\r\n",
		`{"a":[1,{"b":"c"}],"a":{}}`,
		"{\n\t\"a\" : [\n\t\t[],\n\t\t1e2\n\t]\n}\n",
		`{"\u0061\"": [{"b": [0]}], "c": null}`,
		"{// no\n}",
		`{"a":1,}`,
	} {
		for _, path := range []string{"", "\x00", "\x00\x01", "\x00\x00\x00\x00"} {
			f.Add(text, []byte(path), `k": "`)
		}
	}
	f.Fuzz(func(t *testing.T, text string, path []byte, key string) {
		doc, err := Parse("settings", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "settings:") {
				t.Fatalf("no place in: %v", err)
			}
			return
		}
		v, path := walk(doc, path)
		if text[v.Index:v.end()] != v.Raw || !json.Valid([]byte(v.Raw)) {
			t.Fatalf("%q is not at %d", v.Raw, v.Index)
		}
		if len(path) > 0 {
			checkReplaceAndRemove(t, doc, path)
		}
		if v.Type == gjson.JSON && utf8.ValidString(key) {
			checkAppend(t, doc, path, key)
		}
		if masked := doc.Masked(func(Value) bool { return true }); string(masked) != text {
			t.Fatalf("masking nothing gave %q", masked)
		}
	})
}

func checkReplaceAndRemove(t *testing.T, doc Doc, path []byte) {
	v, _ := walk(doc, path)
	replaced, _ := walk(v.Replace(`"new"`), path)
	if replaced.Str != "new" || replaced.Key != v.Key {
		t.Fatalf("replaced with %s", replaced.Raw)
	}
	left := tokens(t, v.Remove())
	if !isOneCut(tokens(t, doc), left) {
		t.Fatalf("removing %s left %s", v.Raw, left)
	}
}

func checkAppend(t *testing.T, doc Doc, path []byte, key string) {
	v, _ := walk(doc, path)
	quoted, _ := json.Marshal(key)
	value := fmt.Sprintf(`{%s:[%[1]s,{}],"n":1}`, quoted)
	longer := v.Append(key, value)
	grown, _ := walk(longer, path)
	children := grown.Children()
	added := children[len(children)-1]

	isLastChild := len(children) == len(v.Children())+1 && tokens(t, Doc{text: added.Raw}) == value
	hasKey := v.IsArray() || added.Key == key
	restIsKept := isOneCut(longer.text, doc.text) && isOneCut(tokens(t, longer), tokens(t, doc))
	if !isLastChild || !hasKey || !restIsKept {
		t.Fatalf("appending gave %q", longer.text)
	}

	// Remove also takes out what it leaves empty, and cannot know an empty object's line breaks.
	restored := added.Remove()
	if len(children) > 1 && restored.text != doc.text {
		t.Fatalf("appending and removing gave %q", restored.text)
	}
	if len(path) == 0 && tokens(t, restored) != tokens(t, doc) {
		t.Fatalf("appending to the top level and removing gave %q", restored.text)
	}
}

// isOneCut reports whether after is before with one stretch taken out.
func isOneCut(before, after string) bool {
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	return len(after) < len(before) && strings.HasSuffix(before, after[same:])
}
