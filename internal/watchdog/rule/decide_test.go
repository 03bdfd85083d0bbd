package rule

import (
	"testing"
	"time"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(minutes int) time.Time { return noon.Add(-time.Duration(minutes) * time.Minute) }

type change func(*Evidence, *Policy)

func is(p Presence) change {
	return func(e *Evidence, _ *Policy) { e.Presence, e.Session = p, Session{} }
}

func turned(status Status, minutes int) change {
	return func(e *Evidence, _ *Policy) { e.Session.Status, e.Session.StatusSince = status, ago(minutes) }
}

func active(minutes int) change {
	return func(e *Evidence, _ *Policy) { e.Activity = Sign{ago(minutes), "hook"} }
}

func failed(cause string, minutes, inARow int) change {
	return func(e *Evidence, p *Policy) {
		turned(StatusIdle, minutes)(e, p)
		e.Failure = APIFailure{cause, ago(minutes), inARow}
	}
}

func nudged(stage Stage, minutes int) change {
	return func(e *Evidence, _ *Policy) { e.Record.Nudge = Nudge{ago(minutes), NudgeText, stage} }
}

func with(f func(*Evidence)) change { return func(e *Evidence, _ *Policy) { f(e) } }

func TestDecide(t *testing.T) {
	var (
		idle      = turned(StatusIdle, 60)
		pending   = with(func(e *Evidence) { e.Pending = WorkPending })
		draft     = with(func(e *Evidence) { e.Pane.Typed = "mine" })
		ourText   = with(func(e *Evidence) { e.Pane.Typed = Squeeze(NudgeText) })
		held      = with(func(e *Evidence) { e.Record.Held = true })
		noRespawn = func(_ *Evidence, p *Policy) { p.NoRespawn = true }
		inTool    = func(minutes int) change {
			return with(func(e *Evidence) { e.Work.Open = ToolCall{Name: "Bash", At: ago(minutes)} })
		}
		respawned = func(fruitless int, times ...time.Time) change {
			return with(func(e *Evidence) { e.Record.RespawnsWithoutProgress, e.Record.Respawns = fruitless, times })
		}
	)
	type changes = []change
	type outcome struct {
		State  State
		Action Action
		Notice Notice
		Need   Need
	}
	// Each row starts from a session that has been busy and silent for an hour,
	// with everything read and nothing in the way.
	for name, tc := range map[string]struct {
		changes changes
		want    outcome
	}{
		"a failed probe":             {changes{is(Lost), with(func(e *Evidence) { e.Faults = []string{"x"} })}, outcome{State: Unknown}},
		"never seen":                 {changes{is(Unseen), active(31)}, outcome{State: Unknown}},
		"never seen, fresh marker":   {changes{is(Unseen), active(29)}, outcome{State: Working}},
		"never seen, future marker":  {changes{is(Unseen), active(-5)}, outcome{State: Unknown}},
		"a status we do not know":    {changes{turned("dreaming", 60)}, outcome{State: Unknown}},
		"a session from the future":  {changes{turned(StatusBusy, -60)}, outcome{State: Unknown}},
		"unreadable transcript":      {changes{with(func(e *Evidence) { e.Work.Fault = "x" })}, outcome{State: Unknown}},
		"unreadable pane":            {changes{with(func(e *Evidence) { e.Pane.Fault = "x" })}, outcome{State: Unknown}},
		"work not read yet":          {changes{with(func(e *Evidence) { e.Work.Read = false })}, outcome{State: Unknown, Need: NeedWork}},
		"pane not read yet":          {changes{with(func(e *Evidence) { e.Pane.Read = false })}, outcome{State: Stalled, Need: NeedPane}},
		"pending not asked yet":      {changes{idle, with(func(e *Evidence) { e.Pending = PendingUnread })}, outcome{State: Idle, Need: NeedPending}},
		"a clean exit":               {changes{is(ExitedCleanly)}, outcome{State: Stopped, Notice: NoticeStopped}},
		"an exit at our hand":        {changes{is(ExitedCleanly), with(func(e *Evidence) { e.Record.Respawning = true })}, outcome{State: Dead, Action: Respawn}},
		"killed, with fresh marker":  {changes{is(Lost), active(0)}, outcome{State: Dead, Action: Respawn}},
		"not come up":                {changes{is(Starting)}, outcome{State: Blocked, Notice: NoticeBlocked}},
		"a dialog":                   {changes{turned(StatusWaiting, 600), pending}, outcome{State: Blocked, Notice: NoticeBlocked}},
		"a login error":              {changes{failed("authentication_failed", 60, 1), pending}, outcome{State: Blocked, Notice: NoticeBlocked}},
		"throttled, too soon":        {changes{failed("rate_limit", 1, 1)}, outcome{State: Throttled}},
		"throttled, after back-off":  {changes{failed("overloaded", 2, 1)}, outcome{State: Throttled, Action: Wake}},
		"the back-off doubles":       {changes{failed("server_error", 7, 3)}, outcome{State: Throttled}},
		"up to the threshold":        {changes{failed("rate_limit", 30, 99)}, outcome{State: Throttled, Action: Wake}},
		"throttled, never respawned": {changes{failed("rate_limit", 600, 1), nudged(Entered, 500)}, outcome{State: Throttled, Notice: NoticeUnreachable}},
		"idle for a week":            {changes{turned(StatusShell, 10000)}, outcome{State: Idle}},
		"idle, work waiting":         {changes{idle, pending}, outcome{State: Idle, Action: Wake}},
		"idle only briefly":          {changes{turned(StatusIdle, 29), pending}, outcome{State: Idle}},
		"idle, already woken":        {changes{idle, pending, nudged(Entered, 9)}, outcome{State: Idle}},
		"idle, and deaf to a wake":   {changes{idle, pending, nudged(Entered, 40)}, outcome{State: Idle, Notice: NoticeUnreachable}},
		"idle, pending unknown":      {changes{idle, with(func(e *Evidence) { e.Pending = PendingUnknown })}, outcome{State: Idle}},
		"idle, with a draft":         {changes{idle, pending, draft}, outcome{State: Idle, Notice: NoticeUnreachable}},
		"recent tool call":           {changes{active(29)}, outcome{State: Working}},
		"new turn after a long idle": {changes{turned(StatusBusy, 1)}, outcome{State: Working}},
		"worktree progress":          {changes{with(func(e *Evidence) { e.Work.Progress.At = ago(5) })}, outcome{State: Working}},
		"just back from suspend":     {changes{with(func(e *Evidence) { e.Record.SteadySince = ago(5) })}, outcome{State: Working}},
		"a long tool call":           {changes{inTool(60)}, outcome{State: InTool}},
		"over the ceiling":           {changes{inTool(361)}, outcome{State: InTool, Notice: NoticeLongTool}},
		"silent":                     {nil, outcome{State: Stalled, Action: Ping}},
		"silent, future marker":      {changes{active(-5)}, outcome{State: Stalled, Action: Ping}},
		"pinged":                     {changes{nudged(Entered, 9)}, outcome{State: Stalled}},
		"pinged a cycle ago":         {changes{nudged(Entered, 10)}, outcome{State: Stalled, Action: Respawn}},
		"a ping only intended":       {changes{nudged(Intended, 20)}, outcome{State: Stalled, Action: Ping}},
		"answered, silent again":     {changes{nudged(Entered, 50), active(40)}, outcome{State: Stalled, Action: Ping}},
		"frozen while idle":          {changes{idle, nudged(Unechoed, 10)}, outcome{State: Stalled, Action: Respawn}},
		"frozen, then thawed":        {changes{idle, pending, nudged(Unechoed, 10), ourText}, outcome{State: Idle, Action: Wake}},
		"frozen, then visited":       {changes{idle, nudged(Unechoed, 20), with(func(e *Evidence) { e.Pane.LastVisit = ago(15) })}, outcome{State: Idle}},
		"never a second Enter":       {changes{nudged(Entered, 50), active(40), ourText}, outcome{State: Stalled, Notice: NoticeUnreachable}},
		"copy mode":                  {changes{with(func(e *Evidence) { e.Pane.Obstacle = "copy mode" })}, outcome{State: Stalled, Notice: NoticeUnreachable}},
		"a person is there":          {changes{with(func(e *Evidence) { e.Pane.LastInput = ago(9) })}, outcome{State: Stalled, Notice: NoticeUnreachable}},
		"a draft since the ping":     {changes{nudged(Entered, 20), draft}, outcome{State: Stalled, Notice: NoticeUnreachable}},
		"a guest":                    {changes{with(func(e *Evidence) { e.OnlyGuests = true })}, outcome{State: Stalled}},
		"an interactive guest":       {changes{is(Lost), with(func(e *Evidence) { e.BlockingGuest = "x" })}, outcome{State: Dead, Notice: NoticeDeferred}},
		"held":                       {changes{is(Lost), held}, outcome{State: Dead}},
		"--no-respawn":               {changes{is(Lost), noRespawn}, outcome{State: Dead, Notice: NoticeWithheld}},
		"--no-respawn still pings":   {changes{noRespawn}, outcome{State: Stalled, Action: Ping}},
		"three in an hour":           {changes{is(Lost), respawned(0, ago(59), ago(20), ago(10))}, outcome{Dead, OpenBreaker, NoticeBreaker, 0}},
		"three in over an hour":      {changes{is(Lost), respawned(2, ago(61), ago(20), ago(10))}, outcome{State: Dead, Action: Respawn}},
		"three with no progress":     {changes{is(Lost), respawned(3, ago(900), ago(600), ago(300))}, outcome{Dead, OpenBreaker, NoticeBreaker, 0}},
		"the breaker stays open":     {changes{is(Lost), with(func(e *Evidence) { e.Record.BreakerOpen = true })}, outcome{State: Dead, Notice: NoticeBreaker}},
	} {
		seen := Evidence{
			Presence: Live, Whereabouts: "here", Session: Session{Status: StatusBusy, StatusSince: ago(60)},
			Work: Work{Read: true}, Pane: Pane{Read: true}, Pending: NothingPending,
		}
		policy := DefaultPolicy()
		for _, apply := range tc.changes {
			apply(&seen, &policy)
		}
		v := Decide(seen, policy, noon)
		if got := (outcome{v.State, v.Action, v.Notice, v.Need}); got != tc.want || v.Evidence[0] == "" {
			t.Errorf("%s: got %+v, want %+v: %q", name, got, tc.want, v.Evidence)
		}
	}
}

func TestARecordNoticesASuspendOrAClockJump(t *testing.T) {
	before := Clock{Boot: "a", Wall: ago(10), Awake: time.Hour}
	for name, tc := range map[string]struct {
		now      Clock
		unsteady bool
	}{
		"steady":            {Clock{Boot: "a", Wall: noon, Awake: 70 * time.Minute, SinceBoot: 2 * time.Hour}, false},
		"slept or jumped":   {Clock{Boot: "a", Wall: noon, Awake: 61 * time.Minute}, true},
		"set back":          {Clock{Boot: "a", Wall: ago(30), Awake: 61 * time.Minute}, true},
		"new boot":          {Clock{Boot: "b", Wall: noon, Awake: time.Minute}, false},
		"slept unwitnessed": {Clock{Boot: "b", Wall: noon, Awake: time.Minute, SinceBoot: time.Hour}, true},
	} {
		m := Record{Clock: before}
		if m.Apply(Observed{Clock: tc.now}); m.SteadySince.Equal(tc.now.Wall) != tc.unsteady {
			t.Errorf("%s: steady since %v", name, m.SteadySince)
		}
	}
}
