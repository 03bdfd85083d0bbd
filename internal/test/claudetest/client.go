package claudetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"swarph/internal/test/testenv"
)

const dummyKey = "sk-ant-dummy-key-for-the-stand-in"

// Variables that change what a client does about an API error.
const (
	NoRetries    = "CLAUDE_CODE_MAX_RETRIES=0"
	KeepRetrying = "CLAUDE_CODE_RETRY_WATCHDOG=1"
)

// Program returns the project's own copy of the client, which "make e2e"
// installs, or the one at SWARPH_TEST_CLIENT. The claude on PATH is never used.
func Program(m *testenv.Machine) string {
	m.T.Helper()
	path := cmp.Or(os.Getenv("SWARPH_TEST_CLIENT"), "build/client/node_modules/.bin/claude")
	if !filepath.IsAbs(path) {
		path = testenv.Source(path)
	}
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(m.T, "there is no client at "+path+`; run "make e2e"`)
	}
	return path
}

// Env is what a client needs in order to talk to the API and nothing else.
func (a *API) Env() []string {
	return []string{
		"SHELL=/bin/bash", "LANG=C.UTF-8", "ANTHROPIC_API_KEY=" + dummyKey, "ANTHROPIC_BASE_URL=" + a.URL,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
	}
}

// LoginEnv is Env without the key, for a client that has a Login.
func (a *API) LoginEnv() []string {
	return slices.DeleteFunc(a.Env(), func(variable string) bool { return strings.HasSuffix(variable, dummyKey) })
}

// Login stores a made-up subscription in a config directory, with a new token each time.
func Login(m *testenv.Machine, configDir string) {
	m.T.Helper()
	const login = `{"claudeAiOauth":{"accessToken":"dummy-%d","refreshToken":"dummy","expiresAt":%d,` +
		`"scopes":["user:inference","user:profile"],"subscriptionType":"max"}}`
	expires := time.Now().Add(24 * time.Hour)
	m.Write(configDir+"/.credentials.json", fmt.Sprintf(login, serial.Add(1), expires.UnixMilli()))
}

// HungTool is the one tool of HungServer.
const HungTool = "mcp__slow__wait"

// HungServer returns the flags that give a client an MCP server which never answers
// a call. They allow the call, and Bash.
func HungServer(m *testenv.Machine) []string {
	m.T.Helper()
	server := m.Write("mcp/server.sh", `while read -r request; do
	case $request in
	*'"initialize"'*)
		answer='"result":{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},'
		answer=$answer'"serverInfo":{"name":"slow","version":"1"}}' ;;
	*'"tools/list"'*) answer='"result":{"tools":[{"name":"wait","inputSchema":{"type":"object"}}]}' ;;
	*'"tools/call"'* | *'"notifications/'*) continue ;;
	*) answer='"error":{"code":-32601,"message":"no such method"}' ;;
	esac
	id=${request##*'"id":'}
	echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%[,\}]*},$answer}"
done
`)
	servers := fmt.Sprintf(`{"mcpServers":{"slow":{"command":"/bin/sh","args":[%s]}}}`, quote(server))
	config := m.Write("mcp/config.json", servers)
	return []string{"--mcp-config", config, "--allowedTools", "Bash", HungTool}
}

// Headless prepares "claude -p" in dir, allowed to run Bash.
func (a *API) Headless(m *testenv.Machine, dir string, flags ...string) *exec.Cmd {
	m.T.Helper()
	args := append([]string{"-p", "go", "--allowedTools", "Bash"}, flags...)
	return m.With(a.Env()...).Command(dir, Program(m), args...)
}

// Trust answers the first-run dialogs for interactive sessions in these directories.
// Call it before any client runs: a live one saves the same file, and may undo it.
func Trust(m *testenv.Machine, dirs ...string) {
	m.T.Helper()
	projects := map[string]json.RawMessage{}
	for _, dir := range dirs {
		projects[m.Path(dir)] = json.RawMessage(`{"hasTrustDialogAccepted":true}`)
	}
	trusted, err := json.Marshal(projects)
	testenv.Must(m.T, err)
	m.Write("home/.claude.json", `{"hasCompletedOnboarding":true,"customApiKeyResponses":{"approved":["`+
		dummyKey[len(dummyKey)-20:]+`"]},"projects":`+string(trusted)+`}`)
}
