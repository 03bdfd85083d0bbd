package command

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestShellAndUnquoteReadAWordBack(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		word := rapid.StringOf(rapid.RuneFrom([]rune("a/ '\"\\$`~*?;&|#!(){}\n\té=%"))).Draw(r, "word")
		cmd := exec.Command("/bin/sh", "-c", Join("printf", "%s", word))
		cmd.Env, cmd.Dir = []string{}, t.TempDir()
		if out, err := cmd.Output(); err != nil || string(out) != word {
			r.Fatalf("sh read %q, %v", out, err)
		}
		if got, ok := Unquote(Word(word), "/h"); !ok || got != word {
			r.Fatalf("Unquote read %q, %v", got, ok)
		}
	})
}

func TestUnquote(t *testing.T) {
	for _, command := range []string{`~/a\ b`, `"$HOME/a b"`, `"${HOME}"/'a b'`, ` "$HOME"/a" "b `} {
		if got, ok := Unquote(command, "/h"); !ok || got != "/h/a b" {
			t.Errorf("%s: got %q, %v", command, got, ok)
		}
	}
	for command := range strings.SplitSeq(`/a b,/a;b,$HOMELY/a,"/a,'/a,"$(a)"`, ",") {
		if got, ok := Unquote(command, "/h"); ok {
			t.Errorf("%s: read as the one word %q", command, got)
		}
	}
}
