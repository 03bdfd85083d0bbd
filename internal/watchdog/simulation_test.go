package watchdog

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/rule"
)

var (
	histories = flag.Uint64("histories", 2_000, "how many histories to simulate")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first")
	showStory = flag.Bool("story", false, "print each pass of each history")
)

const (
	passesInHistory = 60
	// mostFailures is how many histories may go wrong before the test gives up.
	mostFailures = 4

	withheldForDraft = "a remedy withheld for a draft"
	withheldForStash = "a remedy withheld for a stashed draft"
	longHook         = "a hook that outlasts the threshold"
	longThought      = "a thought that outlasts the threshold"
)

func TestSimulatedHistories(t *testing.T) {
	t.Parallel()
	tally, failures := map[string]int{}, 0
	for seed := *firstSeed; seed < *firstSeed+*histories && failures < mostFailures; seed++ {
		if err := newStory(seed, tally).play(t.Context()); err != nil {
			t.Errorf("seed %d: %v", seed, err)
			failures++
		}
	}
	if failures > 0 {
		return
	}
	for _, event := range eventsToCover() {
		t.Logf("%7d %s", tally[event], event)
		if tally[event] < int(*histories/50) {
			t.Errorf("%q is too rare in these histories to show anything", event)
		}
	}
}

// In this history a person leaves a client that had been resumed, and then starts a blank
// one. When that is lost, the conversation that they left must not come back.
func TestAnExitSettlesAnEarlierLoss(t *testing.T) {
	const seed = 13930
	testenv.Must(t, newStory(seed, map[string]int{}).play(t.Context()))
}

func eventsToCover() []string {
	events := []string{
		string(resumed), string(blank), string(secondSession), string(newcomer), string(otherWriter),
		carriedOn, string(rule.NoticeDisplaced), midPassSuspend,
		withheldForDraft, withheldForStash, longHook, longThought,
	}
	for _, fault := range faults {
		if fault != dead {
			events = append(events, recoveredFrom(string(fault)))
		}
	}
	for _, e := range append([]ending{powerCut, shutdown}, endings...) {
		if e.leaves == dead {
			events = append(events, recoveredFrom(e.name))
		} else {
			events = append(events, e.name)
		}
	}
	return events
}

// story is one history: a machine, and the passes that are made on it.
type story struct {
	*simulated
	interval time.Duration
	// jittery is a machine whose clock is stepped at every pass.
	jittery bool
	// setBack is set once the clock has been set back by much.
	setBack bool
	// due is when something last gave cause to start the wait for a recovery over.
	due time.Duration
	// passesOwing counts the whole passes in a row that have left a line or a notice owed.
	passesOwing int
}

func newStory(seed uint64, tally map[string]int) *story {
	m := &simulated{}
	m.rand, m.tally = rand.New(rand.NewPCG(seed, 0)), tally
	m.clock = rule.Clock{Boot: "a", Wall: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC), Awake: time.Hour}
	m.policy = rule.DefaultPolicy()
	m.policy.Threshold = 5*time.Minute + m.upTo(time.Hour)
	m.policy.Cycle = time.Minute + m.upTo(20*time.Minute)
	m.policy.NoInterrupt = seed%4 == 0
	if seed%2 == 1 {
		m.policy.ToolLimit = 6*m.policy.Threshold + time.Minute
	}

	// It begins as "swarph adopt" leaves it.
	m.startClient(blank, nil)
	m.record.Clock = m.clock
	m.record.Client = rule.Client{Process: m.own.Process, Conversation: rule.Conversation{ID: m.own.conversation.id}}
	m.settled = true
	m.beginTurn(false)
	return &story{simulated: m, interval: m.policy.Cycle/2 + m.upTo(m.policy.Cycle/2), jittery: m.oneIn(8)}
}

