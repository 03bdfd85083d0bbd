package jsondoc

import "github.com/tidwall/gjson"

// Masked returns the text with "…" in place of each string or number that isShown declines.
// Keys, booleans and the layout stay, so every line keeps its number.
func (d Doc) Masked(isShown func(Value) bool) []byte {
	var masked []byte
	copiedTo := 0
	var walk func(Value)
	walk = func(v Value) {
		for _, child := range v.Children() {
			walk(child)
		}
		couldBeSecret := v.Type == gjson.String || v.Type == gjson.Number
		if couldBeSecret && !isShown(v) {
			masked = append(masked, d.text[copiedTo:v.Index]...)
			masked = append(masked, `"…"`...)
			copiedTo = v.end()
		}
	}
	walk(d.Root())
	return append(masked, d.text[copiedTo:]...)
}
