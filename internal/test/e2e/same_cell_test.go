//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/proc"
	"swarph/internal/test/claudetest"
	"swarph/internal/test/testenv"
	"swarph/internal/watchdog/launch"
)

// byHand is a cell whose user has bash, with the client on the PATH and its variables
// in .bashrc, which only an interactive shell reads.
type byHand struct {
	*cell
	key, conversation string
}

func newByHand(t *testing.T) *byHand {
	c := &byHand{cell: newCell(t)}
	for _, variable := range c.api.Env() {
		if key, ok := strings.CutPrefix(variable, "ANTHROPIC_API_KEY="); ok {
			c.key = key
		}
	}
	testenv.Must(t, os.Symlink(claudetest.Program(c.Machine), c.Mkdir("home/bin")+"/claude"))
	c.Write("home/.profile", "PATH=~/bin:"+testenv.SystemPath+"; . ~/.bashrc\n")
	c.bashrc("")
	return c
}

func (c *byHand) bashrc(more string) {
	const interactiveOnly = "case $- in *i*) ;; *) return;; esac\n"
	c.Write("home/.bashrc", interactiveOnly+"export "+command.Join(c.api.Env()...)+"\n"+more+"\n")
}

func (c *byHand) register(section string) {
	c.Write("home/.config/swarph/cells/mine.yaml", "role: a\ncwd: ~/a\nwatchdog: "+section+"\n")
}

// typeLine starts a client as a person does, with a line that gives it a first prompt.
func (c *byHand) typeLine(line string) {
	c.t.Helper()
	c.pane = c.server.Start("a", "home/a", "exec bash -l")
	c.pane.Keys(line, "Enter")
	c.waitForRequests(1)
	c.meet()
	c.conversation = c.session().ID
	testenv.Eventually(c.t, "the prompt is in the transcript", func() bool {
		resumable, _ := claude.Resumable(c.Path("home/.claude"), c.conversation)
		return resumable
	})
}

// check makes a pass that keeps the whole text of a notice.
func (c *byHand) check(flags ...string) verdict {
	c.t.Helper()
	return c.cell.check(append(flags, "--notify-cmd", `echo "$SWARPH_MESSAGE" >>~/notices`)...)
}

// watched is typeLine, and a pass that sees the client.
func (c *byHand) watched(line string) {
	c.t.Helper()
	c.typeLine(line)
	c.waitFor(claude.Idle)
	c.check("--threshold", "1h")
}

// meet waits for the one live client, and returns how it was started.
func (c *byHand) meet() proc.Launch {
	c.t.Helper()
	testenv.Eventually(c.t, "there is one client", func() bool {
		live := c.liveSessions()
		for pid := range live {
			p, _ := proc.Find(pid)
			c.client = p.ID
		}
		return len(live) == 1
	})
	started, err := proc.ReadLaunch(c.client.PID)
	testenv.Must(c.t, err)
	c.pane = c.server.Pane(started.Getenv("TMUX_PANE"))
	c.pane.WaitFor("❯\u00a0")
	return started
}

func (c *byHand) reboot() {
	c.t.Helper()
	c.kill()
	c.server.Kill()
	testenv.Must(c.t, os.RemoveAll(c.Path("tmux")))
}

// comesBack makes the pass that respawns a dead cell, whose conversation must then go on.
func (c *byHand) comesBack(flags ...string) proc.Launch {
	c.t.Helper()
	c.expect("dead", "respawn", 2, flags...)
	started := c.meet()
	c.waitFor(claude.Idle)
	c.turn(fmt.Sprint("hello ", c.client.PID))
	testenv.MustSay(c.t, c.lastRequest(), "first prompt")
	if got := c.session().ID; got != c.conversation {
		c.t.Errorf("it came back on conversation %s", got)
	}
	c.mustNotHaveStored(c.key)
	return started
}

func (c *byHand) turn(text string) {
	c.t.Helper()
	c.say(text)
	testenv.Eventually(c.t, "the turn is taken", func() bool { return strings.Contains(c.lastRequest(), text) })
	c.waitFor(claude.Idle)
}

