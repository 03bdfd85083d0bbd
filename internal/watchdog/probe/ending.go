package probe

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/watchdog/rule"
)

// freshSighting is how lately a client must have been seen for what has happened since to
// count as coming with its end. It is the longest that a watchdog under cron is expected to wait.
const freshSighting = 15 * time.Minute

// readEnd gathers the traces of a client that is gone, for the table of endings.
func (s *Snapshot) readEnd(ctx context.Context, sub subject, found sighting, own lines) rule.Ending {
	client, record := found.client, sub.record
	goodbye := own.newest(endsClient)
	left := leftAt(goodbye, sub, client)
	leftSinceLaunch := record.Respawn.Phase == rule.PhaseLaunched && left.After(record.Respawn.Launched)

	traces := rule.Traces{
		WantedDown:      record.Want == rule.Down && client.Process.ProcessID == record.Client.Process.ProcessID,
		Respawning:      record.Respawn.InProgress() && !leftSinceLaunch,
		NewPaneGone:     s.newPaneIsGone(record.Respawn),
		PersonLeft:      !left.IsZero(),
		Earlier:         client.Ended,
		EarlierBoot:     client.Process.Boot != s.Boot(),
		LeftSessionFile: found.session != nil,
	}
	if !traces.WantedDown {
		traces.SystemStopping = s.systemIsStopping(ctx)
	}
	needsTraces := !client.Ended.Lasts() || traces.NewPaneGone
	// The client's own service ends a parked session, at a person's word or by itself, with
	// the same traces as a signal leaves.
	if client.Place.Job == "" && needsTraces {
		// On a full disk no end can be recorded, and no pass either. So the last sighting has to be fresh.
		seenLately := s.now().Sub(client.Conversation.Seen) < freshSighting
		traces.EndMissing = goodbye.Time.IsZero() && seenLately && s.wouldRecordEnd(sub, client, own)
		traces.HadTerminal = goodbye.Terminal == hooks.TerminalPresent
		traces.ServerCrashed = s.machine.servers.crashed(proc.ID(client.Place.Server))
		traces.OOMKill = oomKillSince(client, s.oomKills, s.now())
	}
	return traces.Ending()
}

func (s *Snapshot) newPaneIsGone(respawn rule.RespawnState) bool {
	wasSeen := respawn.Phase == rule.PhaseLaunched && respawn.Pane.PID != 0
	return wasSeen && respawn.LaunchedOnBoot == s.Boot() && !proc.ID(respawn.Pane).Alive()
}

// endsClient leaves out the SessionEnd of /clear and /resume, after which the client goes on.
func endsClient(e hooks.Entry) bool {
	return e.Event == hooks.SessionEnd && e.EndReason != hooks.EndedByClear && e.EndReason != hooks.EndedByResume
}

func byPerson(e hooks.Entry) bool {
	return e.Event == hooks.SessionEnd && (e.EndReason == hooks.EndedAtPrompt || e.EndReason == hooks.EndedByLogout)
}

// leftAt is when a person left the client, or a later one that resumed its conversation in
// a pane and was gone again before a pass could see it. It is zero if nobody did.
func leftAt(goodbye hooks.Entry, sub subject, c rule.Client) time.Time {
	successor := sub.recent.newest(func(e hooks.Entry) bool {
		beside := e.PID == c.Place.Viewer.PID ||
			slices.ContainsFunc(sub.record.Bystanders, func(id rule.ProcessID) bool { return id.PID == e.PID })
		wasAwaited := e.SessionID != "" && e.SessionID == sub.record.Respawn.Conversation
		resumed := (e.SessionID == c.Conversation.ID || wasAwaited) && e.Time.After(c.Conversation.Seen)
		return byPerson(e) && resumed && e.TmuxPane != "" && !beside
	})
	return lines{goodbye, successor}.newest(byPerson).Time
}

// wouldRecordEnd reports whether an orderly end of the client would be in the journal: its
// hooks ran, session-events was bound while it lived, and no hook has failed there since.
func (s *Snapshot) wouldRecordEnd(sub subject, c rule.Client, own lines) bool {
	if !bindsSessionEnd(c.Conversation.ConfigDir) {
		return false
	}
	// Only the client's own lines show that it heeds the settings.
	sawStart := slices.ContainsFunc(own, func(e hooks.Entry) bool { return e.Event == hooks.SessionStart })
	boundInTime := len(own) > 0 && settingsChanged(c.Conversation.ConfigDir).Before(c.Conversation.Seen)
	failed := slices.ContainsFunc(s.hookFails(), func(f hooks.Failure) bool {
		placeUnknown := f.Dir == "" || sub.cell.Dir == "" || isGone(f.Dir)
		mayBeOurs := placeUnknown || file.IsWithin(file.RealPath(f.Dir), sub.cell.Dir)
		return mayBeOurs && f.Time.After(c.Conversation.Seen)
	})
	return (sawStart || boundInTime) && !failed
}

// bindsSessionEnd reports whether a config directory's settings run session-events at an exit.
func bindsSessionEnd(configDir string) bool {
	// Settings that cannot be read bind nothing.
	text, _ := file.ReadText(filepath.Join(configDir, "settings.json"), claude.LoadLimitMB)
	bound := strings.Contains(gjson.Get(text, "hooks.SessionEnd").Raw, "/session-events.sh")
	return bound && !gjson.Get(text, "disableAllHooks").Bool()
}

func oomKillSince(c rule.Client, count *int64, now time.Time) bool {
	counted := c.OOMKills != nil && count != nil
	return counted && *count > *c.OOMKills && now.Sub(c.Conversation.Seen) < freshSighting
}
