package claudetest

import (
	"encoding/json"
	"os"
	"os/exec"

	"swarph/internal/test/testenv"
)

const dummyKey = "sk-ant-dummy-key-for-the-stand-in"

// Program returns the project's own copy of the client, which "make e2e"
// installs. The claude on PATH is never used.
func Program(m *testenv.Machine) string {
	m.T.Helper()
	path := testenv.Source("build/client/node_modules/.bin/claude")
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(m.T, `the client is not installed; run "make e2e"`)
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

// Headless prepares "claude -p" in dir, allowed to run Bash.
func (a *API) Headless(m *testenv.Machine, dir string, flags ...string) *exec.Cmd {
	m.T.Helper()
	return m.With(a.Env()...).Command(dir, Program(m), append([]string{"-p", "go", "--allowedTools", "Bash"}, flags...)...)
}

// Trust answers the first-run dialogs for interactive sessions in these directories.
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
