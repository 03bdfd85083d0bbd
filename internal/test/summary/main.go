// Command summary runs "go test" with its own arguments, and ends by saying which tests were
// skipped and what to install to run them. "go test" itself is silent about a skip.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	test := exec.Command("go", append([]string{"test", "-json"}, args...)...)
	test.Stderr = os.Stderr
	events, err := test.StdoutPipe()
	if err != nil {
		return err
	}
	if err := test.Start(); err != nil {
		return err
	}
	result := follow(events, os.Stdout)
	result.print(os.Stdout)
	return test.Wait()
}

// event is a line of "go test -json".
type event struct{ Action, Package, Test, Output string }

// tally counts tests and subtests.
type tally struct {
	passed, failed int
	// skipped counts them by their reason.
	skipped map[string]int
}

// follow prints what a plain "go test" would: each package's result, and the output of the
// tests that fail.
func follow(events io.Reader, out io.Writer) tally {
	result := tally{skipped: map[string]int{}}
	// running holds the output of each test that has not ended, by package and name.
	running := map[[2]string][]string{}
	lines := bufio.NewReader(events)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		var e event
		if json.Unmarshal(line, &e) != nil {
			e = event{Output: string(line)}
		}
		test := [2]string{e.Package, e.Test}
		switch {
		case e.Output == "PASS\n", strings.HasPrefix(e.Output, "=== "):
		case e.Test == "":
			fmt.Fprint(out, e.Output)
		case e.Action == "output":
			running[test] = append(running[test], e.Output)
		case e.Action == "pass":
			result.passed++
			delete(running, test)
		case e.Action == "skip":
			result.skipped[skipReason(running[test])]++
			delete(running, test)
		case e.Action == "fail":
			result.failed++
			fmt.Fprint(out, strings.Join(running[test], ""))
			delete(running, test)
		}
	}
	// What is left belongs to tests that a panic or a timeout cut short.
	for _, output := range running {
		fmt.Fprint(out, strings.Join(output, ""))
	}
	return result
}

var logLine = regexp.MustCompile(`^\s+\S+\.go:\d+: (.+)`)

// skipReason is the last thing that a test logged.
func skipReason(output []string) string {
	for _, line := range slices.Backward(output) {
		if logged := logLine.FindStringSubmatch(line); logged != nil {
			return logged[1]
		}
	}
	return "no reason was given"
}

func (t tally) print(out io.Writer) {
	skipped := 0
	for _, count := range t.skipped {
		skipped += count
	}
	fmt.Fprintf(out, "\n%d passed, %d failed, %d skipped.\n", t.passed, t.failed, skipped)

	var packages []string
	for _, reason := range slices.Sorted(maps.Keys(t.skipped)) {
		fmt.Fprintf(out, "%6d skipped: %s\n", t.skipped[reason], reason)
		// This is how testenv.Need words it.
		if program, missing := strings.CutSuffix(reason, " is not installed"); missing {
			packages = append(packages, debianPackage(program))
		}
	}
	if len(packages) > 0 {
		slices.Sort(packages)
		names := strings.Join(slices.Compact(packages), " ")
		fmt.Fprintf(out, "To run those that lack a program, on Debian or Ubuntu: sudo apt-get install %s\n", names)
	}
	if slices.Contains(packages, "prometheus") {
		fmt.Fprintln(out, "That package of promtool also starts a Prometheus server; .ci/run only unpacks it.")
	}
	fmt.Fprintln(out, `The tests with the real Claude Code client are not among these. To run them: make e2e`)
}

func debianPackage(program string) string {
	switch program {
	case "ps":
		return "procps"
	case "node":
		return "nodejs"
	case "promtool":
		return "prometheus"
	case "systemd-analyze":
		return "systemd"
	case "unshare", "setpriv", "setsid":
		return "util-linux"
	case "ip":
		return "iproute2"
	}
	return program
}
