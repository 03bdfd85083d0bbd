package main

import (
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"swarph/internal/message/span"
)

func switchFlag(name, usage string, value *bool) *cli.BoolFlag {
	return &cli.BoolFlag{Name: name, Usage: usage, Destination: value, DisableDefaultText: true}
}

func textFlag(name, usage string, value *string) *cli.StringFlag {
	return &cli.StringFlag{Name: name, Usage: usage, Destination: value}
}

func jsonFlag(value *bool) cli.Flag { return switchFlag("json", "print JSON", value) }

// format is the flags that choose how a report is printed.
type format struct{ json, prometheus bool }

func (f *format) flags() []cli.Flag {
	return []cli.Flag{
		jsonFlag(&f.json),
		switchFlag("prometheus", "print metrics for node_exporter's textfile collector", &f.prometheus),
	}
}

func (f *format) check() error {
	if f.json && f.prometheus {
		return failure{errors.New("give --json or --prometheus, not both"), exitBadCall}
	}
	return nil
}

// optional is a flag's text, for a flag where "" is not the same as leaving it out.
type optional struct {
	text  string
	given bool
}

func (o *optional) Set(text string) error {
	o.text, o.given = text, true
	return nil
}

func (o *optional) String() string { return o.text }

func optionalFlag(name, usage string, value *optional) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage, Value: value}
}

// duration is a flag's length of time.
type duration struct {
	value *time.Duration
	// zeroOK is for a flag where no time at all makes sense.
	zeroOK bool
}

func (d duration) Set(text string) (err error) {
	*d.value, err = span.Parse(text, d.zeroOK)
	return err
}

func (d duration) String() string {
	if d.value == nil || (*d.value == 0 && !d.zeroOK) {
		return ""
	}
	// Go writes two hours as "2h0m0s".
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.value.String())
}

func spanFlag(name, usage string, value *time.Duration) *cli.GenericFlag {
	return &cli.GenericFlag{Name: name, Usage: usage, Value: &duration{value: value}}
}

// absolutePath is a flag's file, made absolute so that a service finds it too.
type absolutePath struct{ value *string }

func (p absolutePath) Set(text string) (err error) {
	*p.value = text
	if text != "" {
		*p.value, err = filepath.Abs(text)
	}
	return err
}

func (p absolutePath) String() string {
	if p.value == nil {
		return ""
	}
	return *p.value
}

func pathFlag(name, usage string, value *string) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage, Value: &absolutePath{value}, TakesFile: true}
}
