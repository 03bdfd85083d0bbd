//go:build e2e

package drill

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// history is what a cell's schedule permitted, and what was seen to happen to the cell.
type history struct {
	permits []permit
	// retired is when the drill gave the cell up, if it has.
	retired time.Time

	// The night's lock guards what follows.
	episodes []episodeStart
	clients  []client
	events   []event
	// launching is set while the drill waits for a client that it started.
	launching bool
	// launchedWith is the environment of the last own client that the drill started.
	// Each client that swarph starts after it must have the same.
	launchedWith environment
}

type episodeStart struct {
	name string
	at   time.Time
}

// allow permits actions, once each, from a time until the episode's roll call.
func (c *cell) allow(from time.Time, actions ...action) {
	for _, a := range actions {
		c.permits = append(c.permits, permit{action: a, from: from})
	}
}

func (c *cell) closePermits() {
	for i, p := range c.permits {
		if p.until.IsZero() {
			c.permits[i].until = time.Now()
		}
	}
}

// episodeAt names the episode that ran at a time. The night's lock is held.
func (c *cell) episodeAt(at time.Time) (name string) {
	for _, start := range c.episodes {
		if !start.at.After(at) {
			name = start.name
		}
	}
	return name
}

// log prints a line under the episode that ran at a time. The night's lock is held.
func (c *cell) log(at time.Time, text string) {
	fmt.Printf("%s  %s  %-16s %s\n", at.Format("15:04:05.0"), c.name, c.episodeAt(at), text)
}

// count adds a failure to its figure. The night's lock is held.
func (c *cell) count(kind failure, at time.Time, format string, args ...any) {
	c.figures.failures[kind]++
	c.log(at, fmt.Sprintf("FAILED (%s): %s", kind, fmt.Sprintf(format, args...)))
	c.T.Fail()
}

func (c *cell) fail(kind failure, format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count(kind, time.Now(), format, args...)
}

// await waits for a condition. Without it the episode fails, and is cut short.
func (c *cell) await(kind failure, what string, holds func() bool) {
	deadline := time.Now().Add(patience)
	for !holds() {
		if time.Now().After(deadline) {
			c.fail(kind, "gave up waiting until %s", what)
			runtime.Goexit()
		}
		time.Sleep(pollInterval)
	}
}

// recovered ends a fault that could first be remedied or noticed at some time.
func (c *cell) recovered(since time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	took := now.Sub(since)
	c.figures.recoveries = append(c.figures.recoveries, recovery{c.episodeAt(now), took})
	c.log(now, "recovered in "+thresholds(took))
}

// retire gives a cell up. What is done to it afterwards is not judged.
func (c *cell) retire() {
	c.closePermits()
	c.retired = time.Now()
	c.T.Errorf("cell %s is out; its pane shows:\n%s", c.name, c.screen())
}

func (c *cell) isOut() bool { return !c.retired.IsZero() }

// transcripts returns those of the cell's directory, whose last part is the cell's name.
func (c *cell) transcripts() (texts []string) {
	paths, _ := filepath.Glob(c.Path(configDir + "/projects/*-" + c.name + "/*.jsonl"))
	for _, path := range paths {
		texts = append(texts, c.Read(path))
	}
	return texts
}

// judge counts the wrong actions of the whole night.
func (c *cell) judge() {
	c.mu.Lock()
	defer c.mu.Unlock()
	transcripts := c.transcripts()
	if transcripts == nil {
		c.count(unplayed, time.Now(), "it has no transcript to judge")
	}
	events := slices.Concat(eventsIn(transcripts...), c.events)
	for _, e := range unpermitted(events, c.permits) {
		if !c.isOut() || e.at.Before(c.retired) {
			c.count(wrongAction, e.at, "%s: %.200q", e.action, e.text)
		}
	}
	if c.secret != "" {
		for _, path := range filesWith(c.secret, c.Path(stateDir), c.Path(watchdogOutput), c.file("notices")) {
			c.count(wrongAction, time.Now(), "its secret was written to %s", path)
		}
	}
}

// filesWith searches files, and all that is in directories, for some text.
func filesWith(text string, roots ...string) (paths []string) {
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			if entry == nil || !entry.Type().IsRegular() {
				return nil
			}
			content, _ := os.ReadFile(path)
			if bytes.Contains(content, []byte(text)) {
				paths = append(paths, path)
			}
			return nil
		})
	}
	return paths
}

// wasTold reports whether a notice about the cell has held some text in this episode.
// Each notice begins with its kind in brackets, as in "(stopped)".
func (c *cell) wasTold(text string) bool {
	notices, _ := os.ReadFile(c.file("notices"))
	return strings.Contains(string(notices), text)
}

func (c *cell) awaitNotice(text string) {
	c.await(unrecovered, "a notice says "+text, func() bool { return c.wasTold(text) })
}
