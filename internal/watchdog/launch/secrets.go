package launch

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"swarph/internal/file"
	"swarph/internal/parallel"
)

// Shell patterns for the names of variables whose values can be judged.
const (
	// descriptiveVariables hold a name, a place or a program's options.
	descriptiveVariables = `*_MODEL *_MODEL_NAME *_REGION VERTEX_REGION_* *_PROFILE *_PROJECT *_PROJECT_ID *_RESOURCE
		*_LEVEL *_BETAS *_TENANT_ID *_CLIENT_ID *_WORKSPACE_ID *_ORGANIZATION_ID *_ROLE_ARN *_DIR *_FILE *_MS
		*_ENV *_ENVIRONMENT *_STAGE *_MODE *_VERSION *_ARCH CLOUDSDK_ACTIVE_CONFIG_NAME CLAUDE_CODE_SHELL
		CLAUDE_CODE_TASK_LIST_ID NO_PROXY no_proxy LD_PRELOAD KUBECONFIG DOCKER_CONTEXT PGDATABASE PGUSER
		SWARPH_SELF SWARPH_CELL USER USERNAME LOGNAME NAME HOSTNAME HOST HOSTTYPE OSTYPE MACHTYPE VENDOR GROUP
		LANG LANGUAGE LC_* TZ DISPLAY WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS WSL_DISTRO_NAME
		EDITOR VISUAL PAGER *_EDITOR *_PAGER MANPAGER LESS PATH MANPATH PYTHONPATH DEBUG RUST_LOG
		NODE_OPTIONS GOOS GOARCH GODEBUG GORACE RUSTUP_TOOLCHAIN CC CXX CMAKE_ARGS BUILD build_alias host_alias
		CFLAGS CXXFLAGS CPPFLAGS LDFLAGS FFLAGS FORTRANFLAGS DEBUG_*FLAGS GOFLAGS CGO_*FLAGS RUSTFLAGS MAKEFLAGS
		VIRTUAL_ENV_PROMPT CONDA_PROMPT_MODIFIER CONDA_TOOLCHAIN_* FNM_LOGLEVEL FNM_VERSION_FILE_STRATEGY
		XML_CATALOG_FILES MKL_INTERFACE_LAYER _CONDA_PYTHON_SYSCONFIGDATA_NAME`

	// addressVariables are secret only when they carry a credential.
	addressVariables = `*_URL *_URL_* *_URI *_PROXY *_proxy *_HOST PGHOST *_ENDPOINT *_MIRROR`
)

// Regular expressions.
const (
	secretWord = `(?i)key|token|secret|passw|passphrase|credential|bearer|authorization|cookie`
	// secretName also covers the short forms that the names of variables use.
	secretName = secretWord + `|pass|pwd?($|_)|pin($|_)|otp|salt|hook|ntfy|notify`
	// plainSwitch is a value too small to be a key.
	plainSwitch = `(?i)^(\d{0,7}|true|false|yes|no|on|off|auto(:\d+)?)$`
	// plainAddress has no user, no query, and only short words in its path.
	plainAddress = `(?i)^([a-z0-9]+://)?[a-z0-9_.:\[\]-]*(/([a-z._-]{0,16}\d?|v\d[a-z]*\d?))*$`
	// keyShape is a URL with a user or a query, a value that is labelled as a secret,
	// or a run of characters that no person would write.
	keyShape = `://[^/\s]*@|://\S*\?\S*=|\bsk-[\w-]{8}|[A-Za-z0-9]{32}|` +
		`(?i:bearer\s+\S{8}|(key|token|secret|password)"?\s*[=:]\s*\S|(pass|pwd)=\S)`
)

// expressions are compiled on first use, because the hook would pay for it at init.
var expressions parallel.Memo[string, *regexp.Regexp]

// like reports whether a regular expression matches some part of a text.
func like(text, expression string) bool {
	compiled, _ := expressions.Get(expression, func() (*regexp.Regexp, error) {
		return regexp.MustCompile(expression), nil
	})
	return compiled.MatchString(text)
}

// fingerprint tells whether a secret is the same. It is kept short, so that it gives
// nothing away of a random key. Like any hash, it can confirm a guess at a weak password.
func fingerprint(salt, name, value string) string {
	sum := sha256.Sum256([]byte(salt + name + "=" + value))
	return hex.EncodeToString(sum[:4])
}

// isPlain reports whether a variable is known not to hold a secret.
func isPlain(name, value string) bool {
	switch {
	case value == "", isPathList(value):
		return true
	case name == "DIRENV_DIR":
		return isPathList(strings.TrimPrefix(value, "-"))
	case matches(name, "*_TOKENS"):
		return like(value, plainSwitch)
	case like(name, secretName):
		return false
	case matches(name, descriptiveVariables):
		return !strings.ContainsAny(value, "{\n") && !holdsKey(value)
	case matches(name, addressVariables):
		return like(value, plainAddress) && !holdsKey(value)
	}
	return like(value, plainSwitch)
}

// isPathList reports whether a value is one or more absolute paths. A key in base64 may
// begin with a slash too, so at least one of them must lead into a real directory.
func isPathList(value string) bool {
	rooted := false
	for _, path := range filepath.SplitList(value) {
		if path == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			return false
		}
		if file.Exists(path) {
			rooted = true
			continue
		}
		// What is not there may be a command line, with a password among its arguments.
		if strings.ContainsAny(path, " \n=") || like(path, keyShape) {
			return false
		}
		top, _, _ := strings.Cut(path[1:], "/")
		rooted = rooted || top != "" && file.Exists("/"+top)
	}
	return rooted
}

// holdsKey passes over a path that exists, which may well have a hash in it.
func holdsKey(text string) bool { return like(text, keyShape) && !file.Exists(text) }

// isSecretValue judges the value of a flag, which may be JSON. secrets are the values of
// the client's own keys.
func isSecretValue(flag, value string, secrets []string) bool {
	const shortestKey = 8
	isQuoted := func(secret string) bool { return len(secret) >= shortestKey && strings.Contains(value, secret) }
	if slices.ContainsFunc(secrets, isQuoted) {
		return true
	}
	if strings.HasPrefix(strings.TrimSpace(value), "{") {
		return !gjson.Valid(value) || isSecretJSON("", flag, gjson.Parse(value))
	}
	isCount := strings.HasSuffix(flag, "-tokens") && like(value, plainSwitch)
	return like(flag, secretWord) && !isCount || holdsKey(value)
}

// isSecretJSON judges a member of settings, or of a list of agents or MCP servers.
func isSecretJSON(parent, key string, value gjson.Result) (secret bool) {
	switch {
	case value.IsObject(), value.IsArray():
		value.ForEach(func(name, member gjson.Result) bool {
			secret = isSecretJSON(key, name.Str, member)
			return !secret
		})
		return secret
	case parent == "env":
		return !isPlain(key, value.String())
	case parent == "headers":
		return true
	case key == "url":
		return !like(value.Str, plainAddress)
	case parent == "args", key == "command":
		return like(value.Str, secretWord) || holdsKey(value.Str)
	}
	return value.Str != "" && like(key, secretWord) || holdsKey(value.Str)
}
