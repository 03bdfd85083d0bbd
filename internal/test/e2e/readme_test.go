//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"swarph/internal/command"
	"swarph/internal/service/servicetest"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
)

// example is a command in the README, and the lines that it is shown to print.
type example struct {
	command string
	prints  []string
}

func readmeExamples(m *testenv.Machine) (examples []example) {
	for _, block := range strings.Split(m.Read(testenv.Source("README.md")), "```console\n")[1:] {
		block, _, _ = strings.Cut(block, "\n```")
		for line := range strings.SplitSeq(block, "\n") {
			if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
				examples = append(examples, example{command: command})
				continue
			}
			last := &examples[len(examples)-1]
			last.prints = append(last.prints, line)
		}
	}
	return examples
}

// Each command is typed into a login shell, and each question is answered with a yes.
func TestTheReadmesCommandsWork(t *testing.T) {
	t.Parallel()
	m := servicetest.Systemd(testenv.New(t).WithGo().With("SHELL=/bin/bash"))
	m.Use("git")
	api, server := claudetest.NewAPI(t), testenv.NewTmux(m)
	claudetest.Trust(m, m.Mkdir("home/api"))
	path := "PATH=" + m.Mkdir("home/.local/bin") + ":" + m.Getenv("PATH") + ":" + testenv.SystemPath
	m.Write("home/.profile", "export "+command.Join(append(api.Env(), path)...)+"\n")
	testenv.Must(t, os.Symlink(claudetest.Program(m), m.Path("home/.local/bin/claude")))
	shell := server.Start("desk", copyOfSource(m, "source"), "exec bash -l")

	examples := readmeExamples(m)
	if len(examples) == 0 {
		t.Fatal("the README shows no command")
	}
	for _, e := range examples {
		switch {
		case strings.HasPrefix(e.command, "claude"):
			api.Then(claudetest.Bash("true"))
		case strings.HasPrefix(e.command, "swarph setup"):
			server.Start("api", "home/api", ". ~/.profile; claude hello --permission-mode default").WaitFor("done")
		}
		screen := typeAndAgree(t, shell, e.command)
		testenv.MustSay(t, screen, "ended with 0.")
		// The first line stands for the rest, which may be of other cells and times.
		if len(e.prints) > 0 {
			testenv.MustSay(t, screen, strings.Fields(strings.Replace(e.prints[0], "/tmp", m.Temp, 1))...)
		}
	}
}

// typeAndAgree runs a command in a shell, and returns the screen once it has ended.
func typeAndAgree(t *testing.T, shell testenv.Pane, command string) (screen string) {
	t.Helper()
	shell.Keys("clear; echo clea''red", "Enter")
	testenv.Eventually(t, "the screen is clear", func() bool { return strings.HasPrefix(shell.Screen(), "cleared") })
	shell.Keys(command+`; echo "ended"" with $?."`, "Enter")
	answered := ""
	testenv.Eventually(t, command+" has ended", func() bool {
		screen = strings.TrimSpace(shell.Screen())
		lastLine := screen[strings.LastIndex(screen, "\n")+1:]
		switch {
		case lastLine == answered:
		case strings.Contains(lastLine, "[y/"):
			answered = lastLine
			shell.Keys("y", "Enter")
		case strings.Contains(lastLine, "Enter"):
			answered = lastLine
			shell.Keys("Enter")
		}
		return strings.Contains(screen, "ended with")
	})
	return screen
}
