package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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
) (err error) {
	reports := parallel.Map(strays, strayWorkers, func(client *inventory.Session) watchdog.Report {
		return w.JudgeStray(ctx, snapshot, client)
	})
	var told []proc.ID
	for i, client := range strays {
		report := reports[i]
		inTrouble := report.State == rule.Blocked || report.State == rule.Stalled
		// A person at the keyboard needs no notice of their own dialog.
		lasting := time.Since(report.Life.At) > min(w.Policy.Threshold, rule.GuestPatience)
		switch alreadyTold := slices.Contains(m.Told, client.Running); {
		case alreadyTold && (inTrouble || report.State == rule.Unknown):
			told = append(told, client.Running)
		case inTrouble && lasting:
			failure := w.Announce(ctx, report.Cell.Role, strayNotice(client, report))
			if failure == nil {
				told = append(told, client.Running)
			}
			err = errors.Join(err, failure)
		}
	}
	m.Told = told
	return err
}

func strayNotice(client *inventory.Session, report watchdog.Report) rule.Message {
	text := fmt.Sprintf("The session in %s is %s: %s. It is no cell, so swarph does nothing. "+
		"To protect it: swarph adopt", client.Dir, report.State, report.Evidence[0])
	return rule.Message{Notice: rule.NoticeGuest, State: report.State.String(), Text: text}
}
