package claude

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"swarph/internal/command"
)

// LoginChanged returns when a config directory's stored login was last written, or the
// zero time. It never reads the login itself.
func LoginChanged(ctx context.Context, configDir string, environ []string) time.Time {
	var changed time.Time
	if runtime.GOOS == "darwin" {
		changed = keychainChanged(ctx, "/usr/bin/security", configDir, environ)
	}
	// On macOS too the client uses this file when the Keychain is locked, as over ssh.
	info, err := os.Stat(filepath.Join(configDir, ".credentials.json"))
	if err == nil && info.ModTime().After(changed) {
		return info.ModTime()
	}
	return changed
}

// keychainChanged asks security(1) for the attributes of the client's item. Without -g or
// -w it neither prints the secret nor asks for access.
func keychainChanged(ctx context.Context, security, configDir string, environ []string) (changed time.Time) {
	for _, service := range keychainServices(configDir) {
		find := command.Cmd{Args: []string{security, "find-generic-password", "-s", service}, Env: environ}
		attributes, _ := find.Output(ctx) // An item that is missing has no date.
		if at := modificationDate(string(attributes)); at.After(changed) {
			changed = at
		}
	}
	return changed
}

// keychainServices returns the names that the item may have. The client adds a hash of
// the directory when CLAUDE_CONFIG_DIR is set, which it may be to the default.
func keychainServices(configDir string) []string {
	const plain = "Claude Code-credentials"
	sum := sha256.Sum256([]byte(configDir))
	services := []string{fmt.Sprintf("%s-%x", plain, sum[:4])}
	if filepath.Base(configDir) == ".claude" {
		services = append(services, plain)
	}
	return services
}

// modificationDate reads the line `"mdat"<timedate>=0x3230…  "20261011065547Z\000"`.
func modificationDate(attributes string) time.Time {
	_, rest, _ := strings.Cut(attributes, `"mdat"<timedate>=`)
	_, rest, _ = strings.Cut(rest, `"`)
	date, _, _ := strings.Cut(rest, "Z")
	at, _ := time.Parse("20060102150405", date) // What is no date is the zero time.
	return at
}
