package rule

import "swarph/internal/message/span"

// restrain holds back the verdict's action unless the gate allows it.
func (j *judge) restrain(v Verdict) Verdict {
	switch {
	case v.Need != NeedNothing:
		return v
	case j.Record.Held:
		return v.Because("on hold until it is released").Do("").Notify("")
	case j.OnlyGuests:
		return v.Do("").Notify("")
	case v.Action == "":
		return v
	case j.Presence == Live && !j.Pane.Read:
		return v.need(NeedPane)
	}

	request := Request{Action: v.Action, Origin: ByWatchdog}
	if v.AtMenu {
		request.Action = CloseMenu
	}
	obstacles := j.gate(v.State, request)
	// The record alone cannot refuse a launch. The rehearsal may find a value in the live client.
	awaitsRehearsal := !j.Rehearsal.Read && !j.OnlyLooking
	if awaitsRehearsal {
		obstacles = without(obstacles, func(o Obstacle) bool { return o.Kind == ObstacleNotItself })
	}
	if len(obstacles) > 0 {
		return j.withhold(v, obstacles[0])
	}
	if v.Action != Respawn {
		return v
	}

	if why := j.Record.tripped(j.now); why != "" {
		why += ", so the next try is in " + span.Format(2*j.Threshold)
		v.next = why + ". To try at once: swarph watchdog release " + j.Role
		return v.Because(why).Do(OpenBreaker).Notify(NoticeBreaker).about("")
	}
	if awaitsRehearsal {
		return v.need(NeedRehearsal)
	}
	if j.Record.Breaker.Open() {
		return v.Because("the breaker is open, but allows one more try")
	}
	return v
}

func (j *judge) gate(state State, request Request) []Obstacle {
	return Gate(j.Evidence, j.Policy, state, request, j.now)
}

// withhold takes the action out of a verdict, and tells the operator what stands in its way.
func (j *judge) withhold(v Verdict, obstacle Obstacle) Verdict {
	if obstacle.Kind == ObstacleUnreadable {
		return verdict(Unknown, append([]string{obstacle.Cause}, v.Evidence...)...)
	}
	byHand := Start
	if j.Presence == Live {
		byHand = Restart
	}
	notice := obstacle.Kind.notice()
	if j.Pane.MovedOn || v.About == aboutCarryOn {
		notice = "" // The cell is in no trouble.
	}
	v.Withheld = obstacle
	why := obstacle.Explain(j.Role, byHand).Error()
	v.next = why
	if obstacle.Fix == "" && !obstacle.Forcible {
		v.next += ". To see more: swarph status " + j.Role
	}
	return v.Because(why).Do("").Notify(notice).about("")
}

// notice is how the operator hears that an obstacle has held a remedy back.
func (k ObstacleKind) notice() Notice {
	switch k {
	case ObstacleInUse:
		return NoticeUnreachable
	case ObstacleGuest, ObstacleOtherWriter:
		return NoticeDeferred
	case ObstacleBreaker:
		return NoticeBreaker
	case ObstacleRespawnOff, ObstacleUnarmed:
		return NoticeWithheld
	case ObstacleNotItself:
		return NoticeRefused
	}
	return ""
}

// lastingObstacles are those that would stand in the way of a recovery at any time tonight.
func (j *judge) lastingObstacles(v Verdict) []Obstacle {
	obstacles := j.gate(v.State, Request{Action: Respawn, Origin: ByWatchdog, anyTime: true})
	if v.State == Unknown && len(obstacles) == 0 {
		return []Obstacle{{Kind: ObstacleUnreadable, Cause: v.Evidence[0]}}
	}
	return obstacles
}
