package launch

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"swarph/internal/message"
)

// terminal is the pane's, as a file descriptor.
const terminal = 0

// plainScreen undoes what a killed client leaves switched on: its own screen, mouse and
// focus reports, bracketed paste, extended keys, a hidden cursor and colours.
const plainScreen = "\x1b[?1049l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l" +
	"\x1b[?2004l\x1b[>4m\x1b[?25h\x1b[0m"

// RunPane is the program of a pane that swarph opened. args are those for which
// IsPaneCommand holds. It takes the plan, runs the client, and then leaves the pane vacant,
// with the client's last words on screen. It returns only if that last step fails.
func RunPane(args []string) error {
	// Ending this process would hang up on the client, and "pkill swarph" is not meant to.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT)

	home, ticket := Home(args[1]), args[2]
	env := parseEnvironment(os.Environ())
	ending := ""
	s, err := takeStart(home.pipe(ticket))
	if err == nil {
		env = s.environment(env)
		ending, err = s.run(env)
	}
	if err != nil {
		ending = "could not be started: " + message.Text(err.Error())
	}
	fmt.Printf("\r\n[swarph] The client of %s %s. Press Enter for a shell.\r\n", home.role(), ending)

	// The vacant pane keeps the client's variables, for the next launch and for a person's shell.
	maps.DeleteFunc(env, func(name, _ string) bool { return matches(name, momentaryVariables) })
	vacant := home.vacantArguments()
	return syscall.Exec(vacant[0], vacant, env.list())
}

// takeStart reads the plan from its pipe, which it removes to say that it has it.
func takeStart(pipe string) (start, error) {
	reader, err := openPipe(pipe)
	if err != nil {
		return start{}, errors.New("no launch is waiting for this pane")
	}
	defer func() { _ = reader.Close() }()
	if err := os.Remove(pipe); err != nil {
		return start{}, errors.New("its launch was called off")
	}
	s, err := readStart(reader)
	if err != nil || len(s.Args) == 0 {
		return start{}, errors.New("the swarph that opened this pane did not hand over its launch")
	}
	return s, nil
}

// environment is the plan's, and what the client is to have of its pane's.
func (s start) environment(pane environment) environment {
	env := environment{}
	for name, value := range pane {
		// The plan alone says where the conversation is.
		isInherited := s.Inherit && IsNoted(name) && name != "CLAUDE_CONFIG_DIR"
		if isInherited || matches(name, terminalVariables) || slices.Contains(s.Wanted, name) {
			env[name] = value
		}
	}
	maps.Copy(env, parseEnvironment(s.Env))
	return env
}

// run starts the client as a shell starts a job, waits for it, and says how it ended.
func (s start) run(env environment) (ending string, err error) {
	if mask, err := strconv.ParseUint(strings.TrimSpace(s.Umask), 8, 9); err == nil {
		syscall.Umask(int(mask))
	}
	modes, err := term.GetState(terminal)
	if err != nil {
		return "", fmt.Errorf("the pane has no terminal: %w", err)
	}
	pid, err := syscall.ForkExec(s.Args[0], s.Args, &syscall.ProcAttr{
		Dir:   s.Dir,
		Env:   env.list(),
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Foreground: true, Ctty: terminal},
	})
	if err != nil {
		takeTerminalBack(modes)
		return "", fmt.Errorf("%s: %w", s.Args[0], err)
	}
	status, err := awaitEnd(pid)
	takeTerminalBack(modes)
	if status.Signaled() {
		fmt.Print(plainScreen)
		return "was ended by " + unix.SignalName(status.Signal()), err
	}
	return fmt.Sprintf("exited with status %d", status.ExitStatus()), err
}

// awaitEnd undoes Ctrl-Z, since the pane has no shell in which to type "fg". It leaves
// alone a client that was sent SIGSTOP, which no key sends.
func awaitEnd(pid int) (status syscall.WaitStatus, err error) {
	for {
		_, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil, status.Exited(), status.Signaled():
			return status, err
		case status.StopSignal() == syscall.SIGTSTP:
			_ = syscall.Kill(-pid, syscall.SIGCONT)
		}
	}
}

// takeTerminalBack puts the terminal as it was before the client had it. Each step fails
// only if the pane is closing.
func takeTerminalBack(modes *term.State) {
	// A process in the background may do this only while it ignores SIGTTOU. Catching the
	// signal afterwards keeps the next program from ignoring it too.
	signal.Ignore(syscall.SIGTTOU)
	_ = unix.IoctlSetPointerInt(terminal, unix.TIOCSPGRP, syscall.Getpgrp())
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTTOU)

	// Keys that the client never read must not reach a shell.
	_, _ = term.MakeRaw(terminal)
	unread := make([]byte, 4096)
	for {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: terminal, Events: unix.POLLIN}}, 0)
		if ready <= 0 {
			break
		}
		if n, _ := unix.Read(terminal, unread); n <= 0 {
			break
		}
	}
	_ = term.Restore(terminal, modes)
}
