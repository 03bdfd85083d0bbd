package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"swarph/internal/fleet/heartbeat"
	"swarph/internal/testenv"
)

// fleetRun is a run directory with a real clone of a real bare remote.
type fleetRun struct {
	*testenv.Machine
	t     *testing.T
	start time.Time
}

func newFleetRun(t *testing.T, files string) *fleetRun {
	t.Parallel()
	m := testenv.New(t).With("GIT_CONFIG_NOSYSTEM=1")
	m.Use("git")
	m.Write("home/.gitconfig", "[user]\nname = lane\nemail = lane@example.com\n[init]\ndefaultBranch = main\n")
	r := &fleetRun{Machine: m, t: t, start: time.Now()}
	r.sh("-9h", "git init -q --bare remote.git; git clone -q remote.git repos/app; cd repos/app; echo one >file; git add file; git commit -qm first; git push -q origin main")
	for _, file := range txtar.Parse([]byte(files)).Files {
		words, text := strings.Fields(file.Name), r.dated(string(file.Data))
		if slices.Contains(words, "crlf") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		if slices.Contains(words, "bom") {
			text = "\ufeff" + text
		}
		if slices.Contains(words, "utf16") {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		}
		if slices.Contains(words, "append") {
			text = m.Read(words[0]) + text
		}
		m.Write(words[0], text)
	}
	return r
}

// dated turns each {-40m} into the time that long before the test began.
func (r *fleetRun) dated(text string) string {
	return regexp.MustCompile(`\{[-+]\d+[hm]( \w+)?\}`).ReplaceAllStringFunc(text, func(mark string) string {
		offset, spelling, _ := strings.Cut(strings.Trim(mark, "{}"), " ")
		d, _ := time.ParseDuration(offset)
		switch at := r.start.Add(d); spelling {
		case "fraction":
			return at.UTC().Format("2006-01-02T15:04:05.000Z")
		case "offset":
			return at.In(time.FixedZone("", -5*3600)).Format(time.RFC3339)
		default:
			return heartbeat.Stamp(at)
		}
	})
}

// sh runs a script whose commits are dated that long ago.
func (r *fleetRun) sh(ago, script string) string {
	r.t.Helper()
	return r.With("GIT_COMMITTER_DATE="+r.dated("{"+ago+"}")).Output(".", "/bin/sh", "-ec", script)
}

func (r *fleetRun) age(path string, by time.Duration) {
	testenv.Must(r.t, os.Chtimes(r.Path(path), r.start.Add(-by), r.start.Add(-by)))
}

// fleet runs a command that must exit with a code, and returns all that it printed.
func (r *fleetRun) fleet(code int, args ...string) string {
	r.t.Helper()
	got := r.Swarph(".", append([]string{"fleet"}, args...)...)
	if got.Code != code {
		r.t.Fatalf("fleet %q: exit %d, want %d\n%s%s", args, got.Code, code, got.Stdout, got.Stderr)
	}
	return got.Stdout + got.Stderr
}

// pingedAgo moves the last ping back in time.
func (r *fleetRun) pingedAgo(ago string) {
	log := strings.SplitAfter(r.Read("run/monitor.jsonl"), "\n")
	last := &log[len(log)-2]
	*last = strings.Replace(*last, gjson.Get(*last, "time").Str, r.dated("{"+ago+"}"), 1)
	r.Write("run/monitor.jsonl", strings.Join(log, ""))
}

func (r *fleetRun) mustBe(name, class string, flags ...string) gjson.Result {
	r.t.Helper()
	got := r.Swarph(".", append([]string{"fleet", "census", "--json"}, flags...)...)
	lane := gjson.Get(got.Stdout, `lanes.#(lane=="`+name+`")`)
	if lane.Get("class").Str != class {
		r.t.Fatalf("%s is not %s:\n%s%s", name, class, got.Stdout, got.Stderr)
	}
	return lane
}

func mustSay(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// snapshot is the contents and mtime of every file under some directories.
func (r *fleetRun) snapshot(dirs ...string) map[string]string {
	files := map[string]string{}
	for _, dir := range dirs {
		testenv.Must(r.t, filepath.Walk(r.Path(dir), func(path string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				files[path] = fmt.Sprintf("%x %v", sha256.Sum256([]byte(r.Read(path))), info.ModTime())
			}
			return err
		}))
	}
	return files
}

// forgeStandIn answers the real gh for acme/app, on a socket of the test's own.
type forgeStandIn struct {
	mu    sync.Mutex
	pulls []string
	// fail, if set, answers in the stand-in's place for as long as it returns true.
	fail     func(http.ResponseWriter, *http.Request) bool
	requests []string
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

func (f *forgeStandIn) open(branch, repo, updated string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pulls = append(f.pulls, fmt.Sprintf(`{"number":%d,"title":"A change","updated_at":%q,"head":{"ref":%q,"repo":{"full_name":%q}}}`,
		100+len(f.pulls), updated, branch, repo))
}

func (f *forgeStandIn) failWith(fail func(http.ResponseWriter, *http.Request) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fail = fail
}

func (f *forgeStandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	f.requests = append(f.requests, r.URL.RequestURI())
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
