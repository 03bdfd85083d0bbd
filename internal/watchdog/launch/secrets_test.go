package launch

import (
	"strings"
	"testing"
)

func TestWhichVariablesAreStored(t *testing.T) {
	for want, variables := range map[bool][]string{
		true: {
			"AWS_PROFILE=work",
			"ANTHROPIC_MODEL=us.anthropic.claude-sonnet-4-5-20250929-v1:0",
			"CLAUDE_CODE_USE_BEDROCK=1",
			"ANTHROPIC_API_KEY=",
			"ANTHROPIC_BASE_URL=https://gateway.example:8443/anthropic/v1/",
			"https_proxy=proxy.example:3128",
			"NO_PROXY=localhost,.example",
			"MAX_THINKING_TOKENS=31999",
			"GOOGLE_APPLICATION_CREDENTIALS=/etc/keys/work.json",
			"DOCKER_HOST=unix:///run/docker.sock",
			"DATABASE_URL=postgres://localhost/scratch",
			"DRY_RUN=1",
			"NODE_ENV=production",
			"EDITOR=code --wait",
			"DEBUG_CFLAGS=-march=nocona -isystem /opt/conda/include",
			"GOPATH=/usr/go:/nowhere/go",
		},
		false: {
			"ANTHROPIC_API_KEY=1234",
			"CLAUDE_CODE_CLIENT_KEY_PASSPHRASE=no",
			"ANTHROPIC_CUSTOM_HEADERS=X-Team: a",
			"CLAUDE_CODE_NEWER=text",
			"HTTPS_PROXY=http://me:pw@proxy.example",
			"http_proxy=me:pw@proxy.example:3128",
			"ANTHROPIC_BASE_URL=https://gateway.example/?k=1",
			"ANTHROPIC_BASE_URL=https://gateway.example/a81f03c9/v1",
			"ANTHROPIC_BASE_URL=https://gateway.example/#x",
			`GOOGLE_APPLICATION_CREDENTIALS={"type":"service_account"}`,
			"ANTHROPIC_MODEL=sk-ant-pasted-by-mistake",
			"DATABASE_URL=postgres://me:pw@localhost/scratch",
			"MYSQL_PWD=123456",
			"DB_PASS=123456",
			"NTFY_URL=https://ntfy.example/mytopic",
			"STRIPE=/9j4AAQ/SkZJRgAB+AQ",
			"CONNECT=/usr/bin/mysql -pswordfish",
			"ANYTHING=swordfish",
			"MYSQL_FLAGS=-uroot -pswordfish",
			"CURL_FLAGS=-u me:swordfish",
			"DOCKER_ENV=DB_PASS=swordfish",
			"GOFLAGS=-ldflags=-X=main.pwd=swordfish",
		},
	} {
		for _, variable := range variables {
			name, value, _ := strings.Cut(variable, "=")
			if isPlain(name, value) != want {
				t.Errorf("%s: want plain = %v", variable, want)
			}
		}
	}
}

func TestWhichFlagValuesAreSecret(t *testing.T) {
	for want, values := range map[bool][]string{
		false: {
			"Use few tokens. The key is brevity.",
			"Bash(git *)",
			"https://plugins.example/a.zip",
			`{"env":{"AWS_PROFILE":"work"},"permissions":{"deny":["Read(./secrets/**)"]}}`,
			`{"mcpServers":{"a":{"command":"npx","args":["-y","@scope/server"]}}}`,
			`{"mcpServers":{"b":{"url":"https://mcp.example/sse"}}}`,
		},
		true: {
			"https://me:pw@plugins.example/a.zip",
			"https://plugins.example/a.zip?sig=1",
			"password: swordfish",
			`{"env": {"A": "b"`,
			`{"env":{"DATABASE":"b"}}`,
			`{"apiKeyHelper":"echo abc"}`,
			`{"a":{"args":["--token","abc"]}}`,
			`{"a":{"args":["postgres://me:pw@db/x"]}}`,
			`{"a":{"url":"https://mcp.example/s/Zm9v1x2/sse"}}`,
			`{"a":{"oauth":{"clientSecret":"x"}}}`,
		},
	} {
		for _, value := range values {
			if isSecretValue("--settings", value, nil) != want {
				t.Errorf("%s: want secret = %v", value, want)
			}
		}
	}
}

func TestACountOfTokensIsNoSecret(t *testing.T) {
	if isSecretValue("--max-thinking-tokens", "8000", nil) || !isSecretValue("--token", "8000", nil) {
		t.Error("want only the second to be secret")
	}
}
