package launch

import (
	"fmt"
	"strings"
	"testing"

	"swarph/internal/test/testenv"
)

func TestConfinedOrWrappedIsNeverStartedBare(t *testing.T) {
	for line, want := range map[string]string{
		"setpriv --no-new-privs claude":                 "ran confined (no_new_privs)",
		"unshare --map-root-user --net claude":          "its own net namespace, its own user namespace",
		"timeout --foreground 60 claude":                "ran under timeout",
		"sh ../wrap":                                    "ran under wrap",
		"bash -o pipefail -e ../wrap":                   "ran under wrap",
		"env ../wrap":                                   "ran under wrap",
		`env claude --settings '{"env":{"A":"other"}}'`: "a secret in --settings",
	} {
		t.Run(line, func(t *testing.T) {
			c := newCell(t)
			testenv.Need(t, strings.Fields(line)[0])
			if strings.HasPrefix(line, "unshare") && testenv.Run(t, c.Command(".", "unshare", "--map-root-user", "true")).Code != 0 {
				testenv.Missing(t, "user namespaces are switched off")
			}
			c.Script("home/wrap", "claude; :")
			r := c.first(line)
			testenv.MustSay(t, fmt.Sprint(Check(r)), want)
			c.mustRefuse(r, want, "watchdog: {command: ...}")
			r.Command = line
			// The mark stays, in case the command is taken away again.
			testenv.MustSay(t, fmt.Sprint(c.respawn(r).captured.Obstacles), want)
		})
	}
}

func TestOrdinaryClientsAreNotFlagged(t *testing.T) {
	for _, line := range []string{"exec claude", "bash -l -i -c 'claude; :'", "bash --rcfile /dev/null -ic 'claude; :'", "sh -c 'claude; :'", "../shim", "node ../cli-wrapper.cjs"} {
		t.Run(line, func(t *testing.T) {
			c := newCell(t)
			if strings.HasPrefix(line, "node") {
				line = testenv.Need(t, "node") + line[len("node"):]
			}
			c.Script("home/shim", "exec claude")
			c.Write("home/cli-wrapper.cjs", `require("child_process").spawnSync("claude", {stdio: "inherit"})`)
			testenv.Must(t, Check(c.first(line)))
		})
	}
}

func TestLimitsOfTheWholeServerAreNotTheClients(t *testing.T) {
	c := newCell(t)
	c.Output(".", testenv.Need(t, "setpriv"), "--no-new-privs", "tmux", "-S", c.server.Socket, "-f", "/dev/null", "new-session", "-d", "sleep 60")
	testenv.Must(t, Check(c.first("claude")))
}

func TestSecretsInFlagsAreNotKept(t *testing.T) {
	c := newCell(t)
	r := c.first("ANTHROPIC_AUTH_TOKEN=" + key + ` claude --append-system-prompt 'use ` + key + `' --settings='{"model":"opus"}'` +
		` --mcp-config a.json '{"mcpServers":{"x":{"headers":{"X":"y"}}}}'`)
	testenv.MustSay(t, fmt.Sprint(Check(r)), "--append-system-prompt", "--mcp-config")
	r.Force = true
	c.mustRun(c.respawn(r), `--settings={"model":"opus"}`)
}

func TestWhichValuesAreStored(t *testing.T) {
	for want, variables := range map[bool][]string{
		true: {
			"AWS_PROFILE=work", "ANTHROPIC_MODEL=us.anthropic.claude-sonnet-4-5-20250929-v1:0", "CLAUDE_CODE_USE_BEDROCK=1", "ANTHROPIC_API_KEY=",
			"ANTHROPIC_BASE_URL=https://gateway.example:8443/anthropic/v1/", "https_proxy=proxy.example:3128", "NO_PROXY=localhost,.example",
			"MAX_THINKING_TOKENS=31999", "GOOGLE_APPLICATION_CREDENTIALS=/keys/work.json", "DOCKER_HOST=unix:///run/docker.sock",
		},
		false: {
			"ANTHROPIC_API_KEY=1234", "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE=no", "ANTHROPIC_CUSTOM_HEADERS=X-Team: a", "CLAUDE_CODE_NEWER=text",
			"HTTPS_PROXY=http://me:pw@proxy.example", "http_proxy=me:pw@proxy.example:3128", "ANTHROPIC_BASE_URL=https://gateway.example/?k=1",
			"ANTHROPIC_BASE_URL=https://gateway.example/a81f03c9/v1", "ANTHROPIC_BASE_URL=https://gateway.example/#x",
			`GOOGLE_APPLICATION_CREDENTIALS={"type":"service_account"}`, "ANTHROPIC_MODEL=sk-ant-pasted-by-mistake",
		},
	} {
		for _, variable := range variables {
			if name, value, _ := strings.Cut(variable, "="); !chooses(name) || isPlain(name, value) != want {
				t.Errorf("%s: want plain = %v", variable, want)
			}
		}
	}
	for want, values := range map[bool][]string{
		false: {
			"Use few tokens. The key is brevity.", "Bash(git *)", "https://plugins.example/a.zip",
			`{"env":{"AWS_PROFILE":"work"},"permissions":{"deny":["Read(./secrets/**)"]}}`,
			`{"mcpServers":{"a":{"command":"npx","args":["-y","@scope/server"]},"b":{"url":"https://mcp.example/sse"}}}`,
		},
		true: {
			"https://me:pw@plugins.example/a.zip", "https://plugins.example/a.zip?sig=1", "password: swordfish", `{"env": {"A": "b"`,
			`{"env":{"DATABASE":"b"}}`, `{"apiKeyHelper":"echo abc"}`, `{"a":{"args":["--token","abc"]}}`,
			`{"a":{"args":["postgres://me:pw@db/x"]}}`, `{"a":{"url":"https://mcp.example/s/Zm9v1x2/sse"}}`, `{"a":{"oauth":{"clientSecret":"x"}}}`,
		},
	} {
		for _, value := range values {
			if isSecretValue("--settings", value, nil) != want {
				t.Errorf("%s: want secret = %v", value, want)
			}
		}
	}
}
