package claude

import (
	"os"
	"testing"
	"time"

	"swarph/internal/test/testenv"
)

func TestLoginChangedIsTheFilesTime(t *testing.T) {
	m, then := testenv.New(t), time.Unix(1e9, 0)
	if got := LoginChanged(t.Context(), m.Root, m.Env); !got.IsZero() {
		t.Error(got)
	}
	testenv.Must(t, os.Chtimes(m.Write(".credentials.json", ""), then, then))
	if got := LoginChanged(t.Context(), m.Root, m.Env); !got.Equal(then) {
		t.Error(got)
	}
}

func TestTheKeychainIsAskedOnlyForAnItemsDate(t *testing.T) {
	m := testenv.New(t)
	// The hash is the start of: printf %s /Users/me/work | sha256sum
	security := m.Script("security", `case "$*" in
"find-generic-password -s Claude Code-credentials") year=2025 ;;
"find-generic-password -s Claude Code-credentials-b6542e25") year=2026 ;;
*) exit 44 ;;
esac
printf '%s\n' 'attributes:' \
	'    "cdat"<timedate>=0x3230  "20200101000000Z\000"' \
	'    "mdat"<timedate>=0x3230  "'$year'0304050607Z\000"'`)
	for dir, want := range map[string]time.Time{
		"/Users/me/.claude": time.Date(2025, 3, 4, 5, 6, 7, 0, time.UTC),
		"/Users/me/work":    time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC),
		"/Users/me/other":   {},
	} {
		if got := keychainChanged(t.Context(), security, dir, m.Env); !got.Equal(want) {
			t.Errorf("%s: got %v, want %v", dir, got, want)
		}
	}
}
