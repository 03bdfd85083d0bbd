package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"swarph/internal/file"
	"swarph/internal/fleet/forge"
	"swarph/internal/fleet/rundir"
	"swarph/internal/git"
	"swarph/internal/message"
	"swarph/internal/message/span"
)

// starterConfig is the config that Init writes. Its paths count from the hidden directory.
type starterConfig struct {
	LogRoot      string `json:"logRoot"`
	DefaultRepo  string `json:"defaultRepo"`
	DefaultClone string `json:"defaultClone"`
	DefaultBase  string `json:"defaultBase,omitempty"`
	Heartbeat    struct {
		IntervalMinutes float64 `json:"intervalMinutes"`
		StaleMinutes    float64 `json:"staleMinutes"`
	} `json:"heartbeat"`
	Forge struct {
		Kind  string `json:"kind"`
		Owner string `json:"owner,omitempty"`
	} `json:"forge,omitzero"`
}

// Init gives the repository around the working directory a config, unless one is found
// already, and makes the run directory. It sets m.Config, and overwrites nothing.
func (m *Monitor) Init(ctx context.Context, named string) (path string, created bool, err error) {
	userHome := m.Cells.Machine.Env.Home()
	path = named
	if path == "" {
		path = rundir.FindConfig(userHome)
	}
	if path == "" {
		path, err = m.writeStarterConfig(ctx)
		if err != nil {
			return "", false, err
		}
		created = true
	}
	m.Config, err = rundir.LoadConfig(path, "", userHome)
	if err != nil {
		return "", false, err
	}
	return path, created, os.MkdirAll(m.Config.Root.Heartbeats(), 0o777)
}

// writeStarterConfig writes where every worktree of the repository will find it.
func (m *Monitor) writeStarterConfig(ctx context.Context) (path string, err error) {
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	home := git.Home(file.RealPath(here))
	if home == "" {
		err := refuse("%s is not in a git repository", here)
		return "", message.WithHint(err, "run this in the repository that the lanes will work on")
	}
	text, err := json.MarshalIndent(m.starterConfig(ctx, home), "", "  ")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(home, rundir.HiddenDir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	// Other lanes' heartbeats must not look like work in the main worktree, or be committed from it.
	if err := writeIfMissing(filepath.Join(dir, ".gitignore"), "*\n"); err != nil {
		return "", err
	}
	path = filepath.Join(dir, rundir.ConfigName)
	return path, writeIfMissing(path, string(text)+"\n")
}

func (m *Monitor) starterConfig(ctx context.Context, home string) starterConfig {
	clone := m.git().Clone(home)
	config := starterConfig{
		LogRoot:      "run",
		DefaultRepo:  filepath.Base(home),
		DefaultClone: "..",
		DefaultBase:  clone.DefaultBranch(ctx),
	}
	config.Heartbeat.IntervalMinutes = rundir.DefaultCycle.Minutes()
	config.Heartbeat.StaleMinutes = rundir.DefaultStale.Minutes()

	origin := clone.Origin(ctx)
	repo, isHosted := forge.RepoOf(origin)
	if isHosted && m.mayAsk(ctx, forge.HostOf(origin)) {
		config.DefaultRepo = repo.Name
		config.Forge.Kind = "github"
		config.Forge.Owner = repo.Owner
	}
	return config
}

// writeIfMissing leaves a file that exists as it is, and leaves none if the write fails.
func writeIfMissing(path, text string) error {
	err := file.Create(path, []byte(text), 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Instructions is what a new lane must be told. The lane puts its own name in place of LANE.
func (m *Monitor) Instructions() string {
	lines := []string{
		"You are one lane of a fleet. Below, LANE stands for your lane's name. When you begin, run:",
		"    swarph fleet register LANE",
		"    swarph fleet assign LANE --branch BRANCH",
		"Heartbeat with: swarph fleet hb LANE STATE TASK [NOTE]",
	}
	return strings.Join(append(lines, heartbeatRules(m.Config.Cycle)...), "\n") + "\n"
}

// heartbeatRules say when a lane heartbeats, and what a ping asks of it.
func heartbeatRules(cycle time.Duration) []string {
	return []string{
		fmt.Sprintf("Do so at least every %s, and whenever your state changes.", span.Format(cycle)),
		"STATE is working, waiting, blocked, delivered, or standby when you have nothing left to do.",
		`When you wait for a pull request or an issue, name it in the note: "needs #7".`,
		`Before a long command, heartbeat as waiting with the note "expect silence".`,
		fmt.Sprintf("When you are told %q, heartbeat at once and then carry on.", pingText),
	}
}
