package claude

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Choices are what a person can change while a client runs. One that is not known is "".
type Choices struct {
	// Mode is the permission mode.
	Mode string
	// Model is the one that the last response came from. Requested is set if Model is the
	// name that the client asked for, which a provider's own name for it need not be.
	Model     string
	Requested bool
	// Picked is the name that /model last chose. PickedLast is set if no response has come since.
	Picked     string
	PickedLast bool
	// Effort is the level that was last chosen, or "auto".
	Effort string
}

// SeenMode is a permission mode that a client's screen showed.
type SeenMode struct {
	Name string
	At   time.Time
}

// ReadChoices reads the newest choices that a transcript has from since on. A mode
// reaches the transcript only with a later turn, so seen is taken if it is newer.
func ReadChoices(transcript string, since time.Time, seen SeenMode) (Choices, error) {
	info, err := os.Stat(transcript)
	if err != nil {
		return Choices{}, err
	}
	reader := choicesReader{newer: info.ModTime()}
	_, err = readBackward(transcript, func(line []byte) bool {
		entry := gjson.ParseBytes(line)
		if entry.Get("isSidechain").Bool() {
			return true
		}
		if writtenBefore(entry, since) {
			return false
		}
		reader.readMode(entry, entry.Get("timestamp").Time())
		reader.readModelAndEffort(entry)
		return true
	})
	// An entry with no time of its own may be older than since.
	if reader.modeBefore.Before(since) {
		reader.Mode = ""
	}
	reader.Mode = reader.newestMode(seen)
	return reader.Choices, err
}

// choicesReader is given a transcript's entries, newest first.
type choicesReader struct {
	Choices
	// newer is the time of the entry after the one being read.
	newer time.Time
	// Mode was written between these two times. They differ if its entry has no time of its own.
	modeAfter, modeBefore time.Time
	// pickedLabel is what a /model command printed, until the command itself is read.
	pickedLabel string
}

func (r *choicesReader) readMode(entry gjson.Result, stamp time.Time) {
	if mode := entry.Get("permissionMode").Str; r.Mode == "" && mode != "" {
		r.Mode, r.modeBefore = mode, cmp.Or(stamp, r.newer)
	}
	if r.Mode != "" && r.modeAfter.IsZero() {
		r.modeAfter = stamp
	}
	r.newer = cmp.Or(stamp, r.newer)
}

// newestMode takes the stricter mode where it cannot be told which is the newer.
func (r *choicesReader) newestMode(seen SeenMode) string {
	switch {
	case r.Mode == "" || seen.Name == "":
		return cmp.Or(r.Mode, seen.Name)
	case seen.At.After(r.modeBefore):
		return seen.Name
	case seen.At.Before(r.modeAfter):
		return r.Mode
	case slices.Index(modesByStrictness(), seen.Name) < slices.Index(modesByStrictness(), r.Mode):
		return seen.Name
	}
	return r.Mode
}

func (r *choicesReader) readModelAndEffort(entry gjson.Result) {
	if entry.Get("type").Str == "assistant" {
		// The client signs its own messages, such as an API error, "<synthetic>".
		answered := entry.Get("message.model").Str
		if r.Model == "" && !strings.HasPrefix(answered, "<") {
			requested := entry.Get("requestedModel").Str
			r.Model, r.Requested = cmp.Or(requested, answered), requested != ""
		}
		return
	}
	text := commandText(entry)
	switch {
	case strings.HasPrefix(text, commandOutput+"Set effort level to "):
		r.Effort = cmp.Or(r.Effort, firstWord(between(text, "level to ", "<")))
	case strings.HasPrefix(text, commandOutput+"Effort level set to auto"):
		r.Effort = cmp.Or(r.Effort, autoEffort)
	case strings.HasPrefix(text, commandOutput+"Set model to "):
		r.Effort = cmp.Or(r.Effort, between(text, " with `", "` effort"))
		r.pickedLabel = between(text, "`", "`")
	case isCommand(text, "/model") && r.pickedLabel != "" && r.Picked == "":
		typed := strings.TrimSpace(between(text, "<command-args>", "</command-args>"))
		r.Picked, r.PickedLast = cmp.Or(typed, aliasOf(r.pickedLabel)), r.Model == ""
	}
}

// between returns the text from the first opening to the next closing, or "".
func between(text, opening, closing string) string {
	_, rest, _ := strings.Cut(text, opening)
	inside, _, closed := strings.Cut(rest, closing)
	if !closed {
		return ""
	}
	return inside
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	return strings.TrimSuffix(word, ":")
}

// aliasOf turns a row of the model picker, such as "Sonnet 5.6 (1M context)", into a name for --model.
func aliasOf(label string) string {
	switch {
	case !strings.Contains(label, " "):
		return label
	case strings.Contains(strings.ToLower(label), "plan"):
		return "opusplan"
	case strings.Contains(label, "(1M"):
		return strings.ToLower(firstWord(label)) + "[1m]"
	}
	return strings.ToLower(firstWord(label))
}
