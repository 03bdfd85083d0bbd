package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"swarph/hooks"
	"swarph/internal/parallel"
	"swarph/internal/proc"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/rule"
)

// strayWorkers is how many sessions are judged at once, since a pane may have to be watched a while.
const strayWorkers = 8

// tellOfStrays gives one notice for each spell in which a session that is no cell is
// blocked or stalled. A notice that does not arrive is tried again at the next pass.
func tellOfStrays(
	ctx context.Context, w *watchdog.Watchdog, snapshot *probe.Snapshot, m *memory, strays []*inventory.Session,
) error {
	if w.Notifier.Enabled() {
		m.Sending.LastCouldNotify = time.Now().Truncate(time.Hour) // The file is then written only once an hour.
	} else if m.Sending.OwedByAnother(time.Now()) {
		return nil
	}
	reports := parallel.Map(strays, strayWorkers, func(client *inventory.Session) watchdog.Report {
		return w.JudgeStray(ctx, snapshot, client)
	})
	var told []proc.ID
	var due []int
	for i, client := range strays {
		report := reports[i]
		inTrouble := report.State == rule.Blocked || report.State == rule.Stalled
		// A person at the keyboard needs no notice of their own dialog.
		lasting := time.Since(report.Life.At) > min(w.Policy.Threshold, rule.GuestPatience)
		alreadyTold := slices.Contains(m.Told, client.Running)
		if alreadyTold && (inTrouble || report.State == rule.Unknown) {
			told = append(told, client.Running)
		} else if inTrouble && lasting {
			due = append(due, i)
		}
	}
	m.Told = told
	if len(due) == 0 {
		m.Owed = proc.ID{}
	}

	// Each is saved before it is sent, or a full disk would have it sent at every pass. After
	// one failure the rest wait, so that a command that hangs does not hold up the pass again.
	for _, i := range due {
		m.Told = append(m.Told, strays[i].Running)
		if err := m.save(); err != nil {
			return err
		}
		if m.Owed != strays[i].Running {
			m.Sending.Failure = "" // An earlier notice's failure is not this one's.
		}
		sent := w.Announce(ctx, reports[i].Cell.Role, strayNotice(strays[i], reports[i]), m.Sending.Failure)
		m.Sending = m.Sending.After(sent)
		if !sent.Arrived {
			m.Told = m.Told[:len(m.Told)-1]
			m.Owed = strays[i].Running
			return errors.New(sent.Failure)
		}
		m.Owed = proc.ID{}
	}
	return nil
}

// NoticeFailure says whether the notices about sessions that are no cell are failing.
func NoticeFailure(env hooks.Env) rule.NoticeFailure {
	m, err := loadMemory(memoryBase(env) + ".json")
	if err != nil {
		return rule.NoticeFailure{} // Each pass reports a file that cannot be read.
	}
	waiting := m.Owed != proc.ID{} && m.Owed.Alive()
	return m.Sending.Shown(waiting, time.Now())
}

func strayNotice(client *inventory.Session, report watchdog.Report) rule.Message {
	text := fmt.Sprintf("The session in %s is %s: %s. It is no cell, so swarph does nothing. "+
		"To protect it: swarph adopt", client.Dir, report.State, report.Evidence[0])
	return rule.Message{Notice: rule.NoticeGuest, State: report.State.String(), Text: text}
}
