package rule

import (
	"cmp"
	"maps"
	"testing"
	"time"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(minutes int) time.Time { return noon.Add(-time.Duration(minutes) * time.Minute) }

type change func(*Evidence, *Policy)

type changes = []change

func with(f func(*Evidence)) change { return func(e *Evidence, _ *Policy) { f(e) } }

func both(list ...change) change {
	return func(e *Evidence, p *Policy) {
		for _, apply := range list {
			apply(e, p)
		}
	}
}

func is(p Presence) change { return with(func(e *Evidence) { e.Presence, e.Session = p, Session{} }) }

func turned(status Status, minutes int) change {
	return with(func(e *Evidence) { e.Session.Status, e.Session.StatusSince = status, ago(minutes) })
}

func active(minutes int) change {
	return with(func(e *Evidence) { e.Journal.Signs, e.Journal.Progress = []Sign{{ago(minutes), "hook"}}, ago(minutes) })
}

func failed(cause string, minutes, inARow int) change {
	return both(turned(StatusIdle, minutes), active(minutes), with(func(e *Evidence) {
		e.Journal.Progress, e.Journal.Failure = ago(minutes+1), APIFailure{Error: cause, At: ago(minutes), InARow: inARow}
	}))
}

func limitedUntil(minutes int) change {
	return both(turned(StatusIdle, 600), active(600), with(func(e *Evidence) { e.Turn.Failure = APIFailure{"rate_limit", ago(600), 1, ago(minutes)} }))
}

func tried(a Attempt, minutes int) change {
	a.At, a.Origin = ago(minutes), cmp.Or(a.Origin, ByWatchdog)
	return with(func(e *Evidence) { e.Record.Apply(Attempted(a)) })
}

func nudged(stage Stage, minutes int) change {
	return tried(Attempt{Kind: Ping, Text: NudgeText, Stage: stage}, minutes)
}

func typed(text string) change { return with(func(e *Evidence) { e.Pane.Typed = Squeeze(text) }) }

func inCall(name string, minutes int) change {
	return with(func(e *Evidence) { e.Turn.Open = ToolCall{"id", name, ago(minutes)} })
}

func respawned(withoutProgress int, minutes ...int) change {
	return func(e *Evidence, p *Policy) {
		for _, m := range minutes {
			tried(Attempt{Kind: Respawn}, m)(e, p)
		}
		e.Record.Breaker.RespawnsWithoutProgress = withoutProgress
	}
}

func breakerOpen(minutes, tries int) change {
	return with(func(e *Evidence) { e.Record.Breaker.Since, e.Record.Breaker.Tries = ago(minutes), tries })
}

func subagent(id string, minutes int, call string) change {
	return with(func(e *Evidence) {
		e.Work.Subagents = append(e.Work.Subagents, Subagent{ID: id, Moved: ago(minutes), Open: ToolCall{ID: id, Name: call, At: ago(minutes)}})
	})
}

// shows is output that was "a" at the last look.
func shows(now string) change {
	return with(func(e *Evidence) { e.Record.Screen, e.Pane.Output = Screen{Output: "a", Since: ago(20)}, now })
}

func stepped(by time.Duration, minutes int) change {
	return with(func(e *Evidence) {
		e.Record.Steps = append(e.Record.Steps, Step{From: ago(minutes + 1).Add(-by), To: ago(minutes), By: by})
	})
}

// decide starts from a session that has been busy and silent for an hour, with
// everything read and nothing in the way.
func decide(list ...change) (Verdict, Record) {
	seen := Evidence{
		Role: "api", Presence: Live, Whereabouts: "here", Session: Session{Status: StatusBusy, StatusSince: ago(60)},
		Record: Record{Clock: Clock{Wall: noon}, Client: Client{Process: Process{ProcessID: ProcessID{PID: 1}}}},
		Work:   Work{Read: true}, Pane: Pane{Read: true, HasPrompt: true}, Pending: NothingPending, Renewal: Renewal{Read: true}, Rehearsal: Rehearsal{Read: true},
	}
	policy := DefaultPolicy()
	both(list...)(&seen, &policy)
	return Decide(seen, policy, noon), seen.Record
}

var (
	idle        = turned(StatusIdle, 60)
	pending     = with(func(e *Evidence) { e.Pending = WorkPending })
	draft       = typed("mine")
	ourText     = typed(NudgeText)
	queued      = with(func(e *Evidence) { e.Pane.Queued = Squeeze(NudgeText) })
	held        = with(func(e *Evidence) { e.Record.Held = true })
	noRespawn   = change(func(_ *Evidence, p *Policy) { p.NoRespawn = true })
	noInterrupt = change(func(_ *Evidence, p *Policy) { p.NoInterrupt = true })
	toolLimit   = change(func(_ *Evidence, p *Policy) { p.ToolLimit = 10 * time.Minute })
	menu        = both(turned(StatusWaiting, 600), with(func(e *Evidence) { e.Pane = Pane{Read: true, Dialog: true, LimitMenu: true} }))
	turnOver    = with(func(e *Evidence) { e.Turn.Over = true })
	stillBusy   = both(turned(StatusBusy, 700), turnOver)
	teammate    = with(func(e *Evidence) { e.Work.Teammates = 1 })
	loggedOut   = failed("authentication_failed", 60, 1)
	// escaped is a ping, and an Escape that delivered it ten minutes ago.
	escaped = both(nudged(Entered, 21), tried(Attempt{Kind: Interrupt, Stage: Entered}, 10), turned(StatusBusy, 10),
		with(func(e *Evidence) { e.Turn = Turn{Moved: ago(10), Prompted: ago(10), Ours: true} }))
	// parentAnswered is a ping about subagent a, to which the parent replied ten minutes ago.
	parentAnswered = both(subagent("a", 60, ""), tried(Attempt{Kind: Ping, Text: "x", Stage: Entered, About: "a"}, 11), active(10),
		with(func(e *Evidence) {
			e.Turn = Turn{Moved: ago(10), Prompted: ago(11), Responded: ago(10), Ours: true, Over: true}
		}))
)

type outcome struct {
	State  State
	Action Action
	Notice Notice
	Need   Need
}

type table map[string]struct {
	changes changes
	want    outcome
}

func (rows table) run(t *testing.T) {
	for name, tc := range rows {
		v, _ := decide(tc.changes...)
		if v.Need != NeedNothing {
			v.State, v.Evidence = Unknown, []string{"provisional"}
		}
		if got := (outcome{v.State, v.Action, v.Notice, v.Need}); got != tc.want || v.Evidence[0] == "" {
			t.Errorf("%s: got %+v, want %+v: %q", name, got, tc.want, v.Evidence)
		}
	}
}

func TestDecide(t *testing.T) {
	table{
		"a failed probe":               {changes{is(Lost), with(func(e *Evidence) { e.Faults = []string{"x"} })}, outcome{State: Unknown}},
		"never seen":                   {changes{is(Unseen), active(31)}, outcome{State: Unknown}},
		"never seen, fresh marker":     {changes{is(Unseen), active(29)}, outcome{State: Working}},
		"never seen, future marker":    {changes{is(Unseen), active(-5)}, outcome{State: Unknown}},
		"a status we do not know":      {changes{turned("dreaming", 60)}, outcome{State: Unknown}},
		"a session from the future":    {changes{turned(StatusBusy, -60)}, outcome{State: Unknown}},
		"a transcript from the future": {changes{with(func(e *Evidence) { e.Turn.Moved = ago(-1) })}, outcome{State: Unknown}},
		"unreadable transcript":        {changes{with(func(e *Evidence) { e.Turn.Fault = "x" })}, outcome{State: Unknown}},
		"unreadable worktree":          {changes{with(func(e *Evidence) { e.Work.Fault = "x" })}, outcome{State: Unknown}},
		"unreadable pane":              {changes{with(func(e *Evidence) { e.Pane.Fault = "x" })}, outcome{State: Unknown}},
		"work not read yet":            {changes{with(func(e *Evidence) { e.Work.Read = false })}, outcome{Need: NeedWork}},
		"pane not read yet":            {changes{with(func(e *Evidence) { e.Pane = Pane{} })}, outcome{Need: NeedPane}},
		"pending not asked yet":        {changes{idle, with(func(e *Evidence) { e.Pending = PendingUnread })}, outcome{Need: NeedPending}},
		"launch not rehearsed yet":     {changes{is(Lost), with(func(e *Evidence) { e.Rehearsal.Read = false })}, outcome{Need: NeedRehearsal}},
		"a clean exit":                 {changes{is(ExitedCleanly)}, outcome{State: Stopped, Notice: NoticeStopped}},
		"stopped, and then a reboot":   {changes{is(Lost), with(func(e *Evidence) { e.Record.Want = Down })}, outcome{State: Stopped, Notice: NoticeStopped}},
		"an exit at our hand":          {changes{is(ExitedCleanly), with(func(e *Evidence) { e.Record.Respawn.Begun = true })}, outcome{State: Dead, Action: Respawn}},
		"killed, with fresh marker":    {changes{is(Lost), active(0)}, outcome{State: Dead, Action: Respawn}},
		"not come up":                  {changes{is(Starting)}, outcome{State: Blocked, Notice: NoticeBlocked}},
		"a dialog":                     {changes{turned(StatusWaiting, 600), pending}, outcome{State: Blocked, Notice: NoticeBlocked}},
		"idle for a week":              {changes{turned(StatusShell, 10000)}, outcome{State: Idle}},
		"idle, work waiting":           {changes{idle, pending}, outcome{State: Idle, Action: Wake}},
		"idle only briefly":            {changes{turned(StatusIdle, 29), pending}, outcome{State: Idle}},
		"idle, already woken":          {changes{idle, pending, nudged(Entered, 9)}, outcome{State: Idle}},
		"idle, and deaf to a wake":     {changes{idle, pending, nudged(Entered, 40)}, outcome{State: Idle, Notice: NoticeUnreachable}},
		"idle, pending unknown":        {changes{idle, with(func(e *Evidence) { e.Pending = PendingUnknown })}, outcome{State: Idle}},
		"busy only with teammates":     {changes{turnOver, teammate}, outcome{State: Idle}},
		"recent tool call":             {changes{active(29)}, outcome{State: Working}},
		"new turn after a long idle":   {changes{turned(StatusBusy, 1)}, outcome{State: Working}},
		"worktree progress":            {changes{with(func(e *Evidence) { e.Work.Changes = []Sign{{ago(5), "x"}} })}, outcome{State: Working}},
		"its own longer threshold":     {changes{with(func(e *Evidence) { e.Own.Threshold = 2 * time.Hour })}, outcome{State: Working}},
		"a long tool call":             {changes{inCall("Bash", 60)}, outcome{State: InTool}},
		"over the ceiling":             {changes{inCall("Bash", 361), turned(StatusBusy, 400)}, outcome{State: InTool, Notice: NoticeLongTool}},
		"a young MCP call":             {changes{inCall("mcp__a", 29), active(29)}, outcome{State: Working}},
		"an MCP call":                  {changes{inCall("mcp__a", 31)}, outcome{State: InTool, Notice: NoticeLongTool}},
		"over the limit":               {changes{inCall("Bash", 11), active(1), toolLimit}, outcome{State: InTool, Action: Interrupt}},
		"the limit, --no-interrupt":    {changes{inCall("Bash", 60), toolLimit, noInterrupt}, outcome{State: InTool}},
		"approved only just now":       {changes{inCall("mcp__a", 480), turned(StatusBusy, 1), toolLimit}, outcome{State: Working}},
		"a subagent's, over the limit": {changes{subagent("a", 20, "Bash"), turnOver, toolLimit}, outcome{State: InTool, Action: Interrupt}},
		"but its parent is at work":    {changes{subagent("a", 20, "Bash"), toolLimit}, outcome{State: Working}},
		"a client that is starting":    {changes{with(func(e *Evidence) { e.Session = Session{Started: noon} })}, outcome{State: Working}},
		"the limit is tried once":      {changes{inCall("Bash", 60), toolLimit, tried(Attempt{Kind: Tell, About: "id", Stage: Entered}, 5)}, outcome{State: InTool, Notice: NoticeLongTool}},
	}.run(t)
}

func TestTheLadder(t *testing.T) {
	table{
		"silent":                     {nil, outcome{State: Stalled, Action: Ping}},
		"silent, future marker":      {changes{active(-5)}, outcome{State: Stalled, Action: Ping}},
		"pinged":                     {changes{nudged(Entered, 9), queued}, outcome{State: Stalled}},
		"queued for a cycle":         {changes{nudged(Entered, 10), queued}, outcome{State: Stalled, Action: Interrupt}},
		"not seen queued":            {changes{nudged(Entered, 10)}, outcome{State: Stalled, Action: Respawn}},
		"--no-interrupt":             {changes{nudged(Entered, 10), queued, noInterrupt}, outcome{State: Stalled, Action: Respawn}},
		"--no-respawn still pings":   {changes{noRespawn}, outcome{State: Stalled, Action: Ping}},
		"and interrupts":             {changes{nudged(Entered, 10), queued, noRespawn}, outcome{State: Stalled, Action: Interrupt}},
		"interrupted in vain":        {changes{escaped}, outcome{State: Stalled, Action: Respawn}},
		"interrupted, and answered":  {changes{escaped, with(func(e *Evidence) { e.Turn.Responded = ago(9) })}, outcome{State: Working}},
		"interrupted, and streaming": {changes{escaped, with(func(e *Evidence) { e.Pane.Output, e.Pane.Watched, e.Pane.Grew = "x", true, true })}, outcome{State: Working}},
		"a line of ours, hours later": {changes{nudged(Entered, 611), tried(Attempt{Kind: Interrupt, Stage: Entered}, 600), turned(StatusBusy, 0),
			with(func(e *Evidence) { e.Turn = Turn{Moved: noon, Prompted: noon, Ours: true} })}, outcome{State: Working}},
		"a person's prompt since": {changes{escaped, with(func(e *Evidence) { e.Turn.Ours = false })}, outcome{State: Working}},
		"a ping only intended":    {changes{nudged(Intended, 20)}, outcome{State: Stalled, Action: Ping}},
		"the fleet's ping is no rung": {changes{tried(Attempt{Kind: Tell, Origin: ByFleet, Text: "heartbeat now", Stage: Entered}, 20)},
			outcome{State: Stalled, Action: Ping}},
		"answered, silent again":         {changes{nudged(Entered, 50), active(40)}, outcome{State: Stalled, Action: Ping}},
		"its Enter never came":           {changes{nudged(Entered, 10), ourText}, outcome{State: Stalled, Action: Ping}},
		"frozen while idle":              {changes{idle, nudged(Unechoed, 10)}, outcome{State: Stalled, Action: Respawn}},
		"frozen, then thawed":            {changes{idle, pending, nudged(Unechoed, 10), ourText}, outcome{State: Idle, Action: Wake}},
		"frozen, then visited":           {changes{idle, nudged(Unechoed, 20), with(func(e *Evidence) { e.Pane.LastVisit = ago(15) })}, outcome{State: Idle}},
		"a hung subagent":                {changes{subagent("a", 60, "")}, outcome{State: Stalled, Action: Ping}},
		"one in the foreground":          {changes{subagent("a", 60, ""), inCall("Agent", 61)}, outcome{State: Stalled, Action: Ping}},
		"its parent only answers":        {changes{parentAnswered}, outcome{State: Stalled, Action: Respawn}},
		"its parent is still at it":      {changes{parentAnswered, with(func(e *Evidence) { e.Turn.Over = false })}, outcome{State: Working}},
		"its parent has only just ended": {changes{parentAnswered, with(func(e *Evidence) { e.Turn.Moved = ago(1) })}, outcome{State: Stalled}},
		"another is working":             {changes{parentAnswered, subagent("b", 5, "")}, outcome{State: Working}},
		"another is in a call":           {changes{parentAnswered, subagent("b", 50, "Bash")}, outcome{State: InTool}},
	}.run(t)
}

func TestWithTheDefaultsAHangEndsWithinTheHour(t *testing.T) {
	taken := map[Action]int{}
	for minute := 0; minute < 60 && taken[Respawn] == 0; minute++ {
		list := changes{turned(StatusBusy, minute)}
		if at, pinged := taken[Ping]; pinged {
			list = append(list, nudged(Entered, minute-at), queued)
		}
		if at, interrupted := taken[Interrupt]; interrupted {
			list = append(list, tried(Attempt{Kind: Interrupt, Stage: Entered}, minute-at))
		}
		if v, _ := decide(list...); v.Action != "" {
			taken[v.Action] = minute
		}
	}
	if want := (map[Action]int{Ping: 31, Interrupt: 41, Respawn: 51}); !maps.Equal(taken, want) {
		t.Errorf("got %v, want %v", taken, want)
	}
}

func TestTheScreenOnlyEverSpares(t *testing.T) {
	retry := func(announced time.Duration, ends int) change {
		return with(func(e *Evidence) {
			e.Record.Screen, e.Pane.Retry = Screen{Since: ago(50), Retry: announced, RetryEnds: ago(ends)}, time.Hour
		})
	}
	table{
		"output has grown":          {changes{shows("b")}, outcome{State: Working}},
		"output stands still":       {changes{shows("a")}, outcome{State: Stalled, Action: Ping}},
		"output has gone":           {changes{shows("")}, outcome{State: Stalled, Action: Ping}},
		"nothing to compare with":   {changes{with(func(e *Evidence) { e.Pane.Output = "a" })}, outcome{Need: NeedMotion}},
		"our own keys moved it":     {changes{shows("b"), nudged(Entered, 5)}, outcome{Need: NeedMotion}},
		"no pane, and not yet due":  {changes{active(20), with(func(e *Evidence) { e.Pane.Fault = "x" })}, outcome{State: Working}},
		"waiting to retry":          {changes{retry(0, 0)}, outcome{State: Throttled, Notice: NoticeThrottled}},
		"the wait has just passed":  {changes{retry(time.Hour, 5)}, outcome{State: Working}},
		"frozen as it announced it": {changes{retry(time.Hour, 31)}, outcome{State: Stalled, Action: Ping}},
	}.run(t)
}

func TestWaits(t *testing.T) {
	renewed := func(credentials, response int) change {
		return with(func(e *Evidence) { e.Renewal = Renewal{true, ago(credentials), ago(response)} })
	}
	wokenByResponse := both(tried(Attempt{Kind: Wake, Stage: Entered, About: byResponse}, 21), failed("authentication_failed", 20, 2),
		with(func(e *Evidence) { e.Journal.Progress = ago(90) }))
	table{
		"throttled, too soon":         {changes{failed("rate_limit", 1, 1)}, outcome{State: Throttled}},
		"throttled, after back-off":   {changes{failed("overloaded", 2, 1)}, outcome{State: Throttled, Action: Wake}},
		"the back-off doubles":        {changes{failed("server_error", 7, 3)}, outcome{State: Throttled}},
		"up to the threshold":         {changes{failed("rate_limit", 30, 99)}, outcome{Throttled, Wake, NoticeThrottled, 0}},
		"throttled, never respawned":  {changes{failed("rate_limit", 600, 1), nudged(Entered, 500)}, outcome{State: Throttled, Notice: NoticeUnreachable}},
		"before the reset":            {changes{limitedUntil(-1), pending}, outcome{State: Throttled, Notice: NoticeUsageLimit}},
		"it may yet go on by itself":  {changes{limitedUntil(2)}, outcome{State: Throttled, Notice: NoticeUsageLimit}},
		"after the reset":             {changes{limitedUntil(3)}, outcome{Throttled, Wake, NoticeUsageLimit, 0}},
		"woken once":                  {changes{limitedUntil(9), nudged(Entered, 5)}, outcome{State: Throttled, Notice: NoticeUsageLimit}},
		"the menu, before the reset":  {changes{limitedUntil(-1), menu}, outcome{State: Throttled, Notice: NoticeUsageLimit}},
		"the menu, after it":          {changes{limitedUntil(3), menu}, outcome{Throttled, Wake, NoticeUsageLimit, 0}},
		"the menu gets one Escape":    {changes{limitedUntil(9), menu, tried(Attempt{Kind: CloseMenu, Stage: Entered}, 5)}, outcome{State: Blocked, Notice: NoticeBlocked}},
		"another dialog at the limit": {changes{limitedUntil(9), menu, with(func(e *Evidence) { e.Pane.LimitMenu = false })}, outcome{State: Blocked, Notice: NoticeBlocked}},
		"a lead at its limit":         {changes{limitedUntil(-1), stillBusy, teammate, pending}, outcome{State: Throttled, Notice: NoticeUsageLimit}},
		"a parent at its limit":       {changes{limitedUntil(-1), stillBusy, subagent("a", 600, "")}, outcome{State: Throttled, Notice: NoticeUsageLimit}},
		"a login error":               {changes{loggedOut, pending, renewed(61, 61)}, outcome{State: Blocked, Notice: NoticeBlocked}},
		"newer credentials":           {changes{loggedOut, renewed(5, 61)}, outcome{State: Blocked, Action: Wake}},
		"a good response elsewhere":   {changes{loggedOut, renewed(61, 5)}, outcome{State: Blocked, Action: Wake}},
		"more of them, and a bad key": {changes{wokenByResponse, renewed(61, 1)}, outcome{State: Blocked, Notice: NoticeBlocked}},
		"no credit is no login":       {changes{failed("billing_error", 60, 1), renewed(5, 5)}, outcome{State: Blocked, Notice: NoticeBlocked}},
	}.run(t)
}

func TestRestraints(t *testing.T) {
	unreachable := outcome{State: Stalled, Notice: NoticeUnreachable}
	fleets := tried(Attempt{Kind: Tell, Origin: ByFleet, Text: "heartbeat now", Stage: Unechoed}, 20)
	table{
		"idle, with a draft":       {changes{idle, pending, draft}, outcome{State: Idle, Notice: NoticeUnreachable}},
		"copy mode":                {changes{with(func(e *Evidence) { e.Pane.Obstacle = "copy mode" })}, unreachable},
		"it has moved on":          {changes{with(func(e *Evidence) { e.Pane.MovedOn = true })}, outcome{State: Stalled}},
		"a person is there":        {changes{with(func(e *Evidence) { e.Pane.LastInput = ago(9) })}, unreachable},
		"a draft since the ping":   {changes{nudged(Entered, 20), draft}, unreachable},
		"a draft after our line":   {changes{typed(NudgeText + "mine")}, unreachable},
		"a draft like our words":   {changes{typed("carry on")}, unreachable},
		"the fleet's line":         {changes{fleets, typed("heartbeat now")}, outcome{State: Stalled, Action: Ping}},
		"ours inside the fleet's":  {changes{fleets, typed("heartbeat no" + NudgeText + "w")}, outcome{State: Stalled, Action: Ping}},
		"what vim left of ours":    {changes{typed(NudgeText[2:])}, outcome{State: Stalled, Action: Ping}},
		"a guest":                  {changes{with(func(e *Evidence) { e.OnlyGuests = true })}, outcome{State: Stalled}},
		"an interactive guest":     {changes{is(Lost), with(func(e *Evidence) { e.BlockingGuest = "x" })}, outcome{State: Dead, Notice: NoticeDeferred}},
		"held":                     {changes{is(Lost), held}, outcome{State: Dead}},
		"held at an interrupt":     {changes{nudged(Entered, 10), queued, held}, outcome{State: Stalled}},
		"held at the menu":         {changes{limitedUntil(3), menu, held}, outcome{State: Throttled}},
		"--no-respawn":             {changes{is(Lost), noRespawn}, outcome{State: Dead, Notice: NoticeWithheld}},
		"respawn: false":           {changes{is(Lost), with(func(e *Evidence) { e.Own.NoRespawn = true })}, outcome{State: Dead, Notice: NoticeWithheld}},
		"it would not be itself":   {changes{nudged(Entered, 10), with(func(e *Evidence) { e.Rehearsal.Refusal = Refusal{Cause: "x"} })}, outcome{State: Stalled, Notice: NoticeRefused}},
		"three in an hour":         {changes{is(Lost), respawned(0, 59, 20, 10)}, outcome{Dead, OpenBreaker, NoticeBreaker, 0}},
		"three in over an hour":    {changes{is(Lost), respawned(2, 61, 20, 10)}, outcome{State: Dead, Action: Respawn}},
		"three with no progress":   {changes{is(Lost), respawned(3, 900, 600, 300)}, outcome{Dead, OpenBreaker, NoticeBreaker, 0}},
		"three, and then progress": {changes{is(Lost), respawned(3, 900, 600, 300), active(200)}, outcome{State: Dead, Action: Respawn}},
		"the breaker is open":      {changes{is(Lost), breakerOpen(59, 0)}, outcome{State: Dead, Notice: NoticeBreaker}},
		"one more try":             {changes{is(Lost), breakerOpen(60, 0)}, outcome{State: Dead, Action: Respawn}},
		"the wait doubles":         {changes{is(Lost), breakerOpen(119, 1)}, outcome{State: Dead, Notice: NoticeBreaker}},
		"up to a cap":              {changes{is(Lost), breakerOpen(240, 99)}, outcome{State: Dead, Action: Respawn}},
	}.run(t)
}

func TestStepsOfTheClockAreSubtracted(t *testing.T) {
	table{
		"asleep for most of it":    {changes{stepped(40*time.Minute, 5)}, outcome{State: Working}},
		"asleep for a little":      {changes{stepped(20*time.Minute, 5)}, outcome{State: Stalled, Action: Ping}},
		"stepped again and again":  {changes{stepped(5*time.Second, 3), stepped(5*time.Second, 2), stepped(5*time.Second, 1)}, outcome{State: Stalled, Action: Ping}},
		"set back while it worked": {changes{turned(StatusBusy, -100), stepped(-2*time.Hour, 5)}, outcome{State: Working}},
		"set back while it hung":   {changes{turned(StatusBusy, -60), stepped(-2*time.Hour, 5)}, outcome{State: Stalled, Action: Ping}},
	}.run(t)

	before := Clock{Boot: "a", Wall: ago(10), Awake: time.Hour}
	for name, tc := range map[string]struct {
		now  Clock
		step time.Duration
	}{
		"steady":            {Clock{Boot: "a", Wall: noon, Awake: 70 * time.Minute, SinceBoot: 2 * time.Hour}, 0},
		"slept or jumped":   {Clock{Boot: "a", Wall: noon, Awake: 61 * time.Minute}, 9 * time.Minute},
		"set back":          {Clock{Boot: "a", Wall: ago(30), Awake: 61 * time.Minute}, -21 * time.Minute},
		"new boot":          {Clock{Boot: "b", Wall: noon, Awake: time.Minute}, 0},
		"slept unwitnessed": {Clock{Boot: "b", Wall: noon, Awake: time.Minute, SinceBoot: time.Hour}, 59 * time.Minute},
	} {
		r := Record{Clock: before, Attempts: []Attempt{{At: ago(100)}}}
		if r.Apply(Observed{Clock: tc.now}); r.Attempts[0].At.Sub(ago(100)) != tc.step || (len(r.Steps) == 0) != (tc.step == 0) {
			t.Errorf("%s: %+v", name, r)
		}
	}
}
