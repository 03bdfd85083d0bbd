package heartbeat

import (
	"bytes"
	"time"
)

const stampLength = len("2006-01-02T15:04:05Z")

// stampToMinutes is the pattern by which a stamp is recognised inside other text.
const stampToMinutes = "0000-00-00T00:00"

// Stamp spells a time as every file of a run does.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05Z") }

// ParseStamp reads a time that can mean only one moment.
func ParseStamp(text string) (time.Time, bool) {
	unix, kind := readStamp([]byte(text))
	if kind != stampExact && kind != stampOtherSpelling {
		return time.Time{}, false
	}
	return time.Unix(unix, 0).UTC(), true
}

// stampKind is how well a stamp is written.
type stampKind int

const (
	stampExact stampKind = iota
	// stampOtherSpelling has an offset or a fraction, and can mean only one moment.
	stampOtherSpelling
	stampNoZone
	stampImpossible
	stampUnreadable
)

// readStamp does its own arithmetic for the exact spelling, since a census
// reads millions. FuzzStamp holds it to time.Parse.
func readStamp(b []byte) (unix int64, kind stampKind) {
	if len(b) < stampLength-1 {
		return 0, stampUnreadable
	}
	punctuated := b[4] == '-' && b[7] == '-' && b[10] == 'T' && b[13] == ':' && b[16] == ':'
	var highestDigit byte // Any byte that is no digit gives more than 9.
	twoDigits := func(at int) int64 {
		tens, ones := b[at]-'0', b[at+1]-'0'
		highestDigit = max(highestDigit, tens, ones)
		return int64(tens)*10 + int64(ones)
	}
	year, month, day := twoDigits(0)*100+twoDigits(2), twoDigits(5), twoDigits(8)
	hour, minute, second := twoDigits(11), twoDigits(14), twoDigits(17)
	switch {
	case !punctuated || highestDigit > 9:
		return 0, stampUnreadable
	case !isDate(year, month, day) || hour > 23 || minute > 59 || second > 59:
		return 0, stampImpossible
	case len(b) == stampLength && b[stampLength-1] == 'Z':
		return epochDay(year, month, day)*24*60*60 + hour*60*60 + minute*60 + second, stampExact
	}
	return readOtherSpelling(string(b))
}

func readOtherSpelling(text string) (unix int64, kind stampKind) {
	const withoutZone = "2006-01-02T15:04:05"
	for _, zone := range [...]string{"Z07:00", "Z0700", "Z07"} {
		t, err := time.Parse(withoutZone+zone, text)
		if err == nil {
			return t.Unix(), stampOtherSpelling
		}
	}
	if _, err := time.Parse(withoutZone, text); err == nil {
		return 0, stampNoZone
	}
	return 0, stampUnreadable
}

func isDate(year, month, day int64) bool {
	if month < 1 || month > 12 || day < 1 {
		return false
	}
	return day <= 28 || epochDay(year, month, day) < epochDay(year, month+1, 1)
}

// epochDay counts days since 1970. Years start in March, which puts the leap day
// last, and are moved on by one 400-year cycle, which keeps them positive.
func epochDay(year, month, day int64) int64 {
	const daysTo1970 = 719468 + 146097
	year += 400
	if month < 3 {
		year--
		month += 12
	}
	daysToYear := year*365 + year/4 - year/100 + year/400
	daysToMonth := (153*(month-3) + 2) / 5
	return daysToYear + daysToMonth + day - 1 - daysTo1970
}

// matches reports whether b starts with a pattern, in which 0 is any digit.
func matches(b []byte, pattern string) bool {
	if len(b) < len(pattern) {
		return false
	}
	for i := range len(pattern) {
		fitsDigit := pattern[i] == '0' && '0' <= b[i] && b[i] <= '9'
		if b[i] != pattern[i] && !fitsDigit {
			return false
		}
	}
	return true
}

// startsWithStamp is loose, so that a stamp with a mistake in it is a fault and not prose.
func startsWithStamp(b []byte) bool {
	if matches(b, stampToMinutes) {
		return true
	}
	// A sentence may start with a date and a time too, so that form must fill a field.
	first, _, piped := bytes.Cut(b, []byte("|"))
	onlyTime := len(bytes.Trim(first, "0123456789-+:.Z ")) == 0
	return matches(b, "0000-00-00 00:00") && piped && onlyTime
}

// findStamp returns where the first stamp in b begins, or -1. It goes from colon to colon.
func findStamp(b []byte) int {
	const toT, toColon = len("2006-01-02"), len("2006-01-02T15")
	for begin := 0; begin+toColon < len(b); begin++ {
		skipped := bytes.IndexByte(b[begin+toColon:], ':')
		if skipped < 0 {
			break
		}
		begin += skipped
		if b[begin+toT] == 'T' && matches(b[begin:], stampToMinutes) {
			return begin
		}
	}
	return -1
}
