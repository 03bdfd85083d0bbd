package notify

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"swarph/internal/test/testenv"
)

// awkward is a text that a shell, curl or a chat service could take for more than text.
const awkward = `@api "waits" \n for <b>&amp; $(touch ran) 'x' 100% – é. To answer: swarph attach api`

type request struct{ method, uri, title, contentType, body string }

// serve stands in for a service that answers every request with one status.
func serve(t *testing.T, status int) (*httptest.Server, chan request) {
	t.Helper()
	testenv.Need(t, "curl")
	requests := make(chan request, 8)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- request{r.Method, r.RequestURI, r.Header.Get("Title"), r.Header.Get("Content-Type"), string(body)}
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	return server, requests
}

func mustArrive(t *testing.T, sender Sender, n Notice) {
	t.Helper()
	sender.Deadline = time.Minute
	if arrived, err := sender.Send(t.Context(), n); !arrived || err != nil {
		t.Fatalf("arrived: %v, error: %v", arrived, err)
	}
}

func TestTheURLGetsTheTextAsItIs(t *testing.T) {
	server, requests := serve(t, http.StatusOK)
	mustArrive(t, Sender{URL: server.URL + "/topic?auth=a[1-2]"}, Notice{Text: awkward + "\nurl = x"})
	want := request{"POST", "/topic?auth=a[1-2]", title(), "text/plain; charset=utf-8", awkward + `\nurl = x`}
	if got := <-requests; got != want || len(requests) != 0 {
		t.Errorf("got %+v and %d more, want %+v", got, len(requests), want)
	}
}

func TestALongTextStaysAMessage(t *testing.T) {
	server, requests := serve(t, http.StatusOK)
	mustArrive(t, Sender{URL: server.URL}, Notice{Text: strings.Repeat("é", maxBody)})
	if body := (<-requests).body; len(body) > maxBody || !utf8.ValidString(body) || !strings.HasSuffix(body, "é...") {
		t.Errorf("%d bytes: %q", len(body), body)
	}
}

func TestTheURLIsInNoArgumentVariableOrFile(t *testing.T) {
	server, _ := serve(t, http.StatusOK)
	m := testenv.New(t)
	m.Write("home/.curlrc", "trace-ascii = "+m.Path("home/trace")+"\n")
	spy := fmt.Sprintf(`{ echo "$@"; env; } >%s; exec %s "$@"`, m.Path("seen"), testenv.Need(t, "curl"))
	m.Script("bin/curl", spy)
	t.Setenv("PATH", m.Path("bin"))

	mustArrive(t, Sender{URL: server.URL + "/s3cret", Environ: m.Env}, Notice{Text: "hello"})
	if seen := m.Read("seen"); strings.Contains(seen, "s3cret") || !strings.Contains(seen, "--config") {
		t.Error(seen)
	}
	if files := m.Snapshot("home", "tmp"); len(files) != 1 {
		t.Errorf("it wrote files: %v", files)
	}
}

func TestAFailureNamesItsCauseAndNotTheURL(t *testing.T) {
	refusing, _ := serve(t, http.StatusForbidden)
	redirecting, _ := serve(t, http.StatusMovedPermanently)
	gone, _ := serve(t, http.StatusOK)
	gone.Close()
	for base, want := range map[string]string{
		refusing.URL:    "HTTP status 403",
		redirecting.URL: "HTTP status 301",
		gone.URL:        "no connection could be made",
	} {
		arrived, err := Sender{URL: base + "/s3cret", Deadline: time.Minute}.Send(t.Context(), Notice{Text: "hello"})
		text := fmt.Sprint(err)
		testenv.MustSay(t, text, want)
		if arrived || strings.Contains(text, "s3cret") || strings.Contains(text, "127.0.0.1") {
			t.Errorf("arrived: %v, error: %v", arrived, err)
		}
	}

	t.Setenv("PATH", t.TempDir())
	testenv.MustSay(t, fmt.Sprint(Sender{URL: refusing.URL}.SendTest(t.Context())), "curl is not installed")
}

func TestTheCommandGetsTheDetailsAsVariables(t *testing.T) {
	m := testenv.New(t)
	sender := Sender{
		Command: `printf '%s\n' "$SWARPH_CELL" "$SWARPH_NOTICE" "$SWARPH_STATE" "$MORE" "$SWARPH_MESSAGE" >got`,
		Environ: m.Env,
	}
	mustArrive(t, sender, Notice{
		Cell: "api", Kind: "guest", State: "idle", Text: awkward, Dir: m.Home, Variables: []string{"MORE=more"},
	})
	if got := m.Read("home/got"); got != "api\nguest\nidle\nmore\n"+awkward+"\n" {
		t.Error(got)
	}
}

func TestOneWayThatWorksIsEnoughAndTheOtherIsReported(t *testing.T) {
	working, _ := serve(t, http.StatusOK)
	broken, _ := serve(t, http.StatusBadGateway)
	for want, sender := range map[string]Sender{
		"sh exited 3: no route": {URL: working.URL, Command: "echo no route >&2; exit 3", Deadline: time.Minute},
		"HTTP status 502":       {URL: broken.URL, Command: "true", Deadline: time.Minute},
	} {
		arrived, err := sender.Send(t.Context(), Notice{Text: "hello"})
		testenv.MustSay(t, fmt.Sprint(arrived, " ", err), "true ", want)
	}
}

func TestANoticeFailsWhileTheWaysAreUnknown(t *testing.T) {
	sender := Sender{ConfigFault: errors.New("config.yaml:3: bad")}
	arrived, err := sender.Send(t.Context(), Notice{Text: "hello"})
	if arrived || !errors.Is(err, sender.ConfigFault) || !sender.Enabled() {
		t.Errorf("arrived: %v, error: %v", arrived, err)
	}
}
