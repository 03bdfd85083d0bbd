package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"swarph/internal/test/testenv"
)

// damages are what a full disk, a crash and a bad sector do to a file.
var damages = map[string]func(text []byte, random *rand.Rand) []byte{
	"empty":     func([]byte, *rand.Rand) []byte { return nil },
	"truncated": func(text []byte, random *rand.Rand) []byte { return text[:random.IntN(len(text)+1)*9/10] },
	"zeros":     func(text []byte, _ *rand.Rand) []byte { return make([]byte, len(text)+1) },
	"garbled": func(text []byte, random *rand.Rand) []byte {
		text = append(text, '\n')
		for range 1 + len(text)/16 {
			text[random.IntN(len(text))] = byte(random.Uint32())
		}
		return text
	},
}

// everyCommand is run in cell a's directory.
var everyCommand = []string{
	"setup --dry-run", "uninstall --purge --yes",
	"init", "status", "status --cell a", "log", "doctor",
	"adopt --yes", "start a", "stop a", "restart a", "attach a", "forget a --yes",
	"hooks install activity-marker", "hooks install ../note --yes", "hooks uninstall note", "hooks list",
	"hooks marker-path", "hooks touch-activity", "hooks record-session",
	"watchdog --check --all", "watchdog hold a", "watchdog release a",
	"watchdog --install-service --all", "watchdog --uninstall-service",
	"fleet census", "fleet validate ../run/heartbeats", "fleet hb b working task", "fleet register c session",
	"fleet assign b --issue 2 --branch b/two", "fleet blockers b", "fleet nudge --via true", "fleet ping b --sent",
	"fleet init", "fleet replace b --session next --stopped",
}

// mustNotice has the files whose loss matters though no command fails, and who must name each once it is zeros.
var mustNotice = map[string]string{
	"run/registry.md": "fleet census", "run/queue.md": "fleet census", "home/.swarph/watchdog.log": "log",
}

var (
	// byHand are the files that people write. The way out is to edit the one that is named.
	byHand = regexp.MustCompile(`\.yaml$|settings\.json$|fleet\.config\.json$|heartbeats/`)
	// sameAgain are the files that are skipped, since another of their kind is damaged.
	sameAgain = regexp.MustCompile(`^note/|/c\.(jsonl?|lock)$|/old\.md$`)
	// wayOut finds a command in what was printed, and firstBroken in what doctor did.
	wayOut      = regexp.MustCompile(`(?m)(?:: |")((?:swarph|rm|\$\{EDITOR:-vi\}) [^"\n]*)`)
	firstBroken = regexp.MustCompile(`(?m)^broken .*(?:\n +fix: (.*))?(?:\n +advice: .*)?`)
)

func TestEveryCommandSurvivesEveryDamagedFile(t *testing.T) {
	t.Parallel()
	healthy, usual, touched := useEverything(t), map[string]testenv.Result{}, map[string]map[string]bool{}
	for _, line := range everyCommand {
		touched[line] = healthy.touchedBy(func() { usual[line] = healthy.run(line) })
		if usual[line].Code < 0 {
			t.Fatalf("swarph %s does not end, with nothing damaged", line)
		}
	}
	for name := range healthy.files {
		if sameAgain.MatchString(name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, random := newWreck(t, healthy.files), rand.New(rand.NewPCG(1, uint64(len(name))))
			for _, how := range slices.Sorted(maps.Keys(damages)) {
				text := string(damages[how]([]byte(w.files[name].text), random))
				for _, line := range everyCommand {
					// Damage to a file that a command never opens cannot reach it. Taking a lock leaves no trace.
					mayBeLocked := strings.HasSuffix(name, ".lock") && how == "garbled"
					if !touched[line][name] && !mayBeLocked {
						continue
					}
					w.restore()
					w.put(name, text)
					mustName := how == "zeros" && mustNotice[name] == line
					if fault := w.try(line, name, usual[line], mustName); fault != "" {
						t.Errorf("%s, swarph %s: %s", how, line, fault)
					}
				}
			}
		})
	}
}

// try runs a command beside a damaged file, and then any way out that it prints.
func (w wreck) try(line, damaged string, usual testenv.Result, mustName bool) (fault string) {
	// Some commands fail here in any case, for want of a client. They fail anew if they
	// name the file or begin with other words, unless those are only a lane's class.
	gist := func(r testenv.Result) string { return strings.SplitN(r.Stderr, ";", 2)[0] }
	fails := func(r testenv.Result) bool {
		namesTheFile := strings.Contains(r.Stderr, damaged) && r.Stderr != usual.Stderr
		hasOtherWords := gist(r) != gist(usual) && !strings.Contains(r.Stderr, "not HUNG")
		return r.Code != 0 && (r.Code != usual.Code || namesTheFile || hasOtherWords)
	}
	got := w.run(line)
	printed := got.Stdout + got.Stderr
	failed := fails(got)
	advice := firstGroup(wayOut, cmp.Or(got.Stderr, got.Stdout))
	if line == "doctor" {
		printed = firstBroken.FindString(got.Stdout) + got.Stderr
		advice = firstGroup(firstBroken, got.Stdout)
	}
	switch {
	case got.Code < 0 || strings.Contains(got.Stderr, "goroutine "):
		return "it crashed, or did not end:\n" + printed
	case (failed || mustName) && !strings.Contains(printed, filepath.Base(damaged)):
		return "it does not name the file:\n" + printed
	case !failed, advice == "" && byHand.MatchString(damaged):
		return ""
	case advice == "":
		return "it gives no way out:\n" + printed
	}
	// The editor is a person who knows what the file held, and who opens only the one that they are told to.
	w.Write("whole", strings.ReplaceAll(w.files[damaged].text, rootMark, w.Root))
	editor := w.Script("bin/editor", `[ "$1" -ef `+w.Path(damaged)+` ] && /bin/cat `+w.Path("whole")+` >"$1"`)
	pasted := strings.Replace(advice, "./DIR", "../note --yes", 1)
	way := testenv.Run(w.T, w.With("EDITOR="+editor).Command("a", "/bin/sh", "-c", pasted))
	again := w.run(line)
	if way.Code != 0 || fails(again) {
		return fmt.Sprintf("%q is no way out:\n%s%+v\n%+v", advice, printed, way, again)
	}
	return ""
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func TestNoCommandEscapesTheDamage(t *testing.T) {
	tried := map[string]bool{}
	for _, line := range everyCommand {
		path, err := parseOnly(strings.Fields(line))
		testenv.Must(t, err)
		tried[path] = true
	}
	root := (&call{}).root()
	root.prepare("swarph")
	eachCommand(root, func(n *node) {
		if len(n.children) == 0 && !n.Hidden && !tried[n.path] {
			t.Errorf("%s is not in everyCommand", n.path)
		}
	})
}
