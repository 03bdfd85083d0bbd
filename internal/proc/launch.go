package proc

import (
	"encoding/binary"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"swarph/internal/file"
)

// words splits strings that each end in a zero byte.
func words(list string) []string { return strings.Split(strings.TrimSuffix(list, "\x00"), "\x00") }

// variables is the words up to the first empty one, or nil if there are none.
func variables(words []string) []string {
	end := slices.Index(words, "")
	if end >= 0 {
		words = words[:end]
	}
	return append([]string(nil), words...)
}

// parseProcargs reads macOS's kern.procargs2: argc, the executable, padding, the
// arguments, the environment, and after more padding the loader's own strings. For
// a restricted binary it ends after the arguments.
func parseProcargs(raw []byte) (Launch, error) {
	if len(raw) > 4 {
		executable, rest, _ := strings.Cut(string(raw[4:]), "\x00")
		list := words(strings.TrimLeft(rest, "\x00"))
		argc := int(binary.LittleEndian.Uint32(raw))
		if 0 < argc && argc <= len(list) {
			return Launch{followLinks(executable), list[:argc], variables(list[argc:])}, nil
		}
	}
	return Launch{}, errors.New("kern.procargs2 holds no arguments")
}

// followLinks makes the path that macOS gives, which is the one that was run, into the
// path that Linux would give. A relative one cannot be followed from here.
func followLinks(executable string) string {
	if !filepath.IsAbs(executable) {
		return executable
	}
	return file.RealPath(executable)
}
