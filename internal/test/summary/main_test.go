package main

import (
	"fmt"
	"strings"
	"testing"

	"swarph/internal/test/testenv"
)

const sampleTests = `package sample

import "testing"

func TestPasses(t *testing.T)   { t.Log("unheard") }
func TestFails(t *testing.T)    { t.Error("the cause") }
func TestNeedsPs(t *testing.T)  { t.Log("starting"); t.Skip("ps is not installed") }
func TestNeedsZsh(t *testing.T) { t.Skip("zsh is not installed") }
func TestAlsoZsh(t *testing.T)  { t.Skip("zsh is not installed") }
func TestLinux(t *testing.T)    { t.Skip("only Linux has that") }
`

func TestItEndsWithWhatWasSkippedAndWhatToInstall(t *testing.T) {
	m := testenv.New(t).WithGo()
	m.Write("sample/go.mod", "module sample\n")
	m.Write("sample/sample_test.go", sampleTests)
	m.Output(testenv.Source("."), "go", "build", "-o", m.Path("summary"), "./internal/test/summary")

	got := testenv.Run(t, m.Command("sample", m.Path("summary"), "./..."))
	testenv.MustSay(t, got.Stdout, "the cause", "FAIL\tsample", `
1 passed, 1 failed, 4 skipped.
     1 skipped: only Linux has that
     1 skipped: ps is not installed
     2 skipped: zsh is not installed
`, "apt-get install procps zsh\n")
	if got.Code != 1 || strings.Contains(got.Stdout, "unheard") {
		t.Errorf("%+v", got)
	}

	m.Write("sample/sample_test.go", "package sample\n\nvar broken = missing\n")
	got = testenv.Run(t, m.Command("sample", m.Path("summary"), "./..."))
	testenv.MustSay(t, fmt.Sprint("exit ", got.Code, " ", got.Stdout), "exit 1", "undefined: missing")
}
