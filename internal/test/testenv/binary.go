package testenv

import (
	"fmt"
	"io/fs"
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
	buildDir, err = os.MkdirTemp("", "swarph-test")
	if err != nil {
		return "", err
	}
	binary = filepath.Join(buildDir, "swarph")
	cmd := exec.Command(Source("scripts/build.sh"), binary)
	if race {
		cmd = exec.Command("go", "build", "-race", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "./cmd/swarph")
		cmd.Dir = Source(".")
	}
	// "go test" reuses a result until a file that the test looked at changes, so look at the sources.
	for _, dir := range []string{"bundles", "cellyaml", "cmd", "hooks", "installer", "internal"} {
		_ = filepath.Walk(Source(dir), func(string, fs.FileInfo, error) error { return nil })
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	// Tests run it as another user too.
	return binary, os.Chmod(buildDir, 0o755)
})

// Binary returns swarph as install.sh builds it, or with the race detector if the
// test has it. It is built once for the package.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := build()
	Must(t, err)
	return binary
}

// failOnRace has the binary report races to files, since a test may not see its
// output or its exit code. It also spares it the detector's second of sleep at exit.
func (m *Machine) failOnRace() {
	m.Env = append(m.Env, "GORACE=atexit_sleep_ms=0 log_path="+m.Path("race"))
	m.T.Cleanup(func() {
		reports, _ := filepath.Glob(m.Path("race.*"))
		for _, report := range reports {
			m.T.Errorf("the binary has a race:\n%s", m.Read(report))
		}
	})
}

// WithGo lets the machine build, offline, with the caches that the tests were built with.
func (m *Machine) WithGo() *Machine {
	m.T.Helper()
	m.Use("go")
	out, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	Must(m.T, err)
	caches := strings.Split(string(out), "\n")
	return m.With(
		"GOCACHE="+caches[0], "GOMODCACHE="+caches[1],
		"GOPROXY=off", "GOFLAGS=-buildvcs=false", "CGO_ENABLED=0",
	)
}
