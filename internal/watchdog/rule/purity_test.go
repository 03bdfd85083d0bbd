package rule

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"swarph/internal/test/testenv"
)

// The rule needs time and fmt, which both reach the operating system. So the names in
// them that do so are barred, and no other import may reach it at all.
func TestTheRuleCannotReachTheMachine(t *testing.T) {
	const span = "swarph/internal/message/span"
	list := func(args ...string) []string {
		out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
		testenv.Must(t, err)
		return strings.Fields(string(out))
	}
	imports := slices.DeleteFunc(list("-f", `{{join .Imports " "}}`, ".", span), func(path string) bool {
		return path == "time" || path == "fmt" || path == span
	})
	for _, path := range list(append([]string{"-deps"}, imports...)...) {
		if slices.Contains([]string{"os", "os/exec", "syscall"}, path) {
			t.Errorf("one of %v reaches %s", imports, path)
		}
	}

	const clock = `time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|Local|LoadLocation)`
	barred := regexp.MustCompile(`\b(` + clock + `|fmt\.(Print|Scan)\w*)\b`)
	sources, _ := filepath.Glob("*.go")
	for _, source := range append(sources, testenv.Source("internal/message/span/span.go")) {
		if strings.HasSuffix(source, "_test.go") {
			continue
		}
		text, err := os.ReadFile(source)
		testenv.Must(t, err)
		if call := barred.Find(text); call != nil {
			t.Errorf("%s uses %s", source, call)
		}
	}
}