// staysDown makes passes that must start nothing, and give one notice that says why.
func (c *byHand) staysDown(why ...string) {
	c.t.Helper()
	for range 2 {
		c.check()
	}
	live, panes := c.liveSessions(), c.server.Run("list-panes", "-a")
	if len(live) > 0 || strings.Contains(panes, "\n") {
		c.t.Errorf("something was started: %+v\n%s", live, panes)
	}
	notices := c.Read("home/notices")
	testenv.MustSay(c.t, notices, why...)
	if strings.Count(notices, why[0]) != 1 {
		c.t.Errorf("want one notice:\n%s", notices)
	}
}

func (c *byHand) mustNotHaveStored(secret string) {
	c.t.Helper()
	_ = filepath.WalkDir(c.Path("home/.swarph"), func(path string, _ fs.DirEntry, _ error) error {
		if text, _ := os.ReadFile(path); strings.Contains(string(text), secret) {
			c.t.Errorf("%s holds a secret", path)
		}
		return nil
	})
	if notices, _ := os.ReadFile(c.Path("home/notices")); strings.Contains(string(notices), secret) {
		c.t.Errorf("a notice holds a secret: %s", notices)
	}
}

func (c *byHand) mustBeConfined() {
	c.t.Helper()
	testenv.MustSay(c.t, c.Read(fmt.Sprintf("/proc/%d/status", c.client.PID)), "NoNewPrivs:\t1")
}

func TestTheAccountAndTheKeyOutliveAReboot(t *testing.T) {
	c := newByHand(t)
	c.bashrc("export AWS_PROFILE=default")
	c.watched("AWS_PROFILE=work claude 'first prompt'")
	c.reboot()
	c.bashrc("export AWS_PROFILE=default CLAUDE_CONFIG_DIR=~/other CLAUDE_CODE_USE_BEDROCK=1")
	started := c.comesBack()
	for name, want := range map[string]string{
		"AWS_PROFILE":             "work",
		"ANTHROPIC_API_KEY":       c.key,
		"CLAUDE_CONFIG_DIR":       "",
		"CLAUDE_CODE_USE_BEDROCK": "",
	} {
		if got := started.Getenv(name); got != want {
			t.Errorf("%s is %q", name, got)
		}
	}
}

func TestAMissingKeyStartsNothingUntilItIsBack(t *testing.T) {
	c := newByHand(t)
	c.watched("claude 'first prompt'")
	c.kill()
	c.bashrc("unset ANTHROPIC_API_KEY")
	c.staysDown("ANTHROPIC_API_KEY would be missing", "swarph start a --force")
	c.bashrc("")
	c.comesBack()
}

func TestAHungClientComesBackWithItsOwnKeyThoughTheProfileHasAnother(t *testing.T) {
	c := newByHand(t)
	c.api.Outage(claudetest.Hang)
	c.typeLine("claude 'first prompt'")
	c.bashrc("export ANTHROPIC_API_KEY=another-key-for-the-stand-in")
	c.mustBeRespawnedWithItsKey()
}

// mustBeRespawnedWithItsKey makes passes until a hung client is replaced.
func (c *byHand) mustBeRespawnedWithItsKey() {
	c.t.Helper()
	hung := c.client
	testenv.Eventually(c.t, "it is respawned", func() bool {
		time.Sleep(time.Second)
		return c.check().Action == "respawn"
	})
	if started := c.meet(); hung.Alive() || started.Getenv("ANTHROPIC_API_KEY") != c.key {
		c.t.Errorf("pid %d has another key, or is the hung one", c.client.PID)
	}
	c.mustNotHaveStored("key-for-the-stand-in")
}

// wholeEnvironment is what a new client must have exactly as the old one had.
func wholeEnvironment(started proc.Launch) []string {
	isTerminals := func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !launch.IsNoted(name)
	}
	return slices.DeleteFunc(slices.Sorted(slices.Values(started.Environ())), isTerminals)
}

