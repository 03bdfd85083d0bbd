package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/urfave/cli/v2"

	"swarph/hooks"
	"swarph/internal/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestScripts(t *testing.T) {
	t.Parallel()
	binary, raceOptions := testenv.Binary(t), testenv.New(t).Getenv("GORACE")
	testscript.Run(t, testscript.Params{
		Dir: testenv.Source("testdata/script"),
		Setup: func(env *testscript.Env) error {
			env.Vars = []string{
				"WORK=" + env.WorkDir,
				"HOME=" + env.WorkDir + "/home",
				"TMPDIR=" + env.WorkDir + "/.tmp",
				"TMUX_TMPDIR=" + env.WorkDir + "/.tmp",
				"PATH=" + filepath.Dir(binary) + ":" + testenv.SystemPath,
				"TESTDATA=" + testenv.Source("testdata"),
				"GORACE=" + raceOptions,
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits N PROGRAM ARG... is exec for a program that must exit N.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
					code = exit.ExitCode()
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit %d, want %s", code, args[0])
				}
			},
		},
	})
}

// eachCommand visits a command and all those under it.
func eachCommand(n *node, visit func(*node)) {
	visit(n)
	for _, child := range n.children {
		eachCommand(child, visit)
	}
}

// parseOnly returns the command that a line would run, without running it.
func parseOnly(words []string) (path string, err error) {
	c := &call{}
	root := c.root()
	eachCommand(root, func(n *node) {
		n.Action = func(*cli.Context) error {
			path = n.path
			return nil
		}
	})
	root.prepare("swarph")
	_, ordered := root.flagsFirst(words)
	err = c.newApp(root).Run(append([]string{"swarph"}, ordered...))
	return path, err
}

func TestEveryCommandHasHelpWithAnExampleThatParses(t *testing.T) {
	t.Parallel()
	m, root := testenv.New(t), (&call{}).root()
	root.prepare("swarph")
	eachCommand(root, func(n *node) {
		got := m.Swarph(".", append(strings.Fields(n.path)[1:], "--help")...)
		testenv.MustSay(t, got.Stdout, "Example:", fmt.Sprintf(" %s - ", n.path))
		if got.Code != 0 {
			t.Errorf("%s --help: %+v", n.path, got)
		}
		for example := range strings.Lines(n.example) {
			// An example may have a pipe, a redirection or "$(" and ")" around the command.
			example = regexp.MustCompile(`swarph [^<>|)]*`).FindString(example)
			words := strings.Split(m.Output(".", "/bin/sh", "-c", `printf '%s\n' `+example), "\n")
			path, err := parseOnly(words[1 : len(words)-1])
			if err != nil || !strings.HasPrefix(path, n.path) {
				t.Errorf("%s: the example runs %q: %v", n.path, path, err)
			}
		}
	})
}

func TestTheHookGivesUpOnAHangAfterOneSecond(t *testing.T) {
	m := testenv.New(t)
	// The clock in here is simulated, and moves only when everything waits.
	synctest.Test(t, func(t *testing.T) {
		mended, start := make(chan struct{}), time.Now()
		defer close(mended)
		withDeadline(hooks.Touch, func(name string) string {
			<-mended
			return map[string]string{"CLAUDE_PROJECT_DIR": m.Path("gone")}[name]
		}, nil)
		if waited := time.Since(start); waited != time.Second {
			t.Errorf("it waited %v", waited)
		}
	})
}
