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
	// Waits holds the tasks and notes of the current run of waiting and blocked
	// lines, as far as they could name a blocker, one a line.
	Waits string
	// WaitBegan is the time of the last heartbeat before that run.
	WaitBegan time.Time
}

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
		summary.Waits = string(t.waits)
		summary.WaitBegan = time.Unix(t.waitBeganUnix, 0)
	}
	return summary, err
}

// tally is a Summary in the making. It reuses its buffers, so that a line costs no allocation.
type tally struct {
	Summary
	lastText, waits         []byte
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
		t.keepWait(line.task)
		t.keepWait(line.note)
	case !line.state.Waits() && isLatest:
		t.waits = t.waits[:0]
		t.waitBeganUnix = line.unix
	}
}

// keepWait keeps text that could hold a reference, unless it is the last text that was kept.
func (t *tally) keepWait(text []byte) {
	if bytes.IndexByte(text, '#') < 0 && bytes.IndexByte(text, '/') < 0 {
		return
	}
	earlier, repeated := bytes.CutSuffix(withoutLast(t.waits, '\n'), text)
	if repeated && bytes.HasSuffix(earlier, []byte("\n")) {
		return
	}
	t.waits = append(t.waits, text...)
	t.waits = append(t.waits, '\n')
}
