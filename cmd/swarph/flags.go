package main

import (
	"errors"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
)

func jsonFlag() cli.Flag { return switchFlag("json", "print JSON") }

func switchFlag(name, usage string) *cli.BoolFlag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func textFlag(name, usage string) cli.Flag { return &cli.StringFlag{Name: name, Usage: usage} }

func prometheusFlag() cli.Flag {
	return switchFlag("prometheus", "print metrics for node_exporter's textfile collector")
}

func oneFormat(ctx *cli.Context) error {
	if ctx.Bool("json") && ctx.Bool("prometheus") {
		return failure{errors.New("give --json or --prometheus, not both"), exitBadCall}
	}
	return nil
}

// span is a flag's length of time: 90s, 30m, 1h30m, or bare seconds.
type span struct {
	value *time.Duration
	// zeroOK is for a flag where no time at all makes sense.
	zeroOK bool
}

func (s span) Set(text string) error {
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d == 0 && !s.zeroOK {
		return errors.New("want a time above zero, such as 90s, 30m or bare seconds")
	}
	*s.value = d
	return nil
}

func (s span) String() string {
	if s.value == nil || *s.value == 0 && !s.zeroOK {
		return ""
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(s.value.String())
}

func spanFlag(name, usage string, value *time.Duration) *cli.GenericFlag {
	return &cli.GenericFlag{Name: name, Usage: usage, Value: &span{value: value}}
}
