package doctor

import (
	"context"
	"time"

	"swarph/internal/message/span"
	"swarph/internal/watchdog/adopt"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/spec"
)

// notices says whether the operator would hear of a trouble.
func (e *examination) notices(ctx context.Context) (checks []Check) {
	where := "notify_url or notify_cmd in " + spec.ConfigPath(e.env)
	if e.TestNotice != nil {
		checks = append(checks, e.testNotice(ctx, where))
	}

	if failure := FailingNotices(e.reports, adopt.NoticeFailure(e.env)); failure.Cause != "" {
		checks = append(checks, failedNotice(failure))
	}

	cells := e.cover(e.toWatch())
	if len(cells.watched) == 0 {
		return checks
	}
	// A running watchdog reads config.yaml again before each pass.
	inConfig := e.Config.NotifyCmd != "" || e.Config.NotifyURL != ""
	unheard := cells.where(func(w rule.Watch) bool { return !w.CanNotify && !inConfig })
	if len(unheard) > 0 {
		check := warning("there is no way to notify you, so a cell that needs you would wait until you look")
		checks = append(checks, check.withAdvice("set "+where+", or run swarph setup, which asks"))
	}
	return orElse(checks, fine("the watchdog has a way to notify you, and no notice is failing"))
}

// failedNotice is a fault while a notice is waiting, and otherwise a warning.
func failedNotice(failure rule.NoticeFailure) Check {
	const howToTry = "To try it: swarph doctor --test-notice"
	age := span.Format(time.Since(failure.Since))
	if failure.Waiting {
		check := broken("notices have been failing for %s: %s", age, failure.Cause)
		return check.withAdvice("mend the command or the URL; the watchdog then sends what is waiting. " + howToTry)
	}
	check := warning("a way to notify you failed %s ago, though no notice is waiting: %s", age, failure.Cause)
	return check.withAdvice("mend the command or the URL; this warning lasts for a day. " + howToTry)
}

func (e *examination) testNotice(ctx context.Context, where string) Check {
	if !e.TestNotice.Enabled() {
		return broken("there is no way to send a test notice").withAdvice("set " + where)
	}
	if err := e.TestNotice.SendTest(ctx); err != nil {
		return broken("the test notice failed: %v", err).withAdvice("mend the command or the URL, and try again")
	}
	return fine("a test notice was sent; see that it has reached you")
}
