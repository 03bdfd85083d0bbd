package launch

import (
	"path"
	"slices"
	"strings"
)

// Each list below is of shell patterns for the names of variables.
const (
	// ambient variables describe the user's desktop or connection. The login shell is
	// given them, and may change them.
	ambient = `SHELL USER LOGNAME LANG LC_ALL LC_CTYPE TZ TMPDIR TMUX_TMPDIR ZDOTDIR XDG_*_HOME XDG_RUNTIME_DIR
		DBUS_SESSION_BUS_ADDRESS DISPLAY WAYLAND_DISPLAY XAUTHORITY SSH_AUTH_SOCK`

	// choosing variables pick a client's account, provider, model, proxy and tools.
	// They come back as they were, whatever the login shell says.
	choosing = `ANTHROPIC_* CLAUDE_* AWS_* AZURE_* GOOGLE_* GCLOUD_* CLOUDSDK_* CLOUD_ML_* VERTEX_*
		HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
		NODE_EXTRA_CA_CERTS NODE_TLS_REJECT_UNAUTHORIZED SSL_CERT_FILE SSL_CERT_DIR LD_PRELOAD
		MCP_* BASH_DEFAULT_* BASH_MAX_* MAX_*_TOKENS API_TIMEOUT_MS DISABLE_* ENABLE_* IS_SANDBOX USE_BUILTIN_RIPGREP
		*_API_KEY *_API_TOKEN *_ACCESS_TOKEN GH_TOKEN GH_ENTERPRISE_TOKEN GITHUB_TOKEN GITLAB_TOKEN GH_HOST GH_CONFIG_DIR
		KUBECONFIG DOCKER_HOST DOCKER_CONTEXT VIRTUAL_ENV CONDA_PREFIX`

	// transient variables are set by a client, its launcher or an editor for one
	// process, and would mislead the next.
	transient = `CLAUDE_PID CLAUDE_PROJECT_DIR CLAUDE_JOB_DIR CLAUDE_SESSION_* CLAUDE_PTY_* CLAUDE_BG_* CLAUDE_RELAUNCH_*
		CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_EXECPATH CLAUDE_CODE_SESSION_* CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_MESSAGING_*
		CLAUDE_CODE_RELAUNCH_* CLAUDE_CODE_SSE_PORT CLAUDE_CODE_INSTALLED_VIA_* ENABLE_IDE_INTEGRATION`

	// local variables belong to one shell, pane or launch of ours.
	local = `_ PWD OLDPWD SHLVL HOME PATH TERM TERM_* COLORTERM TMUX TMUX_PANE SWARPH_* CLAUDECODE [0-9]* *[^A-Za-z0-9_]*`

	// descriptive variables hold a name or a place, and never a key.
	descriptive = `*_MODEL *_MODEL_NAME *_REGION VERTEX_REGION_* *_PROFILE *_PROJECT *_PROJECT_ID *_RESOURCE *_LEVEL *_BETAS
		*_TENANT_ID *_CLIENT_ID *_WORKSPACE_ID *_ORGANIZATION_ID *_ROLE_ARN *_DIR *_FILE *_TMPDIR *_CERT *_CERTS *_CA_BUNDLE
		*_TOKENS *_MS GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG CLOUDSDK_ACTIVE_CONFIG_NAME
		CLAUDE_CODE_SHELL CLAUDE_CODE_TASK_LIST_ID NO_PROXY no_proxy LD_PRELOAD
		GH_HOST KUBECONFIG DOCKER_CONTEXT VIRTUAL_ENV CONDA_PREFIX`

	// addresses are secret when they carry a credential.
	addresses = `*_URL *_URL_* *_PROXY *_proxy DOCKER_HOST`
)

func matches(name, patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// chooses also holds a name to what a shell can export.
func chooses(name string) bool {
	return matches(name, choosing) && !matches(name, transient+" *[^A-Za-z0-9_]*")
}

// environment is a process's variables by name.
type environment map[string]string

func parseEnvironment(variables []string) environment {
	env := environment{}
	for _, variable := range variables {
		if name, value, ok := strings.Cut(variable, "="); ok {
			env[name] = value
		}
	}
	return env
}
