package heartbeat

import (
	"bytes"
	"time"
)

const stampLength = len("2006-01-02T15:04:05Z")

// matches reports whether b starts with a pattern, in which 0 is any digit.
func matches(b []byte, pattern string) bool {
	if len(b) < len(pattern) {
		return false
	}
	for i := range len(pattern) {
		if c := b[i]; c != pattern[i] && (pattern[i] != '0' || c-'0' > 9) {
			return false
		}
	}
	return true
}

// startsWithStamp is loose, so that a stamp with a slip in it is a fault and not prose.
func startsWithStamp(b []byte) bool {
	if matches(b, "0000-00-00T00:00") {
		return true
	}
	first, _, piped := bytes.Cut(b, []byte("|"))
	return matches(b, "0000-00-00 00:00") && piped && len(bytes.Trim(first, "0123456789-+:.Z ")) == 0
}

// stampFault is what is wrong with a stamp.
type stampFault int

const (
	stampExact stampFault = iota
	// stampPlain is spelt another way, but can mean only one moment.
	stampPlain
	stampNoZone
	stampImpossible
	stampUnreadable
)

// readStamp does its own arithmetic for the exact spelling, since a census
// reads millions. FuzzStamp holds it to time.Parse.
func readStamp(b []byte) (unix int64, fault stampFault) {
	if len(b) < stampLength-1 || b[4] != '-' || b[7] != '-' || b[10] != 'T' || b[13] != ':' || b[16] != ':' {
		return 0, stampUnreadable
	}
	var worst byte
	two := func(i int) int64 {
		tens, ones := b[i]-'0', b[i+1]-'0'
		worst = max(worst, tens, ones)
		return int64(tens)*10 + int64(ones)
	}
	year, month, day, hour, minute, second := two(0)*100+two(2), two(5), two(8), two(11), two(14), two(17)
	switch {
	case worst > 9:
		return 0, stampUnreadable
	case month < 1 || month > 12 || day < 1 || hour > 23 || minute > 59 || second > 59,
		day > 28 && epochDay(year, month, day) >= epochDay(year, month+1, 1):
		return 0, stampImpossible
	case len(b) == stampLength && b[stampLength-1] == 'Z':
		return ((epochDay(year, month, day)*24+hour)*60+minute)*60 + second, stampExact
	}
	for _, zone := range [...]string{"Z07:00", "Z0700", "Z07", ""} {
		if t, err := time.Parse("2006-01-02T15:04:05"+zone, string(b)); err == nil && zone == "" {
			return 0, stampNoZone
		} else if err == nil {
			return t.Unix(), stampPlain
		}
	}
	return 0, stampUnreadable
}

// epochDay counts days since 1970. Years start in March, which puts the leap day
// last, and are moved on by one 400-year cycle, which keeps them positive.
func epochDay(year, month, day int64) int64 {
	const daysTo1970 = 719468 + 146097
	if year += 400; month < 3 {
		year, month = year-1, month+12
	}
	return year*365 + year/4 - year/100 + year/400 + (153*(month-3)+2)/5 + day - 1 - daysTo1970
}

// ParseStamp reads a time that can mean only one moment.
func ParseStamp(text string) (time.Time, bool) {
	unix, fault := readStamp([]byte(text))
	if fault > stampPlain {
		return time.Time{}, false
	}
	return time.Unix(unix, 0).UTC(), true
}

// findStamp returns where the first stamp in b begins, or -1.
func findStamp(b []byte) int {
	const toColon = len("2006-01-02T15")
	for from := toColon; from < len(b); from++ {
		colon := bytes.IndexByte(b[from:], ':')
		if colon < 0 {
			break
		}
		if from += colon; b[from-len("T15")] == 'T' && matches(b[from-toColon:], "0000-00-00T00:00") {
			return from - toColon
		}
	}
	return -1
}