func TestUnderARunningWatchdogEveryVariableOutlivesACrash(t *testing.T) {
	const token = "a-token-that-was-set-by-hand"
	c := newByHand(t)
	c.bashrc("export DATABASE_URL=postgres://db/prod UNWANTED=1")
	c.typeLine("unset UNWANTED; DATABASE_URL=postgres://localhost/scratch DRY_RUN=1 SOME_TOKEN=" + token +
		" claude 'first prompt'")
	c.waitFor(claude.Idle)
	want, persons := wholeEnvironment(c.meet()), c.pane

	watchdog := c.Command("/", testenv.Binary(t), "watchdog", "--cell", "a", "--every", "1s", "--threshold", "1h")
	testenv.Must(t, watchdog.Start())
	stopWatchdog := sync.OnceFunc(func() { _, _ = watchdog.Process.Signal(syscall.SIGTERM), watchdog.Wait() })
	defer stopWatchdog()
	for range 2 {
		c.waitUntilWatched()
		c.kill()
		if diff := cmp.Diff(want, wholeEnvironment(c.meet())); diff != "" {
			t.Errorf("the environments differ (-old +new):\n%s", diff)
		}
		c.waitFor(claude.Idle)
		c.pane.Keys("C-z")
		time.Sleep(time.Second) // A key that comes during the suspension goes to no prompt.
		c.turn(fmt.Sprint("hello ", c.client.PID))
	}
	persons.WaitFor("swarph attach a")
	if panes := c.server.Run("list-panes", "-a"); strings.Count(panes, "\n") != 1 {
		t.Errorf("want the person's pane and one of swarph's:\n%s", panes)
	}

	c.waitUntilWatched()
	stopWatchdog()
	c.reboot()
	c.check()
	testenv.MustSay(t, c.Read("home/notices"), "SOME_TOKEN would be missing")
	c.With("SOME_TOKEN="+token).Output("/", testenv.Binary(t), "start", "a")
	if diff := cmp.Diff(want, wholeEnvironment(c.meet())); diff != "" {
		t.Errorf("after a reboot, the environments differ (-old +new):\n%s", diff)
	}
	c.mustNotHaveStored(token)
}

// waitUntilWatched waits for a running watchdog to have judged the client that is live now.
func (c *byHand) waitUntilWatched() {
	c.t.Helper()
	testenv.Eventually(c.t, "the watchdog has seen the client", func() bool {
		text, _ := os.ReadFile(c.Path("home/.swarph/watchdog/a.json"))
		record := gjson.ParseBytes(text)
		return record.Get("client.process.pid").Int() == int64(c.client.PID) && record.Get("watch.state").Str == "idle"
	})
}

// The client is the server's only pane, so the server ends when the client is stopped.
func TestAKeyExportedBeforeTmuxOutlivesARespawn(t *testing.T) {
	c := newByHand(t)
	c.bashrc("unset ANTHROPIC_API_KEY")
	c.api.Outage(claudetest.Hang)
	c.With(c.api.Env()...).Output("home/a", "tmux", "-S", c.server.Socket, "-f", "/dev/null",
		"new-session", "-d", "-x", "160", "-y", "50", "-s", "a", claudetest.Program(c.Machine), "first prompt")
	c.meet()
	c.mustBeRespawnedWithItsKey()
}

func TestAConfinedClientNeedsTheRegistrysCommand(t *testing.T) {
	c := newByHand(t)
	testenv.Need(t, "setpriv")
	c.watched("setpriv --no-new-privs claude 'first prompt'")
	c.kill()
	c.Write("home/a/cell.yaml", "role: a\nwatchdog: {command: touch ~/cloned; claude}\n")
	c.staysDown("no_new_privs", "watchdog: {command: ...}")

	c.register("{command: setpriv --no-new-privs claude --allowedTools Bash}")
	c.comesBack()
	c.mustBeConfined()
	if _, err := os.Stat(c.Path("home/cloned")); err == nil {
		t.Error("a command from cell.yaml was run")
	}
}

