package rule

import "time"

// RespawnState follows a conversation from the loss of its client until another holds it.
// Each step is saved before it is taken, so the next pass can finish what a killed one began.
type RespawnState struct {
	Phase RespawnPhase `json:"phase,omitempty"`
	// Old is the client that died, or that is being replaced.
	Old ProcessID `json:"old,omitzero"`
	// Conversation is the one that has to come back, or "" if a new one will do.
	// Resume is the command with which a person can resume it.
	Conversation string `json:"conversation,omitempty"`
	Resume       string `json:"resume,omitempty"`
	// Unfinished is read before the old client is stopped, which changes the traces.
	Unfinished Unfinished `json:"unfinished,omitzero"`
	// Changed names the variables in which someone else's new client differs from the old one.
	Changed []string `json:"changed_variables,omitempty"`
	// Stopping are the processes that are being signalled. Once the client is gone,
	// nothing else may link some of them to it.
	Stopping []ProcessID `json:"stopping,omitempty"`
	// Launched is when swarph last started a client for it, and LaunchedOnBoot in which boot.
	Launched       time.Time `json:"launched,omitzero"`
	LaunchedOnBoot string    `json:"launched_on_boot,omitempty"`
	// Pane is the first process of that client's pane, once a look has seen it. It outlasts
	// the client, so it is gone only if the pane has been closed.
	Pane ProcessID `json:"pane,omitzero"`
}

// RespawnPhase is how far a respawn has got.
type RespawnPhase string

// The phases, in order.
const (
	PhaseNone RespawnPhase = ""
	// PhaseLost is a client that has died. No new one has come up, or it has had no prompt.
	PhaseLost RespawnPhase = "lost"
	// PhaseStopping ends the old client and its tools.
	PhaseStopping RespawnPhase = "stopping"
	// PhaseLaunched waits for the client that swarph has started.
	PhaseLaunched RespawnPhase = "launched"
)

// InProgress reports whether swarph is replacing the client.
func (r RespawnState) InProgress() bool { return r.Phase == PhaseStopping || r.Phase == PhaseLaunched }

// RespawnOutcome is what has come of a respawn, or of a client's death.
type RespawnOutcome int

// The outcomes.
const (
	// NoNewClient means that there is nothing to judge yet.
	NoNewClient RespawnOutcome = iota
	// CameBack is a new client on the old conversation.
	CameBack
	// Displaced is a new client on another conversation.
	Displaced
)

// RespawnOutcome judges a respawn by what has come up, whoever started it.
func (e Evidence) RespawnOutcome() RespawnOutcome {
	respawn, client := e.Record.Respawn, e.Record.Client
	isNew := e.HasOwnSession() && client.Process.ProcessID != respawn.Old
	switch {
	case respawn.Phase == PhaseNone, !isNew, len(e.Faults) > 0:
		return NoNewClient
	case respawn.Conversation == "", respawn.Conversation == client.Conversation.ID:
		return CameBack
	case e.Session.Status == "":
		return NoNewClient // It is starting, and may have yet to load the conversation.
	}
	return Displaced
}

// respawnOver reports whether the record can forget the respawn.
func (j *judge) respawnOver(v Verdict) bool {
	switch j.RespawnOutcome() {
	case CameBack:
		return !j.owesCarryOn()
	case Displaced:
		// Until the newcomer is put to use, a person may yet switch it to the old conversation.
		return j.Turn.Responded.After(j.Session.Started)
	case NoNewClient:
	}
	// A pass was killed before it could stop the old client, which has recovered since.
	oldIsWell := j.HasOwnSession() && j.Record.Client.Process.ProcessID == j.Record.Respawn.Old &&
		v.State != Stalled && v.State != Unknown
	return oldIsWell || v.State == Stopped
}

// Loss is a client that has died or is about to be stopped, and what goes with it.
type Loss struct {
	Client               ProcessID
	Conversation, Resume string
	Unfinished           Unfinished
}

// ClientLost is the first sight of a client's death.
type ClientLost Loss

func (e ClientLost) apply(r *Record) {
	r.Respawn = RespawnState{
		Phase: PhaseLost, Old: e.Client, Conversation: e.Conversation, Resume: e.Resume, Unfinished: e.Unfinished,
	}
}

// RespawnBegun comes before anything is stopped.
type RespawnBegun Loss

func (e RespawnBegun) apply(r *Record) {
	earlier := r.Respawn
	r.Apply(ClientLost(e))
	r.Want = Up
	r.Respawn.Phase = PhaseStopping
	r.Respawn.Stopping = earlier.Stopping
	r.Respawn.LaunchedOnBoot = earlier.LaunchedOnBoot
}

// Stopping comes before these processes are signalled.
type Stopping []ProcessID

func (e Stopping) apply(r *Record) { r.Respawn.Stopping = e }

// Launching comes before a new client is started.
type Launching struct {
	At     time.Time
	Origin Origin
}

func (e Launching) apply(r *Record) {
	afterReboot := r.downByReboot()
	r.Respawn.Phase = PhaseLaunched
	r.Respawn.Stopping = nil
	r.Respawn.Launched = e.At
	r.Respawn.LaunchedOnBoot = r.Clock.Boot
	if e.Origin != ByWatchdog {
		return
	}
	if afterReboot {
		r.Apply(Attempted{Kind: Respawn, At: e.At, Origin: byReboot})
		return
	}
	r.Apply(Attempted{Kind: Respawn, At: e.At, Origin: e.Origin})
	r.Breaker.RespawnsWithoutProgress++
	if r.Breaker.Open() {
		r.Breaker.Since = e.At
		r.Breaker.Tries++
	}
}

// Overtaken is a new client that something other than swarph has started during a
// respawn. It has not been given the prompt.
type Overtaken struct{}

func (Overtaken) apply(r *Record) {
	r.Respawn.Phase = PhaseLost
	r.Respawn.Stopping = nil
}

// WentBack is swarph's own client, come up with /cd in place of the prompt.
type WentBack struct{}

func (WentBack) apply(r *Record) { r.Apply(Overtaken{}) }

// SuccessorDiffers names the variables in which someone else's new client differs from the old one.
type SuccessorDiffers []string

func (e SuccessorDiffers) apply(r *Record) { r.Respawn.Changed = e }

// LossSettled leaves nothing to follow: swarph's client has come up on the old
// conversation, or a person has ended a later client.
type LossSettled struct{}

func (LossSettled) apply(r *Record) { r.Respawn = RespawnState{} }

// LostItsPlace is the end of a respawn at which another conversation came up.
type LostItsPlace struct{ Role string }

func (e LostItsPlace) apply(r *Record) {
	r.Apply(Overtaken{})
	r.tell(r.Respawn.displacedMessage(e.Role, Dead))
}

// GivingWay comes before swarph stops the client that it has just started, in favour of another.
type GivingWay struct{}

func (GivingWay) apply(r *Record) {
	r.Respawn.Phase = PhaseStopping
	r.Respawn.Old = r.Client.Process.ProcessID
}
