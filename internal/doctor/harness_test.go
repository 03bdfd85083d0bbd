package doctor

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	settingsFile = "home/.claude/settings.json"
	registration = "home/.config/swarph/cells/a.yaml"
	configFile   = "home/.config/swarph/config.yaml"
	secret       = "only-in-this-shell"
)

// install puts swarph on a machine's PATH, with a script that gives a client's version,
// and installs both bundles.
func install(m *testenv.Machine) {
	m.Script("bin/claude", "echo '2.1.358 (Claude Code)'")
	testenv.Must(m.T, os.Symlink(testenv.Binary(m.T), m.Path("bin/swarph")))
	paste(m, "swarph hooks install activity-marker session-events")
}

// paste runs a line as the user's shell would. It must succeed.
func paste(m *testenv.Machine, line string) string {
	m.T.Helper()
	return m.Output(".", "/bin/sh", "-ec", line)
}

// examine runs doctor, which must keep the promises that hold whatever it finds.
func examine(m *testenv.Machine, flags ...string) (d Diagnosis) {
	m.T.Helper()
	got := testenv.Run(m.T, m.Command(".", m.Path("bin/swarph"), append([]string{"doctor", "--json"}, flags...)...))
	if err := json.Unmarshal([]byte(got.Stdout), &d); err != nil {
		m.T.Fatalf("%v: %+v", err, got)
	}
	isBroken := slices.ContainsFunc(d.Checks, func(c Check) bool { return c.Status == Broken })
	saysBroken := strings.HasPrefix(d.Verdict, "Not protected") || strings.HasPrefix(d.Verdict, "Broken")
	if isBroken != (got.Code == 1) || isBroken == d.Sound || isBroken != saysBroken {
		m.T.Errorf("the exit code, the verdict and the checks disagree: %+v", got)
	}
	if strings.Contains(got.Stdout+got.Stderr, secret) {
		m.T.Errorf("a secret was printed: %+v", got)
	}
	for _, check := range faults(d) {
		if check.Fix == "" && check.Advice == "" {
			m.T.Errorf("there is neither a fix nor advice: %+v", check)
		}
	}
	return d
}

func faults(d Diagnosis) []Check {
	return slices.DeleteFunc(slices.Clone(d.Checks), func(c Check) bool { return c.Status == OK })
}

// finding is what doctor must make of a machine.
type finding struct {
	// faults lists the checks that are not ok, as "name=status". One that has a fix ends in "!".
	faults string
	// says is a part of the verdict, or of some check's detail or advice.
	says string
}

// mustFind holds doctor to a finding. It then pastes each fix, which must mend its fault.
func mustFind(m *testenv.Machine, want finding) {
	m.T.Helper()
	d := examine(m)
	var summary []string
	for _, check := range faults(d) {
		text := check.Name + "=" + string(check.Status)
		if check.Fix != "" {
			text += "!"
		}
		summary = append(summary, text)
	}
	if got := strings.Join(summary, " "); got != want.faults {
		m.T.Fatalf("got %q, want %q:\n%+v", got, want.faults, faults(d))
	}
	said := d.Verdict
	for _, check := range d.Checks {
		said += "\n" + check.Detail + "\n" + check.Advice
	}
	testenv.MustSay(m.T, said, want.says)
	mustMend(m, faults(d))
}

func mustMend(m *testenv.Machine, found []Check) {
	m.T.Helper()
	for _, fault := range found {
		if fault.Fix == "" {
			continue
		}
		isFault := func(c Check) bool { return c.Name == fault.Name && c.Fix == fault.Fix }
		// An earlier fix may have mended this one too, and a person would look before pasting.
		if fault != found[0] && !slices.ContainsFunc(faults(examine(m)), isFault) {
			continue
		}
		// setup ends with the verdict, so its exit code tells of other faults too.
		output := testenv.Run(m.T, m.Command(".", "/bin/sh", "-c", fault.Fix))
		left := faults(examine(m))
		if slices.ContainsFunc(left, isFault) || len(found) == 1 && len(left) > 0 {
			m.T.Fatalf("after %q, which gave %+v, doctor finds %+v", fault.Fix, output, left)
		}
	}
}

func mustChangeNothing(m *testenv.Machine) {
	m.T.Helper()
	before := m.Snapshot("home", "tmp", "a")
	examine(m)
	if diff := cmp.Diff(before, m.Snapshot("home", "tmp", "a")); diff != "" {
		m.T.Errorf("doctor changed files:\n%s", diff)
	}
}