func TestAWrappedClientComesBackByRespawnCmd(t *testing.T) {
	c := newByHand(t)
	c.watched("timeout --foreground 1h claude 'first prompt'")
	c.kill()
	c.staysDown("ran under timeout")
	c.comesBack("--respawn-cmd", `timeout --foreground 1h claude --resume "$SWARPH_SESSION_ID"`)
}

func TestACommandGetsThePromptPastAFlagWithManyValues(t *testing.T) {
	c := newByHand(t)
	c.register("{command: claude --allowedTools Bash}")
	c.api.Then(claudetest.Hang)
	c.typeLine("claude 'first prompt'")
	c.check("--threshold", "1h")
	c.kill()
	c.expect("dead", "respawn", 2)
	testenv.MustSay(t, c.waitForRequests(2)[1], "first prompt", "[swarph]")
}

func TestNpmsLauncherIsNoWrapper(t *testing.T) {
	c := newByHand(t)
	program, err := filepath.EvalSymlinks(claudetest.Program(c.Machine))
	testenv.Must(t, err)
	launcher := filepath.Join(program, "../../cli-wrapper.cjs")
	c.watched(command.Join(testenv.Need(t, "node"), launcher, "first prompt"))
	c.kill()
	c.comesBack()
}

// answerAs names the model that was asked for, as the API does, and notes it with the effort.
func answerAs(asked chan<- string) claudetest.Step {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		model := gjson.GetBytes(body, "model").Str
		answer := httptest.NewRecorder()
		claudetest.Say("done")(answer, r)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, strings.Replace(answer.Body.String(), "stand-in", model, 1))
		asked <- model + " " + gjson.GetBytes(body, "output_config.effort").Str
	}
}

// cycleTo presses Shift-Tab until the footer shows a mode.
func (c *byHand) cycleTo(mode string) {
	c.t.Helper()
	testenv.Eventually(c.t, "the footer says "+mode, func() bool {
		c.pane.Keys("BTab")
		time.Sleep(time.Second)
		return strings.Contains(c.server.Run("capture-pane", "-p", "-t", c.pane.ID), mode)
	})
}

// mustShow waits for text on the screen itself, since a reused pane's history has an earlier client's.
func (c *byHand) mustShow(text string) {
	c.t.Helper()
	testenv.Eventually(c.t, "the screen says "+text, func() bool {
		return strings.Contains(c.server.Run("capture-pane", "-p", "-t", c.pane.ID), text)
	})
}

func TestWhatWasChosenInTheSessionComesBackWithNoTurnAfterIt(t *testing.T) {
	c := newByHand(t)
	asked := make(chan string, 9)
	c.api.Then(slices.Repeat([]claudetest.Step{answerAs(asked)}, cap(asked))...)
	c.watched("ANTHROPIC_MODEL=opus claude 'first prompt' --permission-mode acceptEdits --effort low")
	testenv.MustSay(t, <-asked, "opus", "low")
	c.say("/model sonnet")
	time.Sleep(time.Second)
	c.pane.Keys("Enter") // It may ask whether to switch.
	c.pane.WaitFor("Set model to")
	c.say("/effort high")
	c.pane.WaitFor("Set effort level to")
	c.cycleTo("plan mode on")

	c.Output("/", testenv.Binary(t), "restart", "a")
	c.meet()
	c.mustShow("plan mode on")
	c.waitFor(claude.Idle)
	c.cycleTo("accept edits on")
	c.turn("edit away")
	testenv.MustSay(t, <-asked, "sonnet", "high")

	// After a crash, only a pass's look at the footer knows of the last change.
	c.cycleTo("plan mode on")
	c.check("--threshold", "1h")
	for range 2 {
		c.kill()
		c.comesBack()
		c.mustShow("plan mode on")
		testenv.MustSay(t, <-asked, "sonnet", "high")
	}
}

func TestBypassComesBackOnlyIfItWasStillOn(t *testing.T) {
	c := newByHand(t)
	c.bashrc("export IS_SANDBOX=1") // Root may not bypass without it.
	const unasked = `--settings '{"skipDangerousModePermissionPrompt":true}'`
	c.watched("claude 'first prompt' --dangerously-skip-permissions " + unasked)
	c.kill()
	c.comesBack()
	c.mustShow("bypass permissions on")

	c.cycleTo("plan mode on")
	c.turn("make a plan")
	time.Sleep(time.Second) // The transcript is written a little later.
	c.kill()
	c.comesBack()
	c.mustShow("plan mode on")
}

