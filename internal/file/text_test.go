package file

import (
	"strings"
	"testing"

	"swarph/internal/test/testenv"
)

func TestAppendTextKeepsAFilesEncodingAndLineEnds(t *testing.T) {
	m := testenv.New(t)
	for before, added := range map[string]string{
		"":                                  "header\nb\n",
		"a\n":                               "b\n",
		"a":                                 "\nb\n",
		"a\r\nb":                            "\r\nb\r\n",
		"a\r\nb\r":                          "\nb\r\n",
		"a\r\n" + strings.Repeat("b", 5000): "\r\nb\r\n",
		"\xff\xfe\r\x00\n\x00a\x00":         "\r\x00\n\x00b\x00\r\x00\n\x00",
		"\ufeffa\r\n":                       "b\r\n",
		"\xff\xfea\x00\r\x00\n\x00":         "b\x00\r\x00\n\x00",
		"\xfe\xff\x00a":                     "\x00\n\x00b\x00\n",
	} {
		path := m.Write("text", before)
		testenv.Must(t, AppendText(path, "header\n", "b\n"))
		if got := m.Read(path); got != before+added {
			t.Errorf("%q became %q", before, got)
		}
	}
}
