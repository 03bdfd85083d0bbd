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

// The rule needs time's types, and time reaches syscall for its clock and zones.
// So time is the one exception, and the names in it that read the clock are barred.
func TestTheRuleCannotReachTheMachine(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{join .Imports " "}}`, ".", "swarph/internal/message/span").Output()
	testenv.Must(t, err)
	imports := slices.DeleteFunc(strings.Fields(string(out)), func(path string) bool { return path == "time" || path == "swarph/internal/message/span" })
	out, err = exec.Command("go", append([]string{"list", "-deps"}, imports...)...).Output()
	testenv.Must(t, err)
	for path := range strings.FieldsSeq(string(out)) {
		if slices.Contains([]string{"os", "os/exec", "syscall"}, path) {
			t.Errorf("one of %v reaches %s", imports, path)
		}
	}

	clock := regexp.MustCompile(`\btime\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|Local|LoadLocation)\b`)
	sources, _ := filepath.Glob("*.go")
	for _, source := range append(sources, testenv.Source("internal/message/span/span.go")) {
		text, err := os.ReadFile(source)
		testenv.Must(t, err)
		if call := clock.Find(text); call != nil && !strings.HasSuffix(source, "_test.go") {
			t.Errorf("%s uses %s", source, call)
		}
	}
}
