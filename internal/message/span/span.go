// Package span reads and writes lengths of time. It stands apart from message so
// that the watchdog's rule, which may not reach the operating system, can use it.
package span

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Format writes a length of time in its two largest units: 45s, 12m, 3h05m, 2d04h.
func Format(d time.Duration) string {
	seconds := int64(max(d, 0) / time.Second)
	minutes := seconds / 60
	hours := minutes / 60
	switch {
	case minutes < 2:
		return fmt.Sprintf("%ds", seconds)
	case hours < 1:
		return fmt.Sprintf("%dm", minutes)
	case hours < 24:
		return fmt.Sprintf("%dh%02dm", hours, minutes%60)
	default:
		return fmt.Sprintf("%dd%02dh", hours/24, hours%24)
	}
}

// Parse reads 90s, 30m, 1h30m or bare seconds. zeroOK allows no time at all.
func Parse(text string, zeroOK bool) (time.Duration, error) {
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || (d == 0 && !zeroOK) {
		return 0, errors.New("want a time above zero, such as 90s, 30m or bare seconds")
	}
	return d, nil
}
