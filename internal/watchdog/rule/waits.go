package rule

import (
	"cmp"
	"strconv"
	"time"

	"swarph/internal/message/span"
)

const (
	firstBackOff = 2 * time.Minute
	// selfStart is how long after a limit's reset the client gets to go on by itself.
	// It takes about 90 seconds.
	selfStart = 3 * time.Minute
	// byResponse marks a wake for another session's good response.
	byResponse = "response"
)

func (j *judge) atDialog() Verdict {
	limited, closed := !j.failure.ResetsAt.IsZero() && !j.OnlyGuests, last(j.Record.tried(CloseMenu))
	switch {
	case limited && !j.Pane.Read:
		return verdict(Unknown).need(NeedPane)
	case limited && j.Pane.LimitMenu && closed.At.After(j.Session.StatusSince):
		return verdict(Blocked, "the usage limit's menu is still open, after an Escape "+j.ago(closed.At)).Notify(NoticeBlocked)
	case limited && j.Pane.LimitMenu:
		v := j.throttled()
		v.AtMenu = true
		return v
	}
	why := "it has waited " + span.Format(j.since(j.Session.StatusSince)) + " " + asks(j.Session, cmp.Or(j.Turn.Open.Name, j.Journal.Tool), j.Turn.Question)
	return verdict(Blocked, why).Notify(NoticeBlocked).about(stampID(j.raw.Session.StatusSince))
}

// stampID tells one occasion from another.
func stampID(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 36) }

// retrying is a wait that the client itself has announced, and will end.
func (j *judge) retrying() Verdict {
	v := verdict(Throttled, "it is waiting to retry the API, within "+span.Format(j.screen.RetryEnds.Sub(j.now)), j.lastSign())
	if j.since(j.life.At) > j.Threshold {
		return v.Notify(NoticeThrottled)
	}
	return v
}

func (j *judge) throttled() Verdict {
	f := j.failure
	backOff := min(firstBackOff<<min(max(f.InARow-1, 0), 16), j.Threshold)
	v, due := verdict(Throttled, j.lastFailure()+" ("+strconv.Itoa(f.InARow)+" in a row); the back-off is "+span.Format(backOff)), f.At.Add(backOff)
	switch {
	case f.ResetsAt.After(f.At):
		reset := "resets in " + span.Format(f.ResetsAt.Sub(j.now))
		if f.ResetsAt.Before(j.now) {
			reset = "reset " + j.ago(f.ResetsAt)
		}
		v = verdict(Throttled, "it is at its usage limit, which "+reset+", at "+f.ResetsAt.In(j.now.Location()).Format("Mon 15:04")).Notify(NoticeUsageLimit).about(stampID(f.ResetsAt))
		v.ResetsAt, due = f.ResetsAt, f.ResetsAt.Add(min(selfStart, j.Threshold))
	case j.since(j.progress()) > j.Threshold && (f.InARow > 1 || j.since(f.At) > j.Threshold):
		v = v.Notify(NoticeThrottled)
	}
	switch {
	case j.unanswered():
		return j.awaitingWake(v)
	case !j.now.Before(due):
		return v.say(Wake, NudgeText)
	}
	return v
}

// needsPerson is an error that will not pass. A login can be renewed from elsewhere.
// Other sessions go on getting good responses even when this one's own key is bad, so
// after the first, those count only at growing intervals.
func (j *judge) needsPerson() Verdict {
	v := verdict(Blocked, j.lastFailure()+", which needs a person")
	tried := newest(Sign{At: j.failure.At}, Sign{At: j.nudge.At}).At
	tooSoon := j.nudge.About == byResponse && j.nudge.At.After(j.progress()) && j.since(j.nudge.At) < j.Threshold<<min(max(j.failure.InARow-2, 0), 4)
	switch {
	case j.failure.Error != "authentication_failed":
	case j.unanswered():
		v = v.Because(j.lastNudge())
	case !j.Renewal.Read:
		return v.need(NeedRenewal)
	case j.Renewal.Credentials.After(j.failure.At):
		return v.Because("the login was renewed "+j.ago(j.Renewal.Credentials)).say(Wake, NudgeText)
	case j.Renewal.Response.After(tried) && !tooSoon:
		return v.Because("a session with the same config directory had a good response "+j.ago(j.Renewal.Response)).say(Wake, NudgeText).about(byResponse)
	}
	return v.Notify(NoticeBlocked).about(j.failure.Error)
}
