package probe

import (
	"fmt"
	"os"
	"testing"
	"time"

	"swarph/internal/claude"
	"swarph/internal/test/testenv"
	"swarph/internal/tmux"
)

func TestAParkedSessionIsOpenOnlyInThePaneThatShowsIt(t *testing.T) {
	for name, tc := range map[string]struct {
		unwatched, anotherIsOpen bool
		title                    string
		want                     bool
	}{
		"the only one that is open":  {want: true},
		"open nowhere":               {unwatched: true, title: "✳ ours"},
		"two are open, ours is here": {anotherIsOpen: true, title: "✳ ours", want: true},
		"the other is here":          {anotherIsOpen: true, title: "✳ theirs"},
		"the title does not say":     {anotherIsOpen: true},
	} {
		dir := t.TempDir()
		testenv.Must(t, os.Mkdir(dir+"/sessions", 0o700))
		// This process stands for the other session's client.
		other := fmt.Sprintf(`{"pid":%d,"sessionId":"other","kind":"bg","unwatched":%t,"startedAt":%d}`,
			os.Getpid(), !tc.anotherIsOpen, time.Now().Add(time.Second).UnixMilli())
		testenv.Must(t, os.WriteFile(fmt.Sprintf("%s/sessions/%d.json", dir, os.Getpid()), []byte(other), 0o600))

		ours := claude.Session{ConfigDir: dir, Name: "ours", Background: true, Unwatched: tc.unwatched}
		if got := isOpenIn(tmux.Pane{Title: tc.title}, ours); got != tc.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestTextIsTheClientsOwnOnlyIfNoKeyFollowedThePrompt(t *testing.T) {
	enter := time.Unix(1e9, 0)
	for name, tc := range map[string]struct {
		lastKey time.Time
		turn    time.Duration
		want    bool
	}{
		"no key since the Enter": {enter, time.Minute, true},
		"a key during the turn":  {enter.Add(20 * time.Second), time.Minute, false},
		"a key after it":         {enter.Add(time.Hour), time.Minute, false},
		"too short to tell":      {enter, time.Second, false},
		"no time on record":      {time.Time{}, time.Minute, false},
	} {
		session := claude.Session{Prompted: enter, StatusSince: enter.Add(tc.turn)}
		if got := untouchedSincePrompt(tc.lastKey, session); got != tc.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}
