package claude

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"swarph/internal/test/testenv"
)

const ping = "[swarph] Watchdog check: carry on, and take any waiting work."

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func fixtures(t testing.TB, path string) map[string]string {
	archive, err := txtar.ParseFile(testenv.Source("testdata/" + path + ".txtar"))
	testenv.Must(t, err)
	files := map[string]string{}
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
	}
	return files
}

// parseCapture splits a fixture. Its first line has the cursor's row, and its column
// unless that is the prompt's first.
func parseCapture(t testing.TB, capture string) (screen string, cursor Cursor) {
	t.Helper()
	first, screen, _ := strings.Cut(capture, "\n")
	_, err := fmt.Sscan(first+" 2", &cursor.Y, &cursor.X)
	testenv.Must(t, err)
	return screen, cursor
}

func readCapture(t *testing.T, capture string) Screen {
	t.Helper()
	screen, cursor := parseCapture(t, capture)
	return ReadScreen(strings.Split(screen, "\n"), cursor)
}

// mustShow compares all but the digest's value: "some" stands for any. A prompt's mode
// is "default" unless the table says otherwise.
func mustShow(t *testing.T, file string, screens map[string]Screen) {
	t.Helper()
	captures := fixtures(t, "screens/"+file)
	for name, want := range screens {
		got := readCapture(t, captures[name])
		if got.Output != "" {
			got.Output = "some"
		}
		if want.HasPrompt {
			want.Mode = cmp.Or(want.Mode, "default")
		}
		if got != want {
			t.Errorf("%s %s:\n got %+v\nwant %+v", file, name, got, want)
		}
	}
}

func TestReadScreen(t *testing.T) {
	queued := squeeze(ping)
	second := "secondmessage" + strings.Repeat("thatwrapsaround", 8)
	for _, renderer := range []string{"fullscreen", "default"} {
		mustShow(t, renderer, map[string]Screen{
			"stream-2":     {HasPrompt: true, Output: "some"},
			"hang-1":       {HasPrompt: true},
			"hang-2":       {HasPrompt: true},
			"queued":       {HasPrompt: true, Queued: queued},
			"queued-two":   {HasPrompt: true, Queued: queued + second},
			"mcp-queued":   {HasPrompt: true, Queued: queued, Tokens: 1, Output: "some"},
			"retry":        {HasPrompt: true, Retry: 2 * time.Hour},
			"retry-queued": {HasPrompt: true, Retry: 2 * time.Hour, Queued: queued},
			"menu":         {LimitMenu: true},
			"menu-closed":  {HasPrompt: true},
			"five-hour":    {HasPrompt: true},
		})
	}
	pasted := "[swarph]" + strings.Repeat("wordbyword,", 27) + "wordbyword."
	mustShow(t, "other", map[string]Screen{
		"paragraph-1":       {HasPrompt: true, Tokens: 16},
		"paragraph-2":       {HasPrompt: true, Tokens: 40, Output: "some"},
		"retry-53s":         {HasPrompt: true, Retry: 54 * time.Second},
		"login":             {HasPrompt: true},
		"vim-insert":        {HasPrompt: true, Queued: queued, Inserting: true},
		"vim-normal":        {HasPrompt: true, Queued: queued},
		"vim-pasted":        {HasPrompt: true, Typed: pasted, Output: "some"},
		"parked-list":       {},
		"parked-list-typed": {},
		"parked-open":       {HasPrompt: true, Queued: queued},
		"calm-hang":         {HasPrompt: true},
		"calm-queued":       {HasPrompt: true, Tokens: 42, Queued: queued},
		"calm-retry":        {HasPrompt: true, Retry: 8 * time.Minute, Output: "some"},
		"question":          {},
		"permission":        {},
		"quotation":         {HasPrompt: true, Output: "some"},
	})
}

