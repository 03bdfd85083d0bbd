package main

import (
	"cmp"

	"swarph/internal/notify"
	"swarph/internal/watchdog/spec"
)

// sender is the ways to notify that config.yaml gives. A --notify-cmd takes the place of
// the file's command.
func (c *call) sender(config spec.Config, notifyCmd string) notify.Sender {
	return notify.Sender{
		Command: cmp.Or(notifyCmd, config.NotifyCmd),
		URL:     config.NotifyURL,
		Unknown: config.Fault,
		Environ: c.environ,
	}
}
