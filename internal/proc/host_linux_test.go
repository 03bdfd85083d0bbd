package proc

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"swarph/internal/test/testenv"
)

// The spellings are those that client 2.1.358 wrote when given the same /etc.
func TestDomainAndHostWithAndWithoutAMachineID(t *testing.T) {
	if os.Getenv("PRINT_DOMAIN") != "" {
		fmt.Println(Domain(), Host())
		return
	}
	m := testenv.New(t).With("PRINT_DOMAIN=1")
	self, err := os.Executable()
	testenv.Must(t, err)
	name, _ := os.Hostname()
	for setup, want := range map[string]string{
		"echo ' abc ' >/etc/machine-id": "linux:abc:%s abc",
		"true":                          "linux::%s " + name,
	} {
		line := "mount -t tmpfs none /etc && " + setup + ` && readlink /proc/self/ns/pid && "$0" -test.run=` + t.Name()
		args := []string{"--map-root-user", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c", line, self}
		got := testenv.Run(t, m.Command(".", testenv.Need(t, "unshare"), args...))
		if got.Stdout == "" {
			testenv.Missing(t, "no namespace can be made: "+got.Stderr)
		}
		lines := strings.Split(got.Stdout, "\n")
		if lines[1] != fmt.Sprintf(want, lines[0]) {
			t.Errorf("after %q: %+v", setup, got)
		}
	}
}
