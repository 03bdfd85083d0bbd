package rule

import "time"

// Decide gives a cell's state and what to do about it. It reads and changes nothing.
func Decide(seen Evidence, p Policy, now time.Time) Verdict {
	j := newJudge(seen, p, now)
	wasOpen := j.Record.Breaker.Open()
	j.Record.noteProgress(j.progress())

	v := j.restrain(j.classify())
	if v.Need != NeedNothing {
		return v
	}
	v.role, v.screen, v.progress = j.Role, j.screen, j.progress()
	v.Life, v.Doing, v.Unsure = j.life, j.doing(v.State), v.Unsure || v.State == Unknown
	v.Context, v.Unprotected, v.HookGone = j.context(v), j.unprotected(v), j.hookGone()
	return j.withNews(v, wasOpen && !j.Record.Breaker.Open())
}

// classify is the first half of the state table: whether the cell has a live session at all.
func (j *judge) classify() Verdict {
	respawning := j.Record.Respawn.Begun && !j.CameAndWent
	switch {
	case len(j.Faults) > 0:
		return verdict(Unknown, j.Faults...)
	case j.Presence == Starting:
		return verdict(Blocked, j.Whereabouts).Notify(NoticeBlocked)
	case j.Presence == ExitedCleanly && !respawning:
		return verdict(Stopped, j.Whereabouts).Notify(NoticeStopped)
	case j.Presence != Live && j.Record.Want == Down:
		return verdict(Stopped, "it was stopped, and stays down until it is started").Notify(NoticeStopped)
	case j.Presence == Unseen && j.since(j.life.At) <= j.Threshold:
		return verdict(Working, j.lastSign())
	case j.Presence == Unseen:
		return verdict(Unknown, "no session of its own has been seen", j.lastSign())
	case j.Presence != Live:
		return verdict(Dead, j.Whereabouts, j.lastSign()).Do(Respawn)
	}
	return j.classifyLive()
}