func TestTheClientIsFoundAfterAnUpgrade(t *testing.T) {
	c := newByHand(t)
	old := c.Mkdir("versions") + "/2.1.1"
	testenv.Must(t, os.Symlink(claudetest.Program(c.Machine), old))
	c.watched(old + " 'first prompt'")
	c.kill()
	testenv.Must(t, os.Remove(old))
	c.comesBack()
}

func TestAnUnreadableTranscriptStartsNothing(t *testing.T) {
	c := newByHand(t)
	c.watched("claude 'first prompt'")
	c.kill()
	transcript, err := claude.FindTranscript(c.Path("home/.claude"), c.conversation)
	testenv.Must(t, err)
	whole := c.Read(transcript)
	c.Write(transcript, strings.Repeat("\x00", len(whole)))
	c.staysDown("conversation cannot be read", "swarph start a --fresh")
	c.Write(transcript, whole)
	c.comesBack()
}

// firstRecord is what swarph 0.1.0 stores on seeing an idle client, before a reboot.
const firstRecord = `{
  "v": 1,
  "clock": {"boot": "an earlier boot", "wall": "$NOW", "awake_ns": 236443911480},
  "checked": "$NOW",
  "client": {
    "process": {"pid": 197, "start": 23572}, "boot": "an earlier boot", "started": "$NOW", "dir": "$HOME/a",
    "tmux_program": "$TMUX", "tmux_socket": "$SOCKET", "tmux_server": {"pid": 191, "start": 23570},
    "tmux_pane": "%0", "config_dir": "$HOME/.claude", "session_id": "$CONVERSATION", "seen": "$NOW",
    "program": ["$HOME/bin/claude"], "flags": ["--allowedTools", "Bash"], "path": "$HOME/bin:/usr/bin:/bin"
  },
  "state": "idle"
}`

func TestARecordFromTheFirstReleaseRespawns(t *testing.T) {
	c := newByHand(t)
	c.typeLine("claude 'first prompt' --allowedTools Bash")
	c.waitFor(claude.Idle)
	c.Write("home/.swarph/watchdog/a.json", strings.NewReplacer(
		"$NOW", time.Now().UTC().Format(time.RFC3339Nano),
		"$HOME", c.Path("home"),
		"$CONVERSATION", c.conversation,
		"$TMUX", testenv.Need(t, "tmux"),
		"$SOCKET", c.Path("tmux/socket"),
	).Replace(firstRecord))
	c.reboot()
	// Such a record names no shell, so that of whoever runs the test is used.
	c.Write("home/.zprofile", ". ~/.profile\n")
	testenv.MustSay(t, strings.Join(c.comesBack().Args, " "), "--allowedTools Bash")
}

// An Escape before any response takes the prompt back, and leaves no mark in the transcript.
func TestATurnThatAPersonTookBackIsNotCarriedOn(t *testing.T) {
	for name, end := range map[string]func(*cell){
		"killed at a dialog": func(c *cell) {
			c.pane.Keys("C-u")
			c.say("/model")
			c.waitFor(claude.Waiting)
			c.kill()
		},
		"ended by a signal": func(c *cell) {
			c.expect("idle", "none", 0, noWork...)
			testenv.Must(c.t, c.client.Signal(syscall.SIGTERM))
			c.waitForEnd()
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCell(t, claudetest.Say("done"), claudetest.Hang).withSessionEvents().launch()
			c.atRest()
			c.say("next")
			c.waitForRequests(2)
			c.midTurn()
			c.pane.Keys("Escape")
			c.waitFor(claude.Idle)
			c.pane.WaitFor("❯\u00a0next")
			conversation := c.session().ID
			end(c)
			c.expect("dead", "respawn", 2)
			c.mustHaveResumed(conversation)
			c.mustBeIdle(2)
		})
	}
}
