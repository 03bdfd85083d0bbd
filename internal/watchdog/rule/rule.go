package rule

import "time"

const (
	// These tell one "blocked" notice from another.
	aboutSuspension = "suspended"
	aboutSlowStart  = "slow start"
	// slowStart is the longest that a new client may take to come up before the operator is told.
	slowStart = 5 * time.Minute
)

// Decide gives a cell's state and what to do about it. It reads and changes nothing.
func Decide(seen Evidence, p Policy, now time.Time) Verdict {
	j := newJudge(seen, p, now)
	breakerWasOpen := j.Record.Breaker.Open()
	j.Record.noteProgress(j.progress())

	v := j.restrain(j.classify())
	if v.Need != NeedNothing {
		return v
	}
	v.role = j.Role
	if j.Ending.Lasts() && len(j.Faults) == 0 {
		v.gist = "its client " + j.Ending.Describe()
	}
	v.screen = j.screen
	v.progress = j.progress()
	v.Life = j.life
	v.Doing = j.doing(v.State)
	v.Unsure = v.Unsure || v.State == Unknown
	v.Context = j.context(v)
	v.HookGone = j.hookGone()
	v.Obstacles = j.lastingObstacles(v)
	if !v.Protected() {
		v.Unprotected = v.Obstacles[0].Error()
	}
	breakerClosed := breakerWasOpen && !j.Record.Breaker.Open()
	return j.withNews(v, breakerClosed)
}

// classify is the first half of the state table: whether the cell has a live session at all.
func (j *judge) classify() Verdict {
	switch {
	case len(j.Faults) > 0:
		return verdict(Unknown, j.Faults...)
	case j.Presence == Starting:
		return j.starting()
	case j.Presence == ExitedCleanly:
		return j.stopped(j.Whereabouts)
	case j.Presence != Live && j.Record.Want == Down:
		return j.stopped("it was stopped, and stays down until it is started")
	case j.Presence == Unseen && j.since(j.life.At) <= j.Threshold:
		return verdict(Working, j.lastSign())
	case j.Presence == Unseen:
		return verdict(Unknown, "no session of its own has been seen", j.lastSign())
	case j.Presence != Live:
		return verdict(Dead, j.Whereabouts, j.lastSign()).Do(Respawn)
	case j.Session.Suspended && !j.Pane.Read:
		return verdict(Unknown).need(NeedPane)
	case j.Session.Suspended && j.Pane.Obstacle != "":
		return j.suspended()
	}
	return j.withCarryOn(j.classifyLive())
}

// starting gives a slow start no notice until it is more likely stuck than slow.
func (j *judge) starting() Verdict {
	v := verdict(Blocked, j.Whereabouts)
	if j.since(j.Record.Respawn.Launched) <= min(j.Threshold, slowStart) {
		return v
	}
	return v.Notify(NoticeBlocked).about(aboutSlowStart)
}

// stopped needs a notice only where swarph cannot tell that a person meant it.
func (j *judge) stopped(why string) Verdict {
	stoppedBeforeItRan := j.Ending == "" && j.Record.Want == Down
	if j.Ending == EndedByPerson || j.Ending == EndedByStop || stoppedBeforeItRan {
		return verdict(Stopped, why)
	}
	return verdict(Stopped, why).Notify(NoticeStopped)
}

// suspended is a client that a person has put in the background of its shell. One that is
// stopped while it still has the pane's keyboard is frozen, and goes up the ladder.
func (j *judge) suspended() Verdict {
	v := verdict(Blocked, "its client is suspended, as by Ctrl-Z", j.lastSign())
	if j.since(j.life.At) <= j.Threshold {
		return v
	}
	v.next = "To go on: swarph attach " + j.Role + ", then fg"
	return v.Notify(NoticeBlocked).about(aboutSuspension)
}
