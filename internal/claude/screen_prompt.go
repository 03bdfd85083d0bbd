package claude

import (
	"slices"
	"strings"
	"unicode"
)

// knownHints are how the hints begin that the client puts in an empty box.
var knownHints = []string{
	"Press up to edit",
	"Once fixed, send a",
	"Send a message to",
	`Try "`,
}

// emptyBoxTips are shown in the footer only while nothing is typed.
var emptyBoxTips = []string{"? for shortcuts", "esc to interrupt", "← for agents"}

// modeNamed gives a permission mode by the first word of its name in the footer. A narrow
// pane cuts off the rest.
func modeNamed(firstWord string) string {
	switch firstWord {
	case "manual":
		return "default"
	case "accept":
		return "acceptEdits"
	case "don't":
		return "dontAsk"
	case "bypass":
		return "bypassPermissions"
	case "plan", "auto":
		return firstWord
	}
	return ""
}

const insertMark = "-- INSERT --"

// typed returns the text in the box, unless it is a hint.
func (l layout) typed() (text string, mayBeHint bool) {
	glyphs := slices.Concat(l.box...)[1:] // after the arrow
	glyphs = slices.DeleteFunc(glyphs, func(g glyph) bool { return unicode.IsSpace(g.char) })
	if len(glyphs) == 0 {
		return "", false
	}

	// A hint is faint, except for its first character when the cursor is drawn over it.
	rest := glyphs
	if glyphs[0].reverse && len(glyphs) > 1 {
		rest = glyphs[1:]
	}
	if !slices.ContainsFunc(rest, func(g glyph) bool { return !g.faint() }) {
		return "", false
	}

	// Without colours, a hint looks like a draft of one row with the cursor at its start.
	looksLikeHint := l.cursorAtStart && len(l.box) == 1 && !l.coloured()
	if looksLikeHint && (l.showsKnownHint() || l.footerHas(emptyBoxTips...)) {
		return "", false
	}
	return glyphs.String(), looksLikeHint
}

// coloured looks at the client's own rule, since a user's status line may have colours
// where the client has none.
func (l layout) coloured() bool {
	return slices.ContainsFunc(l.upperRule, func(g glyph) bool { return g.dim || g.colour != "" })
}

func (l layout) showsKnownHint() bool {
	return slices.ContainsFunc(knownHints, func(hint string) bool { return l.box[0].startsWith(promptStart + hint) })
}

// belongsToSubagent reports that a subagent's view is open, so that the box is not the
// conversation's.
func (l layout) belongsToSubagent() bool {
	text, mayBeHint := l.typed()
	return l.box[0].startsWith(promptStart+"Message @") && (text == "" || mayBeHint)
}

func (l layout) footerHas(texts ...string) bool {
	footer := textOfRows(l.footer...)
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(footer, text) })
}

// stashed looks in both places: the fullscreen renderer has its notices above the box,
// and the default renderer below it.
func (l layout) stashed() bool {
	const notice = "draft stashed"
	return strings.Contains(textOfRows(l.notices), notice) || l.footerHas(notice)
}

func (l layout) inserting() bool {
	return slices.ContainsFunc(l.footer, func(r row) bool { return r.startsWith("  " + insertMark) })
}

// mode reads a row such as "⏸ plan mode on". It takes the last, since a user's status
// line comes first and may hold any text.
func (l layout) mode() string {
	for _, r := range slices.Backward(l.footer) {
		symbol, name, _ := strings.Cut(strings.TrimPrefix(textOfRows(r), insertMark+" "), " ")
		if symbol == "⏸" || symbol == "⏵⏵" {
			firstWord, _, _ := strings.Cut(name, " ")
			return modeNamed(firstWord)
		}
	}
	return ""
}
