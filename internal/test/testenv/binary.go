package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Source returns the path of a file in the source tree.
func Source(path string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(here, "../../../..", path)
}

var buildDir string

var build = sync.OnceValues(func() (binary string, err error) {
	if buildDir, err = os.MkdirTemp("", "swarph-test"); err != nil {
		return "", err
	}
	binary = filepath.Join(buildDir, "swarph")
	if out, err := exec.Command(Source("scripts/build.sh"), binary).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	// Tests run it as another user too.
	return binary, os.Chmod(buildDir, 0o755)
})

// Binary returns swarph as install.sh builds it, built once for the package.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := build()
	Must(t, err)
	return binary
}

// WithGo lets the machine build, offline, with the caches that the tests were built with.
func (m *Machine) WithGo() *Machine {
	m.T.Helper()
	m.Use("go")
	out, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	Must(m.T, err)
	caches := strings.Split(string(out), "\n")
	return m.With("GOCACHE="+caches[0], "GOMODCACHE="+caches[1], "GOPROXY=off", "GOFLAGS=-buildvcs=false", "CGO_ENABLED=0")
}
