package bench

import (
	"fmt"
	"testing"
	"time"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/test/testenv"
)

// resolution is one resolver finding every cell of a machine, in this process.
type resolution struct {
	machine *testenv.Machine
	cells   int
}

// newResolution registers some cells. Every tenth has a fault, which sends the resolver to its journal.
func newResolution(b *testing.B, cells int) resolution {
	m := testenv.New(b)
	for i := range cells {
		role := fmt.Sprint("cell", i)
		text := fmt.Sprintf("role: %s\ncwd: %s\n", role, m.Path("home/work/"+role))
		if i%10 == 0 {
			text += "cursor_path: []\n"
		}
		m.Write("home/.config/swarph/cells/"+role+".yaml", text)
		m.Mkdir("home/work/" + role + "/sub")
	}
	return resolution{m, cells}
}

// time resolves each cell from its role and from a subdirectory, and as many roles that nothing names.
func (r resolution) time(b *testing.B) time.Duration {
	start := time.Now()
	resolver := hooks.NewResolver(r.machine.Getenv)
	for i := range r.cells {
		role := fmt.Sprint("cell", i)
		byRole, _ := resolver.FromRole(cellyaml.Role(role), "")
		byDir, _ := resolver.FromDir(r.machine.Path("home/work/" + role + "/sub"))
		_, err := resolver.FromRole(cellyaml.Role("other"+role), "")
		isSound := i%10 != 0
		if err != nil || byRole != byDir || isSound != (string(byRole.Role) == role) {
			b.Fatalf("%s resolved to %+v and %+v: %v", role, byRole, byDir, err)
		}
	}
	return time.Since(start)
}

func BenchmarkResolver(b *testing.B) {
	ms := medians(b, 101, newResolution(b, 60), newResolution(b, 600))
	report(b, ms[1], "600-cells-ms")
	budget(b, ms[1]/ms[0], 12, "600-cells/60-cells")
}
