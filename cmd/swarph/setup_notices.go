package main

import (
	"context"
	"fmt"

	"swarph/internal/watchdog/spec"
)

// setUpNotices tests the ways to notify that there are, or else offers to set one up.
func (s *setup) setUpNotices(ctx context.Context, dryRun bool) error {
	sender := s.testSender(s.config, "")
	mayAsk := !s.yes && isTerminal(s.stdin)
	switch {
	case sender.Enabled() && dryRun:
		s.say("Would send a test notice.")
	case sender.Enabled():
		if err := sender.SendTest(ctx); err != nil {
			return fmt.Errorf("the test notice: %w", err)
		}
		s.say("Sent a test notice.")
	case !mayAsk:
		s.sayHowToGetNotices()
	case dryRun:
		s.say("Would offer to send notices to your phone, and send a test one.")
	default:
		return s.offerNotices(ctx)
	}
	return nil
}

// offerNotices asks for a URL until one takes a test notice, or the operator gives none.
// The URL is a secret, which is why no flag takes it.
func (s *setup) offerNotices(ctx context.Context) error {
	s.say("swarph can tell you when a session needs you. Subscribe to a topic that is hard to guess in the")
	s.say("ntfy app, and give its address here, such as https://ntfy.sh/TOPIC.")
	for {
		fmt.Fprint(s.stderr, "Address (Enter for none): ")
		url := s.readLine()
		if url == "" {
			s.sayHowToGetNotices()
			return nil
		}
		if err := s.tryURL(ctx, url); err != nil {
			s.report(err)
			continue
		}
		if err := spec.AddNotifyURL(s.env, url); err != nil {
			return err
		}
		s.config = spec.ReadConfig(s.env)
		s.say("Sent a test notice, and saved the address in %s.", s.short(spec.ConfigPath(s.env)))
		return nil
	}
}

func (s *setup) tryURL(ctx context.Context, url string) error {
	if err := spec.CheckURL(url); err != nil {
		return err
	}
	return s.sender(spec.Config{NotifyURL: url}, "").SendTest(ctx)
}

func (s *setup) sayHowToGetNotices() {
	path := s.short(spec.ConfigPath(s.env))
	s.say(`You will get no notices. To get them, set notify_url or notify_cmd under "watchdog:" in %s.`, path)
}
