package heartbeat

import (
	"bytes"
	"time"
)

// Summary is what a census needs of a heartbeat file.
type Summary struct {
	Version Version
	// Last is the latest heartbeat, and Text its line. Text is "" if there is none.
	Last Beat
	Text string
	// Began is the time of the first heartbeat in the file.
	Began time.Time
	// Malformed counts the lines that the gate rejects.
	Malformed int
	// BadLine and BadReason are set when the last attempt is not a heartbeat.
	BadLine   int
	BadReason string
	// Waits are the lines of the current run of waiting and blocked ones that could name a blocker.
	Waits []Wait
	// WaitBegan is the time of the last heartbeat before that run.
	WaitBegan time.Time
}

// Wait is the task and the note of a heartbeat. Either is "" if it cannot hold a reference.
type Wait struct{ Task, Note string }

// Summarize validates every line of a file. Of heartbeats, the latest in time
// counts, and the later line wins a tie.
func (g Gate) Summarize(path string) (Summary, error) {
	var t tally
	version, err := g.Scan(path, t.add)
	summary := t.Summary
	summary.Version = version
	if t.lastText != nil {
		last := g.Read(t.lastText)
		summary.Last = last.Beat()
		summary.Text = string(bytes.TrimPrefix(t.lastText, []byte(byteOrderMark)))
		summary.WaitBegan = time.Unix(t.waitBeganUnix, 0)
	}
	return summary, err
}

// tally is a Summary in the making. It reuses its buffers, so that only a new Wait costs an allocation.
type tally struct {
	Summary
	lastText                []byte
	lastUnix, waitBeganUnix int64
}

func (t *tally) add(number int, text []byte, line *Line) {
	if line.Fault != "" {
		t.Malformed++
	}
	if !line.IsBeat() {
		t.BadLine = number
		t.BadReason = line.Reason()
		return
	}
	t.BadLine = 0
	t.BadReason = ""

	isFirst := t.lastText == nil
	isLatest := isFirst || line.unix >= t.lastUnix
	if isFirst {
		t.Began = time.Unix(line.unix, 0)
	}
	if isLatest {
		t.lastText = append(t.lastText[:0], text...)
		t.lastUnix = line.unix
	}
	switch {
	case line.state.Waits() && line.unix >= t.waitBeganUnix:
		t.keepWait(ifMayRefer(line.task), ifMayRefer(line.note))
	case !line.state.Waits() && isLatest:
		t.Waits = t.Waits[:0]
		t.waitBeganUnix = line.unix
	}
}

// ifMayRefer returns text if it could hold a reference, and otherwise nil.
func ifMayRefer(text []byte) []byte {
	if bytes.IndexByte(text, '#') < 0 && bytes.IndexByte(text, '/') < 0 {
		return nil
	}
	return text
}

// keepWait keeps a task and its note, unless both are empty or they are the last that were kept.
func (t *tally) keepWait(task, note []byte) {
	if task == nil && note == nil {
		return
	}
	if len(t.Waits) > 0 {
		last := t.Waits[len(t.Waits)-1]
		if last.Task == string(task) && last.Note == string(note) {
			return
		}
	}
	t.Waits = append(t.Waits, Wait{Task: string(task), Note: string(note)})
}
