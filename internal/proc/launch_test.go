package proc

import (
	"reflect"
	"testing"
)

// The fixtures are laid out as XNU's sysctl_procargsx lays them out.
func TestMacOSLaunchesAreParsed(t *testing.T) {
	const native = "/Users/a/.local/share/claude/versions/2.1.358"
	for raw, want := range map[string]Launch{
		"\x03\x00\x00\x00" + native + "\x00\x00\x00claude\x00\x00two words\x00A=b=c\x00TMUX=/s,1,0\x00\x00\x00ptr_munge=\x00th_port=0x103\x00": {
			native, []string{"claude", "", "two words"}, []string{"A=b=c", "TMUX=/s,1,0"},
		},
		"\x01\x00\x00\x00/bin/zsh\x00\x00\x00\x00\x00\x00\x00\x00-zsh\x00":      {"/bin/zsh", []string{"-zsh"}, nil},
		"\x02\x00\x00\x00/bin/sh\x00sh\x00\x00":                                 {"/bin/sh", []string{"sh", ""}, nil},
		"\x01\x00\x00\x00/bin/sh\x00sh\x00\x00\x00\x00executable_file=0x1a\x00": {"/bin/sh", []string{"sh"}, nil},
		"\x03\x00\x00\x00/bin/sh\x00sh\x00":                                     {},
		"\x00\x00\x00\x00/bin/sh\x00":                                           {},
		"\x01\x00":                                                              {},
	} {
		got, err := parseProcargs([]byte(raw))
		if !reflect.DeepEqual(got, want) || (err != nil) != (want.Args == nil) || (got.Environ() == nil) != (want.env == nil) {
			t.Errorf("%q was read as %q, %v", raw, got, err)
		}
	}
}
