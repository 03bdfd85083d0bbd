package watchdog

import (
	"context"
	"slices"

	"swarph/internal/watchdog/launch"
	"swarph/internal/watchdog/probe"
	"swarph/internal/watchdog/rule"
)

// tmuxServer is alive whenever it is asked after.
var tmuxServer = rule.ProcessID{PID: 1 << 20}

// simulatedLook takes the probe's place. It gathers the facts that the probe would, and
// leaves the choice of the cell's session and the reading of an end to package rule.
type simulatedLook struct {
	*simulated
	// before is the record as it was before the look.
	before rule.Record
	// subject is the client that the look describes, live or not.
	subject *process
	seen    rule.Evidence
}

func (m *simulated) observe(record rule.Record) *simulatedLook {
	l := &simulatedLook{simulated: m, before: record}
	l.seen = rule.Evidence{Role: "a", Journal: m.traces.Journal, Turn: m.traces.Turn}
	l.seen.Observed = rule.Observed{Clock: m.reading(), Client: record.Client}

	live := m.live()
	var candidates []rule.Candidate
	for _, p := range live {
		candidates = append(candidates, l.weigh(p))
	}
	i, found := rule.ChooseOwn(candidates)
	if found {
		m.require(live[i] == m.own, "took a guest for the cell's own")
		l.sightLive(live[i])
	} else {
		m.require(m.gone(), "did not find the cell's client")
		l.sightAbsent()
	}
	for _, p := range live {
		if p != l.subject {
			l.sightGuest(p)
		}
	}
	return l
}

// remembered is the client that the record names.
func (l *simulatedLook) remembered() *process { return l.processes[l.before.Client.Process.PID-1] }

func (l *simulatedLook) weigh(p *process) rule.Candidate {
	return rule.Candidate{
		Remembered:        p == l.remembered(),
		Eligible:          p.origin != otherWriter,
		Bystander:         l.isBystander(p),
		Launched:          p.origin == bySwarph,
		HoldsConversation: p.conversation.id == l.before.Client.Conversation.ID,
		InLastPane:        p.origin == blank && p.PID%2 == 0,
		InTmuxSession:     p.origin != newcomer,
	}
}

func (l *simulatedLook) isBystander(p *process) bool {
	journalCounts := l.before.Client.Ended == "" && !l.before.Respawn.InProgress()
	overlapped := journalCounts && p != l.remembered() && p.began <= l.remembered().lastHook
	return overlapped || slices.Contains(l.before.Bystanders, p.ProcessID)
}

// describeClient makes a client the subject, and the one to remember.
func (l *simulatedLook) describeClient(p *process) {
	l.subject = p
	l.seen.Observed.Client = rule.Client{
		Process:      p.Process,
		Conversation: rule.Conversation{ID: p.conversation.id, Seen: l.clock.Wall},
		Place:        rule.Place{Server: tmuxServer},
	}
}

func (l *simulatedLook) sightLive(p *process) {
	if p != l.remembered() {
		l.seen.Predecessor = l.readEnd(l.remembered())
	}
	l.describeClient(p)
	if p.origin == bySwarph {
		l.seen.Observed.OwnPane = p.ProcessID // A pane goes by the id of its client here.
	}
	l.seen.Presence, l.seen.Session, l.seen.Whereabouts = rule.Live, l.traces.Session, "here"
}

func (l *simulatedLook) sightAbsent() {
	l.subject = l.remembered()
	if l.gone() && l.own != l.subject && l.own.ending.traces.LeftSessionFile {
		l.seen.Predecessor = l.readEnd(l.subject)
		l.describeClient(l.own) // It came and was killed between two looks.
	}
	ending := l.readEnd(l.subject)
	if ending.Lasts() {
		l.seen.Observed.Client.Ended = ending
	}
	l.seen.Ending, l.seen.Presence, l.seen.Whereabouts = ending, ending.Presence(), ending.Describe()
	if ending == rule.EndedInShutdown {
		l.seen.Faults = []string{ending.Describe()}
	}
}

