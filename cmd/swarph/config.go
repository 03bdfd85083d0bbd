package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"swarph/internal/message"
	"swarph/internal/message/span"
	"swarph/internal/notify"
	"swarph/internal/watchdog"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/spec"
)

// applyConfig gives a watchdog the settings of config.yaml.
func (c *call) applyConfig(w *watchdog.Watchdog, config spec.Config) {
	times := config.Policy(rule.DefaultPolicy())
	w.Policy.Threshold = times.Threshold
	w.Policy.Cycle = times.Cycle
	w.Policy.ToolCeiling = times.ToolCeiling
	w.Policy.ToolLimit = times.ToolLimit
	w.Machine.Defaults = config.Settings
	w.Notifier = c.sender(config, "")
}

// sender is the ways to notify that config.yaml gives. A --notify-cmd takes the place of
// the file's command.
func (c *call) sender(config spec.Config, notifyCmd string) notify.Sender {
	return notify.Sender{
		Command:     cmp.Or(notifyCmd, config.NotifyCmd),
		URL:         config.NotifyURL,
		ConfigFault: config.Fault,
		Environ:     c.environ,
		Deadline:    watchdog.DefaultDeadline,
	}
}

// testSender sends a test notice as the installed service would send a real one, with its
// --notify-cmd and --deadline. A notifyCmd takes the place of the service's.
func (c *call) testSender(config spec.Config, notifyCmd string) notify.Sender {
	job, _ := c.serviceManager().Job()
	sender := c.sender(config, cmp.Or(notifyCmd, job.Value("--notify-cmd")))
	if deadline, err := span.Parse(job.Value("--deadline"), false); err == nil {
		sender.Deadline = deadline
	}
	return sender
}

// reportBadConfig runs before every command. The command still runs, since many do not
// depend on the file, and the others then leave every cell alone.
func (c *call) reportBadConfig(*cli.Context) error {
	if c.config.Fault != nil {
		const consequence = "until the file is mended, this command and any new watchdog leave every cell alone"
		c.report(message.WithHint(c.config.Fault, consequence))
	}
	return nil
}
