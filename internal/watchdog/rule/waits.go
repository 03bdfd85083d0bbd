package rule

import (
	"cmp"
	"fmt"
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

// doubled is a wait that has doubled some number of times, but no more than most.
func doubled(wait time.Duration, times, most int) time.Duration {
	return wait << min(max(times, 0), most)
}

// stampID tells one occasion from another.
func stampID(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 36) }

func (j *judge) atDialog() Verdict {
	if j.Pane.LimitMenu && !j.failure.ResetsAt.IsZero() {
		return j.atLimitMenu()
	}
	tool := cmp.Or(j.Turn.Open.Name, j.Journal.Tool)
	why := fmt.Sprintf("it has waited %s %s",
		span.Format(j.since(j.Session.StatusSince)), asks(j.Session, tool, j.Turn.Question))
	return verdict(Blocked, why).Notify(NoticeBlocked).about(stampID(j.raw.Session.StatusSince))
}

// atLimitMenu is the one dialog that swarph closes, with one Escape.
func (j *judge) atLimitMenu() Verdict {
	closed := last(j.Record.tried(CloseMenu))
	if closed.At.After(j.Session.StatusSince) {
		why := "the usage limit's menu is still open, after an Escape " + j.ago(closed.At)
		return verdict(Blocked, why).Notify(NoticeBlocked)
	}
	v := j.throttled()
	v.AtMenu = true
	return v
}

// retrying is a wait that the client itself has announced, and will end.
func (j *judge) retrying() Verdict {
	left := span.Format(j.screen.RetryEnds.Sub(j.now))
	v := verdict(Throttled, "it is waiting to retry the API, within "+left, j.lastSign())
	if j.since(j.life.At) > j.Threshold {
		return v.Notify(NoticeThrottled)
	}
	return v
}

// throttled is an error that passes with time.
func (j *judge) throttled() Verdict {
	f := j.failure
	if f.ResetsAt.After(f.At) {
		return j.atUsageLimit()
	}
	v := j.wakeAfterBackOff(verdict(Throttled, j.lastFailure()))
	lasting := f.InARow > 1 || j.since(f.At) > j.Threshold
	if lasting && j.since(j.progress()) > j.Threshold {
		v.Notice = cmp.Or(v.Notice, NoticeThrottled)
	}
	return v
}

func (j *judge) atUsageLimit() Verdict {
	reset := j.failure.ResetsAt
	when := "resets in " + span.Format(reset.Sub(j.now))
	if reset.Before(j.now) {
		when = "reset " + j.ago(reset)
	}
	clockTime := reset.In(j.now.Location()).Format("Mon 15:04")
	why := fmt.Sprintf("it is at its usage limit, which %s, at %s", when, clockTime)
	v := verdict(Throttled, why).Notify(NoticeUsageLimit).about(stampID(reset))
	v.ResetsAt = reset
	return j.wakeAt(v, reset.Add(min(selfStart, j.Threshold)))
}

// wakeAfterBackOff waits twice as long after each failure, up to the threshold.
func (j *judge) wakeAfterBackOff(v Verdict) Verdict {
	f := j.failure
	backOff := min(doubled(firstBackOff, f.InARow-1, 16), j.Threshold)
	v = v.Because(fmt.Sprintf("that is %d in a row, so the back-off is %s", f.InARow, span.Format(backOff)))
	return j.wakeAt(v, f.At.Add(backOff))
}

// wakeAt gives one wake, once it is due.
func (j *judge) wakeAt(v Verdict, due time.Time) Verdict {
	switch {
	case j.unanswered():
		return j.awaitingWake(v)
	case j.now.Before(due):
		return v
	}
	return v.say(Wake, NudgeText)
}

// needsPerson is an error that will not pass by itself.
func (j *judge) needsPerson() Verdict {
	v := verdict(Blocked, j.lastFailure()+", which needs a person")
	reported := v.Notify(NoticeBlocked).about(j.failure.Error)
	switch {
	case j.failure.cure() == byCloudLogin:
		return j.wakeAfterBackOff(reported)
	case !j.awaitsLogin():
		return reported
	case j.unanswered():
		return reported.Because(j.lastNudge())
	case j.Renewal.Credentials.After(j.failure.At):
		return v.Because("the login was renewed "+j.ago(j.Renewal.Credentials)).say(Wake, NudgeText)
	case j.goodResponseElsewhere():
		why := "a session with the same config directory had a good response " + j.ago(j.Renewal.Response)
		return v.Because(why).say(Wake, NudgeText).about(byResponse)
	}
	return reported
}

func (j *judge) awaitsLogin() bool {
	return j.failure.cure() == byLogin && j.Session.Status != StatusWaiting
}

// goodResponseElsewhere reports another session's response since this one last tried.
// Others go on getting good responses even when this one's own key is bad, so after one
// wake in vain they count only at growing intervals.
func (j *judge) goodResponseElsewhere() bool {
	wokenInVain := j.nudge.About == byResponse && j.nudge.At.After(j.progress())
	if wokenInVain && j.since(j.nudge.At) < doubled(j.Threshold, j.failure.InARow-2, 4) {
		return false
	}
	return j.Renewal.Response.After(later(j.failure.At, j.nudge.At))
}
