// Command claude stands in for the client, in tests that inject faults and in those that
// must not need npm. It takes the client's arguments, and leaves its traces: a session
// file, a transcript and a prompt on the screen.
//
// A prompt among its arguments goes into the transcript, and is answered at once. The
// prompt "stand-in: STATUS" is a stage direction instead: the session has had that status
// for an hour. Keys are appended to ~/typed, and only "/exit" is acted on.
package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
)

// emptyPrompt clears the screen, draws the prompt's box, and puts the cursor in it.
const emptyPrompt = "\033[H\033[2J────\n❯\u00a0\n────\033[2;3H"

func main() {
	if err := run(parseArguments(os.Args[1:])); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// arguments are those that the stand-in acts on.
type arguments struct {
	resume string
	// staged is the status that a stage direction asks for.
	staged  string
	prompts []string
}

// parseArguments gives each flag all the words up to the next, as the client does for a
// flag with many values. So a prompt has to come first, or after "--".
func parseArguments(words []string) (args arguments) {
	flag := ""
	for _, word := range words {
		status, isDirection := strings.CutPrefix(word, "stand-in: ")
		switch {
		case isDirection:
			args.staged = status
		case flag != "--" && strings.HasPrefix(word, "-"):
			flag = word
		case flag == "--resume":
			args.resume = word
			flag = ""
		case flag == "", flag == "--":
			args.prompts = append(args.prompts, word)
		}
	}
	return args
}

func run(args arguments) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP)

	s, err := openSession(args)
	if err != nil {
		return err
	}
	keys, err := openToAppend(filepath.Join(os.Getenv("HOME"), "typed"))
	if err != nil {
		return err
	}
	// The terminal echoes, and hands over each key without waiting for an Enter.
	stty := exec.Command("/bin/stty", "-icanon")
	stty.Stdin = os.Stdin
	_ = stty.Run() // Some tests give it no terminal.
	fmt.Print(emptyPrompt)

	s.runHooks(hookInput{Event: "SessionStart", Source: s.source})
	if err := s.writeFile(); err != nil {
		return err
	}
	left := make(chan string)
	go func() { left <- readKeys(keys) }()
	reason := "other"
	select {
	case <-signals:
	case reason = <-left:
	}
	s.runHooks(hookInput{Event: "SessionEnd", Reason: reason})
	return os.Remove(s.file())
}

// readKeys copies keys until the session has to end, and returns SessionEnd's reason.
func readKeys(to io.Writer) string {
	lines := bufio.NewScanner(io.TeeReader(os.Stdin, to))
	for lines.Scan() {
		if lines.Text() == "/exit" {
			return "prompt_input_exit"
		}
		fmt.Print(emptyPrompt)
	}
	return "other"
}

func openToAppend(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
}
