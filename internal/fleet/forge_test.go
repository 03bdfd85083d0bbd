package fleet_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"

	"swarph/internal/test/testenv"
)

// forgeStandIn answers the real gh for acme/app, on a socket of the test's own.
type forgeStandIn struct {
	mu    sync.Mutex
	pulls []string
	// fail, if set, answers in the stand-in's place for as long as it returns true.
	fail     func(http.ResponseWriter, *http.Request) bool
	requests string
}

func (r *fleetRun) withForge() *forgeStandIn {
	r.Use("gh")
	f := &forgeStandIn{}
	listener, err := net.Listen("unix", r.Path("forge.sock"))
	testenv.Must(r.t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: f}}
	server.Start()
	r.t.Cleanup(server.Close)
	r.Write("gh/config.yml", "http_unix_socket: "+r.Path("forge.sock")+"\n")
	r.Env = append(r.Env, "GH_CONFIG_DIR="+r.Path("gh"), "GH_TOKEN=dummy")
	return f
}

// open adds a pull request from a branch of one repository to acme/app.
func (f *forgeStandIn) open(branch, from, updated string) {
	f.openTo("acme/app", branch, from, updated)
}

func (f *forgeStandIn) openTo(to, branch, from, updated string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pulls = append(f.pulls, fmt.Sprintf(`{"number":%d,"title":"A change","updated_at":%q,"head":{"ref":%q,"repo":{"full_name":%q}},"base":{"repo":{"full_name":%q}}}`,
		100+len(f.pulls), updated, branch, from, to))
}

// asked returns the requests since it was last called, each followed by a space.
func (f *forgeStandIn) asked() (requests string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	requests, f.requests = f.requests, ""
	return requests
}

func (f *forgeStandIn) failWith(fail func(http.ResponseWriter, *http.Request) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fail = fail
}

func (f *forgeStandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	f.requests += r.URL.RequestURI() + " "
	fail, pulls := f.fail, f.pulls
	f.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if fail != nil && fail(w, r) {
		return
	}
	path := strings.TrimPrefix(r.URL.Path, "/repos/acme/app/")
	body, found := map[string]string{
		"issues/7":  `{"state":"open","pull_request":{"merged_at":null}}`,
		"issues/8":  `{"state":"closed","pull_request":{"merged_at":"2026-01-01T00:00:00Z"}}`,
		"issues/9":  `{"state":"closed","pull_request":{"merged_at":null}}`,
		"pulls/9":   `{"state":"closed","merged_at":null}`,
		"issues/10": `{"state":"closed"}`,
		"issues/11": `{"state":"open"}`,
		"issues/12": `{"state":"closed","pull_request":{}}`,
		"pulls/12":  `{"state":"closed","merged_at":"2026-01-01T00:00:00Z"}`,
	}[path]
	if path == "pulls" {
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		if page = max(page, 1); page*100 < len(pulls) {
			w.Header().Set("Link", fmt.Sprintf(`<https://api.github.com/repos/acme/app/pulls?state=open&per_page=100&page=%d>; rel="next"`, page+1))
		}
		body = "[" + strings.Join(pulls[(page-1)*100:min(page*100, len(pulls))], ",") + "]"
	} else if !found {
		w.WriteHeader(http.StatusNotFound)
		body = `{"message":"Not Found"}`
	}
	fmt.Fprint(w, body)
}
