package notify

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/spec"
)

// followRecipe sets a machine up as a section of docs/notices.md says, with a stand-in's
// address in place of the service's.
func followRecipe(m *testenv.Machine, heading, standIn string) Sender {
	m.T.Helper()
	_, section, found := strings.Cut(m.Read(testenv.Source("docs/notices.md")), "# "+heading+"\n")
	if !found {
		m.T.Fatalf("the page has no section %q", heading)
	}
	section, _, _ = strings.Cut(section, "\n#")
	section = regexp.MustCompile(`https://[^/)\s]+`).ReplaceAllString(section, standIn)

	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(section, -1) {
		path := "home/.config/swarph/config.yaml"
		if block[1] != "yaml" {
			path = "home/" + regexp.MustCompile("`~/(.+?)`").FindStringSubmatch(section)[1]
		}
		m.Write(path, block[2])
	}
	config := spec.ReadConfig(m.Getenv)
	testenv.Must(m.T, config.Fault)
	return Sender{Command: config.NotifyCmd, URL: config.NotifyURL, Environ: m.Env, Deadline: time.Minute}
}

func TestTheNtfyExample(t *testing.T) {
	server, requests := serve(t, http.StatusOK)
	mustArrive(t, followRecipe(testenv.New(t), "Notices", server.URL), Notice{Text: awkward})
	if got := <-requests; got.uri != "/a-topic-that-is-hard-to-guess" || got.body != awkward {
		t.Errorf("%+v", got)
	}
}

func TestTheTelegramRecipe(t *testing.T) {
	server, requests := serve(t, http.StatusOK)
	m := testenv.New(t)
	m.Use("curl")
	mustArrive(t, followRecipe(m, "Telegram", server.URL), Notice{Text: awkward})

	got := <-requests
	form, err := url.ParseQuery(got.body)
	testenv.Must(t, err)
	isForm := got.method == http.MethodPost && got.contentType == "application/x-www-form-urlencoded"
	hasFields := form.Get("chat_id") == "CHAT_ID" && form.Get("text") == awkward
	if !isForm || !hasFields || got.uri != "/botTOKEN/sendMessage" {
		t.Errorf("%+v", got)
	}
}

func TestTheSlackRecipe(t *testing.T) {
	server, requests := serve(t, http.StatusOK)
	m := testenv.New(t)
	m.Use("curl")
	m.Use("jq")
	mustArrive(t, followRecipe(m, "Slack", server.URL), Notice{Text: awkward})

	got := <-requests
	var payload map[string]string
	testenv.Must(t, json.Unmarshal([]byte(got.body), &payload))
	escaped := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(awkward)
	if got.uri != "/services/YOUR/WEBHOOK/PATH" || got.contentType != "application/json" || payload["text"] != escaped {
		t.Errorf("%+v", got)
	}
}

func TestARecipeFailsWhenItsServiceRefuses(t *testing.T) {
	server, _ := serve(t, http.StatusUnauthorized)
	for _, heading := range []string{"Telegram", "Slack"} {
		m := testenv.New(t)
		m.Use("curl")
		m.Use("jq")
		failure := fmt.Sprint(followRecipe(m, heading, server.URL).SendTest(t.Context()))
		testenv.MustSay(t, failure, "401")
		if strings.Contains(failure, "TOKEN") || strings.Contains(failure, "WEBHOOK") {
			t.Errorf("the secret is in the error: %s", failure)
		}
	}
}

func TestTheDesktopRecipes(t *testing.T) {
	for heading, program := range map[string]string{"A Linux desktop": "notify-send", "A Mac's desktop": "osascript"} {
		m := testenv.New(t)
		m.Script("bin/"+program, `printf '%s\n' "$@" >~/arguments`)
		m = m.With("PATH=" + m.Path("bin") + ":" + testenv.SystemPath)
		mustArrive(t, followRecipe(m, heading, ""), Notice{Text: awkward})
		if got := m.Read("home/arguments"); !strings.HasSuffix(got, "\n--\n"+awkward+"\n") {
			t.Errorf("%s got:\n%s", program, got)
		}
	}
}
