// Package span reads and writes lengths of time. It stands apart from message so
// that the watchdog's rule, which may not reach the operating system, can use it.
package span

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// Format writes a length of time in its two largest units: 45s, 12m, 3h05m, 2d04h.
func Format(d time.Duration) string {
	twoDigits := func(n int) string { return strconv.Itoa(100 + n)[1:] }
	switch s := int(max(d, 0) / time.Second); {
	case s < 120:
		return strconv.Itoa(s) + "s"
	case s < 3600:
		return strconv.Itoa(s/60) + "m"
	case s < 86400:
		return strconv.Itoa(s/3600) + "h" + twoDigits(s/60%60) + "m"
	default:
		return strconv.Itoa(s/86400) + "d" + twoDigits(s/3600%24) + "h"
	}
}

// Parse reads 90s, 30m, 1h30m or bare seconds. zeroOK allows no time at all.
func Parse(text string, zeroOK bool) (time.Duration, error) {
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d == 0 && !zeroOK {
		return 0, errors.New("want a time above zero, such as 90s, 30m or bare seconds")
	}
	return d, nil
}