// The rows are as tmux captured them from client 2.1.358.
func TestWhatIsTyped(t *testing.T) {
	const none = "(no prompt)"
	for rows, want := range map[string]string{
		"\x1b[39m❯\u00a0\x1b[7m":                                                     "",
		"\x1b[38;5;248m❯\u00a0\x1b[7m\x1b[39m \x1b[0m\x1b[39m\x1b[49m":               "",
		"❯\u00a0\x1b[7m\x1b[39mP\x1b[0;2m\x1b[39m\x1b[49mress up to edit":            "",
		"\x1b[39m❯\u00a0draft here\x1b[7m":                                           "drafthere",
		"\x1b[39m❯\u00a0\x1b[7md\x1b[0m\x1b[39m\x1b[49mraft":                         "draft",
		"\x1b[39m❯\u00a0\x1b[7md\x1b[0m":                                             "d",
		"❯\u00a0\x1b[38;2;2;2;2mtrue \x1b[38;5;2mcolour":                             "truecolour",
		"\x1b[39m❯\u00a0\x1b[7m \x1b[0m\x1b[39m\x1b[49m\n  second line":              "secondline",
		"!\u00a0\x1b[7m\x1b[39m \x1b[0m":                                             none,
		" Do you want to proceed?\n \x1b[38;5;153m❯\x1b[39m 1. Yes\n   2. No\x1b[0m": none,
		"❯\u00a0\x1b[7mM\x1b[0;2message @general-purpose…":                           none,
		"❯ an earlier prompt":                                                        none,
	} {
		screen := readCapture(t, "2\n❯ old\n\x1b[38;5;244m────\n"+rows+"\n\x1b[0m────\n  ? for shortcuts")
		got := screen.Typed
		if !screen.HasPrompt {
			got = none
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", rows, got, want)
		}
	}
	if ReadScreen([]string{"────", "❯\u00a0", "────", "$ "}, Cursor{X: 2, Y: 3}).HasPrompt {
		t.Error("the box that an exited client left above a shell was taken for a prompt")
	}
}

func TestTheFooterGivesThePermissionMode(t *testing.T) {
	mustShow(t, "prompts", map[string]Screen{
		"manual":       {HasPrompt: true, Mode: "default"},
		"accept-edits": {HasPrompt: true, Mode: "acceptEdits"},
		"plan":         {HasPrompt: true, Mode: "plan"},
		"bypass":       {HasPrompt: true, Mode: "bypassPermissions"},
		"auto":         {HasPrompt: true, Mode: "auto"},
		"dont-ask":     {HasPrompt: true, Mode: "dontAsk"},
		"shell":        {},
	})
	for footer, want := range map[string]string{
		"  ⏵⏵ bypass, says a status line\n  ⏸ plan mode on": "plan",
		"  my plan mode on\n  ? for shortcuts":              "",
		"  ⏵⏵ newfangled mode on":                           "",
	} {
		if got := readCapture(t, "1\n────\n❯\u00a0\n────\n"+footer).Mode; got != want {
			t.Errorf("%q: got %q, want %q", footer, got, want)
		}
	}
}

