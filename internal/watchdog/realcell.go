package watchdog

import (
	"context"

	"swarph/cellyaml"
	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/remedy"
	"swarph/internal/watchdog/rule"
)

// realCell is one cell of this computer, as a snapshot shows it.
type realCell struct {
	remedy.Real
	dog      *Watchdog
	snapshot *probe.Snapshot
	trust    *launch.TrustFiles
	// record is as it was before the look, but for its Mode. seen is what the look found.
	record rule.Record
	seen   rule.Evidence
	// readOnly is set for a look that nothing will remember.
	readOnly bool
}

// observer is for looks that a record will remember.
func (w *Watchdog) observer(s *probe.Snapshot) snapshot { return w.newObserver(s, false) }

// readOnlyObserver is for looks that change nothing.
func (w *Watchdog) readOnlyObserver(s *probe.Snapshot) snapshot { return w.newObserver(s, true) }

func (w *Watchdog) newObserver(s *probe.Snapshot, readOnly bool) snapshot {
	trust := &launch.TrustFiles{}
	return func(ctx context.Context, role cellyaml.Role, record rule.Record) observation {
		found := s.Observe(ctx, role, record)
		controls := remedy.Real{Cell: found, Machine: &w.Machine, Boot: s.Boot()}
		c := &realCell{Real: controls, dog: w, snapshot: s, trust: trust, record: record, readOnly: readOnly}
		c.seen = found.Evidence()
		c.seen.ClientAlive = s.IsRunning(record.Client.Process)
		if c.seen.HasOwnSession() {
			c.readLiveClient(ctx)
		}
		if len(c.seen.Faults) == 0 && c.seen.Observed.Client.Known() {
			c.seen.Rehearsal = c.checkLaunch()
			c.seen.TrustQuestion = c.checkTrust()
		}
		return c
	}
}

// readLiveClient reads what can no longer be read once the client has crashed: how it was
// started, and the permission mode on its screen.
func (c *realCell) readLiveClient(ctx context.Context) {
	if err := c.noteLaunch(ctx); err != nil {
		// The next look finds the client anew, and reads its launch again.
		c.seen.Faults = append(c.seen.Faults, err.Error())
		c.seen.Observed.Client = c.record.Client
		return
	}
	c.seen = c.Read(ctx, rule.NeedPane, c.seen)
	if mode := c.seen.Pane.Mode; mode != "" {
		c.record.Apply(rule.ModeSeen{Name: mode, Seen: c.seen.Observed.Clock.Wall})
	}
}

func (c *realCell) identity() probe.Identity { return c.Identity }

func (c *realCell) Evidence() rule.Evidence { return c.seen }

func (c *realCell) daemons(record rule.Record) []string { return probe.Daemons(record, c.Boot) }
