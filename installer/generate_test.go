package installer

import (
	"strings"

	"pgregory.net/rapid"
)

// writer lays JSON out in one of the ways that people and programs do.
type writer struct {
	r                      *rapid.T
	newline, indent, colon string
}

func (w writer) container(brackets string, depth int, children ...string) string {
	newline, indent := w.newline, w.indent
	isInline := depth > 0 && rapid.IntRange(0, 4).Draw(w.r, "inline") == 4
	if newline == "" || isInline {
		newline, indent = "", ""
	}
	inner := newline + strings.Repeat(indent, depth+1)
	outer := newline + strings.Repeat(indent, depth)
	return brackets[:1] + inner + strings.Join(children, ","+inner) + outer + brackets[1:]
}

func (w writer) member(key, value string) string { return `"` + key + `"` + w.colon + value }

func (w writer) groups() string {
	var groups []string
	for range rapid.IntRange(1, 2).Draw(w.r, "groups") {
		command := rapid.SampledFrom([]string{
			`"lint \"$f\" \u0026\u0026 :"`,
			`"\/opt\/activity-marker.sh"`,
			`"echo ~/.swarph/hooks/activity-marker.sh"`,
		}).Draw(w.r, "command")
		entry := w.container("{}", 5, w.member("type", `"command"`), w.member("command", command))
		groups = append(groups, w.container("{}", 3,
			w.member("matcher", rapid.SampledFrom([]string{`""`, `"Bash"`}).Draw(w.r, "matcher")),
			w.member("hooks", w.container("[]", 4, entry))))
	}
	return w.container("[]", 2, groups...)
}

// drawSettings makes a settings file that has no empty container on our path.
func drawSettings(r *rapid.T) string {
	w := writer{
		r:       r,
		newline: rapid.SampledFrom([]string{"\n", "\r\n", ""}).Draw(r, "newline"),
		indent:  rapid.SampledFrom([]string{"  ", "\t", "    ", ""}).Draw(r, "indent"),
		colon:   rapid.SampledFrom([]string{": ", ":", " : "}).Draw(r, "colon"),
	}
	members := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{
		w.member("big", "123456789012345678901234567890"),
		w.member("float", "1.10e+400"),
		w.member("empty", "[ ]"),
		w.member(`caf\u00e9 é.*#`, `"\ud83d\ude00 <\/b> \\\" }, // \\"`),
		w.member("nested", `{"hooks":{"Stop":1}}`),
	}), 1, 5, rapid.ID).Draw(r, "members")

	var events []string
	names := rapid.SampledFrom([]string{"PreToolUse", `St\u006fp`, "StopFailure", "SessionStart"})
	for _, event := range rapid.SliceOfNDistinct(names, 0, 4, rapid.ID).Draw(r, "events") {
		events = append(events, w.member(event, w.groups()))
	}
	if events != nil {
		members = append(members, w.member("hooks", w.container("{}", 1, events...)))
	}
	return rapid.SampledFrom([]string{"", "\ufeff", " " + w.newline}).Draw(r, "start") +
		w.container("{}", 0, rapid.Permutation(members).Draw(r, "order")...) +
		rapid.SampledFrom([]string{w.newline, "", w.newline + w.newline}).Draw(r, "end")
}
