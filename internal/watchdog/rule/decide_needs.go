package rule

// missingEvidence names the next costly piece of evidence that could change a live
// session's verdict. Each piece is read only when it could.
func (j *judge) missingEvidence(v Verdict) Need {
	busy := j.Session.Status == StatusBusy
	switch {
	case !j.Pane.Read && j.paneMatters():
		return NeedPane
	case busy && !j.Work.Read && j.workMatters():
		return NeedWork
	case busy && v.State == Stalled && j.screenMayBeMoving():
		return NeedMotion
	case v.State == Idle && j.Pending == PendingUnread && j.mayAskForWork() && !j.unanswered():
		return NeedPending
	case v.State == Blocked && !j.Renewal.Read && j.awaitsLogin() && !j.unanswered():
		return NeedRenewal
	}
	return NeedNothing
}

// paneMatters reports that the screen could decide the state. At rest it can only show
// what became of a line that was typed.
func (j *judge) paneMatters() bool {
	return !j.OnlyGuests && (!j.Session.Status.AtRest() || j.nudge.At.After(j.life.At))
}

// workMatters reports that subagents, the worktree or a call that the transcript does not
// show could decide the state.
func (j *judge) workMatters() bool {
	pastToolLimit := j.ToolLimit > 0 && j.since(j.activity.At) > j.ToolLimit
	return j.quiet() || pastToolLimit || j.answeredAboutSubagent() || j.failedWhileBusy()
}

// screenMayBeMoving reports that the screen shows part of a response, and has not been
// seen to stand still for long enough.
func (j *judge) screenMayBeMoving() bool {
	showsResponse := j.Pane.Output != "" || j.Pane.Tokens > 0
	seenStill := j.Pane.Watched || j.since(j.screen.Since) >= j.Pane.StillTime()
	return showsResponse && !seenStill && !j.onlyAnsweredPing()
}
