package store

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/tidwall/gjson"

	"swarph/cellyaml"
	"swarph/internal/file"
)

// Extract is the part of the log that bears on the time since some moment.
type Extract struct {
	// Lines are in order of time. Each cell's begin before that moment, with the
	// lines since it came into the state that it was then in.
	Lines []Line
	// Begins is the time of the oldest line that is kept.
	Begins time.Time
	// Unread counts the lines since that moment that are damaged, or from a newer swarph.
	Unread int
}

// Series is whose a line is. A dry run tells a story of its own.
type Series struct {
	Role   cellyaml.Role
	DryRun bool
}

// Series is whose the line is.
func (l Line) Series() Series { return Series{l.Role, l.DryRun} }

// ReadLog reads the log and its rotated part. A missing log has no lines.
func (f Files) ReadLog(since time.Time) (x Extract, err error) {
	// It reads to the end, since a clock that was set back leaves newer lines further up.
	earlier, changed := map[Series]string{}, map[Series]bool{}
	err = file.LogBackward(f.Log, math.MaxInt64, func(text []byte) bool {
		// What was appended after a torn line shares a line with it.
		start := max(bytes.LastIndex(text, []byte(`{"v":`)), 0)
		recent, whole := x.Begins.IsZero() || !x.Begins.Before(since), text[start:]
		at := gjson.GetBytes(whole, "time").Time()
		series := Series{cellyaml.Role(gjson.GetBytes(whole, "role").Str), bytes.Contains(whole, []byte(`"dry_run":true`))}
		if !at.IsZero() && at.Before(since) && changed[series] {
			x.Begins = at
			return true
		}
		line, ok := decode(whole)
		if recent && (!ok || start > 0) {
			x.Unread++
		}
		if !ok {
			return true
		}
		if x.Begins = line.Time; line.Time.Before(since) && line.ByPass() {
			state, seen := earlier[series]
			earlier[series], changed[series] = line.State, seen && state != line.State
		}
		if !line.Time.Before(since) || line.ByPass() && !changed[series] {
			x.Lines = append(x.Lines, line)
		}
		return true
	})
	slices.Reverse(x.Lines)
	sort.SliceStable(x.Lines, func(i, j int) bool { return x.Lines[i].Time.Before(x.Lines[j].Time) })
	return x, err
}

func decode(text []byte) (line Line, ok bool) {
	err := json.Unmarshal(text, &line)
	_, badRole := cellyaml.ParseRole(string(line.Role))
	return line, err == nil && badRole == nil && line.Version == logVersion && !line.Time.IsZero()
}