func TestAStashedDraftIsSeen(t *testing.T) {
	captures := fixtures(t, "screens/prompts")
	for name, capture := range captures {
		if got := readCapture(t, capture).Stashed; got != strings.HasPrefix(name, "stashed") {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestThePromptIsReadWhateverTheColoursWidthAndName(t *testing.T) {
	queued := Screen{HasPrompt: true, Mode: "acceptEdits", Queued: "helloqueued"}
	draft := queued
	draft.Typed, draft.MayBeHint = "abc", true
	narrow := queued
	narrow.TokensCrowdedOut = true
	mustShow(t, "prompts", map[string]Screen{
		"plain-named":            {HasPrompt: true, Mode: "acceptEdits"},
		"plain-try-again":        {HasPrompt: true, Mode: "acceptEdits"},
		"plain-queued":           queued,
		"plain-name-fills-rule":  queued,
		"plain-name-cut":         queued,
		"plain-20-columns":       narrow,
		"plain-default-renderer": {HasPrompt: true, Mode: "auto", Queued: "squeued", Tokens: 199},
		"plain-draft":            draft,
	})
	typedHint := readCapture(t, fixtures(t, "screens/prompts")["plain-draft-like-hint"])
	if typedHint.Typed != "Pressuptoeditqueuedmessages" || typedHint.MayBeHint {
		t.Errorf("a draft with the cursor at its end: %+v", typedHint)
	}
}

func TestAHintIsNoDraftInAnyThemeFocusedOrNot(t *testing.T) {
	captures := fixtures(t, "screens/prompts")
	for name, want := range map[string]string{
		"dark-ansi-hint":       "",
		"dark-ansi-unfocused":  "",
		"dark-ansi-command":    "/compact",
		"light-ansi-hint":      "",
		"light-ansi-unfocused": "",
		"light-ansi-command":   "/compact",
		"plain-unfocused":      "",
	} {
		got := readCapture(t, captures[name])
		if !got.HasPrompt || got.Typed != want || got.MayBeHint || !strings.HasSuffix(got.Queued, "queued") {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestTheSpinnerGivesTokensAndHooks(t *testing.T) {
	captures := fixtures(t, "screens/spinners")
	for name, want := range map[string]Screen{
		"thinking":              {Tokens: 92},
		"thinking-long":         {Tokens: 1200},
		"thinking-narrow":       {TokensCrowdedOut: true},
		"writing":               {Tokens: 98},
		"compacting":            {Tokens: 126},
		"reduced-motion":        {Tokens: 102},
		"text":                  {},
		"stop-hooks":            {Tokens: 1, Hook: "Stop hook"},
		"stop-hooks-50-columns": {Tokens: 1, Hook: "Stop hook"},
		"stop-hooks-30-columns": {Hook: "Stop hook", TokensCrowdedOut: true},
		"prompt-hook":           {Hook: "UserPromptSubmit hook"},
		"tool-hook":             {Tokens: 1, Hook: "PostToolUse hook"},
		"hook-with-message":     {Tokens: 2, Hook: "hook"},
		"compact-hook":          {Hook: "PreCompact hook"},
	} {
		got := readCapture(t, captures[name])
		sameCount := got.Tokens == want.Tokens && got.TokensCrowdedOut == want.TokensCrowdedOut
		if !got.HasPrompt || !sameCount || got.Hook != want.Hook {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestOnlyOutputChangesTheDigest(t *testing.T) {
	for _, renderer := range []string{"fullscreen", "default"} {
		captures := fixtures(t, "screens/"+renderer)
		groupOf := map[string]string{}
		for _, group := range []string{
			"stream-1", "stream-2", "stream-3", "mcp-0 mcp-1 mcp-2 mcp-3 mcp-queued", "agent-1 agent-2", "agent-pinged",
		} {
			names := strings.Fields(group)
			first := readCapture(t, captures[names[0]]).Output
			if other, taken := groupOf[first]; taken || first == "" {
				t.Errorf("%s: %s has the digest %q, as %q has", renderer, group, first, other)
			}
			groupOf[first] = group
			for _, name := range names[1:] {
				if readCapture(t, captures[name]).Output != first {
					t.Errorf("%s: %s differs from %s", renderer, name, names[0])
				}
			}
		}
	}
}

func TestAnnouncedWait(t *testing.T) {
	for status, want := range map[string]time.Duration{
		"✻ API error · retrying in 1h 5m · attempt 1/300": 66 * time.Minute,
		"✻ API error · Retrying in 2d (resets 9am)":       72 * time.Hour,
		"✻ API error · retrying in 0s · attempt 2/10":     time.Second,
		"✻ API error · retrying in a while":               0,
		"✻ No response · retrying, waiting up to 10m":     0,
	} {
		if got := spinner(status).retry(); got != want {
			t.Errorf("%s: %v", status, got)
		}
	}
}

func FuzzReadScreen(f *testing.F) {
	for _, file := range []string{"fullscreen", "other", "prompts", "spinners"} {
		for _, capture := range fixtures(f, "screens/"+file) {
			screen, cursor := parseCapture(f, capture)
			f.Add(screen, cursor.X, cursor.Y)
		}
	}
	f.Fuzz(func(t *testing.T, capture string, x, y int) {
		s := ReadScreen(strings.Split(capture, "\n"), Cursor{x, y})
		consistent := s.HasPrompt && !s.LimitMenu || s == Screen{LimitMenu: s.LimitMenu}
		squeezed := s.Typed == squeeze(s.Typed) && s.Queued == squeeze(s.Queued)
		if !consistent || !squeezed || s.Retry < 0 || s.Tokens < 0 {
			t.Errorf("%+v", s)
		}
	})
}