func (l *simulatedLook) sightGuest(p *process) {
	isAwaited := l.seen.Presence != rule.Live && p.conversation.id == l.before.Respawn.Conversation
	switch {
	case p.conversation == l.subject.conversation, isAwaited:
		l.seen.BlockingGuest, l.seen.OtherWriter = string(p.origin), true
	case p.origin == otherWriter:
	case l.seen.Presence == rule.Live, l.isBystander(p):
		l.seen.Observed.Bystanders = append(l.seen.Observed.Bystanders, p.ProcessID)
	default:
		l.seen.BlockingGuest = string(p.origin)
	}
}

// readEnd adds to an ending's own traces those of the record and of the machine.
func (l *simulatedLook) readEnd(p *process) rule.Ending {
	if p.ending == nil {
		l.require(false, "lost sight of a live client")
		return ""
	}
	traces, respawn := p.ending.traces, l.before.Respawn
	leaver := p
	resumedIt := l.own.conversation == p.conversation || l.own.conversation.id == respawn.Conversation
	if l.gone() && resumedIt && l.own.ending.traces.PersonLeft {
		leaver, traces.PersonLeft = l.own, true
	}
	leftSinceLaunch := traces.PersonLeft && respawn.Phase == rule.PhaseLaunched && leaver.ended.After(respawn.Launched)
	traces.Respawning = respawn.InProgress() && !leftSinceLaunch
	if respawn.Phase == rule.PhaseLaunched && respawn.Pane.PID != 0 && respawn.LaunchedOnBoot == l.clock.Boot {
		launched := l.processes[respawn.Pane.PID-1]
		traces.NewPaneGone = launched.ending != nil && launched.ending.takesPane()
	}
	traces.EarlierBoot = p.Boot != l.clock.Boot
	traces.SystemStopping = l.shuttingDown
	if p == l.remembered() {
		traces.WantedDown = l.before.Want == rule.Down
		traces.Earlier = l.before.Client.Ended
	}
	return traces.Ending()
}

// Evidence leaves every costly part to Read.
func (l *simulatedLook) Evidence() rule.Evidence { return l.seen }

func (l *simulatedLook) Read(_ context.Context, need rule.Need, seen rule.Evidence) rule.Evidence {
	switch need {
	case rule.NeedWork:
		seen.Work = l.traces.Work
		seen.Work.Read = true
	case rule.NeedPane:
		seen.Pane = l.screen()
	case rule.NeedMotion:
		seen.Pane.Watched = true
		seen.Pane.Grew = l.phase == streaming || l.phase == thinking
	case rule.NeedRenewal:
		seen.Renewal.Read = true
		if l.mendable() {
			seen.Renewal.Credentials = l.clock.Wall
		}
	}
	l.maySuspend()
	return seen
}

func (l *simulatedLook) Look(context.Context) rule.Pane {
	pane := l.screen()
	pane.MovedOn = l.gone() || l.traces.Session != l.seen.Session || l.traces.Turn != l.seen.Turn
	return pane
}

func (l *simulatedLook) askPending(context.Context) (rule.Pending, error) {
	l.maySuspend()
	return []rule.Pending{rule.WorkPending, rule.NothingPending, rule.PendingUnknown}[l.rand.IntN(3)], nil
}

func (l *simulatedLook) Resumable() (string, error) {
	if !l.subject.conversation.hadTurn {
		return "", nil
	}
	return l.subject.conversation.id, nil
}

func (l *simulatedLook) Unfinished() rule.Unfinished {
	if l.seen.Presence == rule.Live {
		return rule.Unfinished{Turn: !l.seen.Session.Status.AtRest()}
	}
	return rule.Unfinished{Turn: l.subject.midTurn}
}

func (l *simulatedLook) LeftBy(predecessor rule.Client) (string, rule.Unfinished) {
	p := l.processes[predecessor.Process.PID-1]
	if !p.conversation.hadTurn {
		return "", rule.Unfinished{}
	}
	return p.conversation.id, rule.Unfinished{Turn: p.midTurn}
}

func (l *simulatedLook) rehearse(_ context.Context, order launchOrder) (launch.Plan, rule.Refusal) {
	l.rehearsed = order
	l.maySuspend()
	return launch.Plan{}, rule.Refusal{}
}

func (*simulatedLook) identity() probe.Identity { return probe.Identity{} }

func (*simulatedLook) daemons(rule.Record) []string { return nil }

func (*simulatedLook) forecast(context.Context) rule.Rehearsal { return rule.Rehearsal{} }
