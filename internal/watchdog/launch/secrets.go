package launch

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"swarph/internal/file"

	"github.com/tidwall/gjson"
)

// Regular expressions, compiled on use because the hook would pay for it at init.
const (
	secretWord = `(?i)key|token|secret|passw|passphrase|credential|bearer|authorization|cookie`
	// plainSwitch is a value too small to be a key.
	plainSwitch = `(?i)^(\d{0,7}|true|false|yes|no|on|off|auto(:\d+)?)$`
	// plainAddress has no user, no query, and only short words in its path.
	plainAddress = `(?i)^([a-z0-9]+://)?[a-z0-9_.:\[\]-]*(/([a-z._-]{0,16}\d?|v\d[a-z]*\d?))*$`
	// keyShape is a URL with a user or a query, a value that is labelled as a secret,
	// or a run of characters that no person would write.
	keyShape = `://[^/\s]*@|://\S*\?\S*=|\bsk-[\w-]{8}|[A-Za-z0-9]{32}|(?i:bearer\s+\S{8}|(key|token|secret|password)"?\s*[=:]\s*\S)`
)

func like(text, expression string) bool { return regexp.MustCompile(expression).MatchString(text) }

// fingerprint tells whether a secret is the same, and is too short to confirm a
// guess at it with certainty.
func fingerprint(salt, name, value string) string {
	sum := sha256.Sum256([]byte(salt + name + "=" + value))
	return hex.EncodeToString(sum[:4])
}

// isPlain reports whether a variable is known not to hold a secret.
func isPlain(name, value string) bool {
	switch {
	case value == "":
		return true
	case matches(name, descriptive):
		return !strings.ContainsAny(value, "{\n") && !holdsKey(value)
	case matches(name, addresses):
		return like(value, plainAddress)
	}
	return like(value, plainSwitch) && !like(name, secretWord)
}

// holdsKey passes over a path that exists, which may well have a hash in it.
func holdsKey(text string) bool { return !file.Exists(text) && like(text, keyShape) }

// isSecretValue judges the value of a flag, which may be JSON.
func isSecretValue(flag, value string, secrets []string) bool {
	if slices.ContainsFunc(secrets, func(secret string) bool { return len(secret) >= 8 && strings.Contains(value, secret) }) {
		return true
	}
	if strings.HasPrefix(strings.TrimSpace(value), "{") {
		return !gjson.Valid(value) || isSecretJSON("", flag, gjson.Parse(value))
	}
	return like(flag, secretWord) || holdsKey(value)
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
	case key == "url":
		return !like(value.Str, plainAddress)
	case parent == "args", key == "command":
		return like(value.Str, secretWord) || holdsKey(value.Str)
	}
	return parent == "headers" || value.Str != "" && like(key, secretWord) || holdsKey(value.Str)
}