func (s *story) play(ctx context.Context) error {
	for range passesInHistory {
		s.Sleep(s.interval)
		s.mayStepClock()
		s.mayReboot(ctx)
		s.personMayAct()
		s.waiveCarryOn()
		r, whole := s.pass(ctx)
		s.count(r)
		s.require(r.Err == nil || s.mishap, fmt.Sprint("the pass failed: ", r.Err))
		s.requireRecovery(r, whole)
		s.requireNothingOwed(whole)
		if s.wrong != nil {
			return s.wrong
		}
	}
	return nil
}

// pass runs the real pass, and reports whether it was neither killed nor suspended.
func (s *story) pass(ctx context.Context) (r Result, whole bool) {
	was := s.phase
	defer func() {
		p := recover()
		if p != nil && p != (passKilled{}) {
			panic(p)
		}
		if *showStory {
			fmt.Println(s.clock.Wall, "pid", s.own.PID, was, "|", whole, r.State, r.Action, r.Evidence, r.Err,
				"|", s.phase, s.record.Respawn.Phase)
		}
	}()
	s.ruled, s.mishap, s.suspended = "", false, false
	s.stepsToDeath, s.stepsToSuspend = 0, 0
	if s.oneIn(8) {
		s.stepsToDeath = 1 + s.rand.IntN(10)
	}
	if s.oneIn(20) {
		s.stepsToSuspend = 1 + s.rand.IntN(1+s.rand.IntN(16))
	}
	w := New(func(string) string { return "" }, nil)
	w.Policy, w.simulated = s.policy, s.simulated
	r = w.newPass().turn(ctx, "a", func() {})
	return r, !s.suspended
}

// mayStepClock has the machine sleep, or its clock be set, between two passes.
func (s *story) mayStepClock() {
	direction := time.Duration(1 - 2*s.rand.IntN(2))
	switch {
	case !s.clockIsOnRecord():
	case s.jittery:
		s.clock.Wall = s.clock.Wall.Add(direction * (3*time.Second + s.upTo(s.interval/8)))
	case s.oneIn(60):
		s.clock.Wall = s.clock.Wall.Add(direction * (time.Minute + s.upTo(10*time.Hour)))
		s.setBack = s.setBack || direction < 0
		if s.setBack {
			s.due = s.clock.Awake // Of several readings that a stamp may be, the youngest counts.
		}
	}
}

// mayReboot cuts the power, or shuts down slowly enough for a pass to see it.
func (s *story) mayReboot(ctx context.Context) {
	// A pane that was closed after the last pass of a boot looks like the shutdown's doing.
	closedUnseen := s.phase == left && !s.own.ending.traces.PersonLeft && s.record.Want != rule.Down
	if !s.oneIn(80) || closedUnseen {
		return
	}
	switch {
	case s.gone():
	case s.settled && s.oneIn(2):
		s.end(shutdown)
		s.shuttingDown = true
		s.pass(ctx)
	default:
		s.end(powerCut)
	}
	s.reboot()
	s.due = s.clock.Awake
}

func (s *story) personMayAct() {
	canType := !s.gone() && s.phase != frozen && s.screen().HasPrompt
	switch {
	case canType && s.oneIn(25):
		s.draft = draft{until: s.clock.Awake + s.anyTime(), stashed: s.oneIn(2)}
	case s.gone() && s.ownIsOnRecord() && s.oneIn(4):
		s.someoneComes()
	}
}

// someoneComes is a person, or a loop of theirs, who finds the cell's client gone.
func (m *simulated) someoneComes() {
	how := []origin{resumed, resumed, blank, newcomer, otherWriter}[m.rand.IntN(5)]
	if how == resumed && m.wanted == nil {
		how = blank
	}
	if how == resumed {
		m.displaced = nil
	}
	if how == blank && m.phase == dead && m.wanted == m.own.conversation {
		m.displaced = m.wanted
	}
	m.arrive(how)
}

// count notes the decoys that a pass has met.
func (s *story) count(r Result) {
	long := s.clock.Awake-s.began > s.policy.Threshold
	withheld := r.State == rule.Stalled && s.hasDraft()
	switch {
	case withheld && s.draft.stashed:
		s.tally[withheldForStash]++
	case withheld:
		s.tally[withheldForDraft]++
	case long && s.phase == inHook:
		s.tally[longHook]++
	case long && s.phase == thinking:
		s.tally[longThought]++
	}
}

// requireRecovery bounds how long a fault may last while nothing stands in a remedy's way.
func (s *story) requireRecovery(r Result, whole bool) {
	inOutage := s.clock.Awake < s.outageEnds
	if !whole || !s.mendable() || inOutage || s.hasDraft() || s.hasVisitor() {
		s.due = s.clock.Awake
	}
	if s.setBack {
		s.due = max(s.due, s.lastStampCameDue())
	}
	allowed := s.policy.Threshold + 2*s.policy.Cycle + 4*(s.interval+10*time.Second)
	if s.setBack && s.phase == hungCall {
		allowed += s.policy.ToolLimit
	}
	if s.record.Breaker.Open() {
		allowed += 8 * s.policy.Threshold
	}
	waited := s.clock.Awake - max(s.due, s.began)
	if waited > allowed && !s.lostItsEscape() {
		s.require(false, fmt.Sprintf("not recovered after %v: %s %s %q", waited, r.State, r.Action, r.Evidence))
	}
}

// hasVisitor reports a guest that came when the cell had no client.
func (s *story) hasVisitor() bool {
	return slices.ContainsFunc(s.live(), func(p *process) bool { return p.isGuest() && p.origin != secondSession })
}

// lastStampCameDue is when the clock last showed one of the traces' times. After it has
// been set back, an old stamp comes due again, and looks new.
func (s *story) lastStampCameDue() (awake time.Duration) {
	t := s.traces
	stamps := []time.Time{t.Journal.Progress, t.Turn.Moved, t.Turn.Prompted, t.Session.StatusSince, t.Session.Started}
	for _, agent := range t.Work.Subagents {
		stamps = append(stamps, agent.Moved)
	}
	for _, stamp := range stamps {
		if !stamp.IsZero() && !rule.InFuture(stamp, s.clock.Wall) {
			awake = max(awake, s.clock.Awake-s.clock.Wall.Sub(stamp))
		}
	}
	return awake
}

// lostItsEscape excuses a pass that was killed between recording an Escape and sending
// it. None is sent twice, and where no respawn follows, the operator is told.
func (s *story) lostItsEscape() bool {
	told := slices.ContainsFunc(s.record.Told, func(t rule.Told) bool {
		return t.Notice == rule.NoticeBlocked || t.Notice == rule.NoticeLongTool
	})
	return told && (s.phase == atMenu || s.phase == hungCall) && s.killedAtKey
}

// requireNothingOwed bounds how long a resumed conversation may wait to be told that its
// turn was cut short, and the operator to be told that another has taken its place.
func (s *story) requireNothingOwed(whole bool) {
	const mostPasses = 3
	hasTwoWriters := slices.ContainsFunc(s.live(), func(p *process) bool {
		return p != s.own && p.conversation == s.own.conversation
	})
	owesLine := s.phase == resting && s.own.conversation.mustBeTold() && !s.hasDraft() && !hasTwoWriters
	if s.gone() {
		s.displaced = nil
	}
	s.passesOwing++
	if !whole || s.mishap || !owesLine && s.displaced == nil {
		s.passesOwing = 0
	}
	if s.passesOwing > mostPasses {
		s.require(!owesLine, "never told that its turn was cut short")
		s.require(s.displaced == nil, "nobody was told that another conversation has taken its place")
	}
}

// waiveCarryOn excuses a cut-short turn whose prompt is later than its client's start, as it
// is after the clock has been set back. It then looks like a prompt that has come since.
func (s *story) waiveCarryOn() {
	if s.phase == resting && s.traces.Turn.Prompted.After(s.traces.Session.Started) {
		s.own.conversation.mayGoUntold = true
	}
}
