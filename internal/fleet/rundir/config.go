package rundir

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"swarph/internal/file"
	"swarph/internal/jsondoc"
)

// The times of a fleet whose config gives none.
const (
	DefaultCycle = 15 * time.Minute
	DefaultStale = 25 * time.Minute
)

const (
	configLimitMB = 16
	// maxMinutes keeps a length of time inside a time.Duration.
	maxMinutes = 1e7
)

// Config is a fleet's fleet.config.json, with its paths made absolute.
type Config struct {
	Root Dir
	// Cycle is how often a lane should heartbeat, and how long a ping may go unanswered.
	Cycle time.Duration
	// Stale is how long a lane may be silent before its artifacts are read.
	Stale time.Duration
	// Forge is "" if the fleet has none. Host is "" unless the config gives one.
	Forge, Host, Owner string

	// lanes are the entries that the file lists. defaults is the entry of any other lane.
	lanes    map[Name]LaneConfig
	defaults LaneConfig
	// defaultClone is where the default repository's clone is, if not under repoRoot.
	repoRoot, defaultClone string
	// notes quote the entries that were skipped or are not read as they were meant.
	notes []string
}

// LaneConfig is a lane's entry in the config.
type LaneConfig struct{ Repo, Model, Base string }

// Clone returns the directory of a repository's clone.
func (c Config) Clone(repo string) string {
	if repo == c.defaults.Repo && c.defaultClone != "" {
		return c.defaultClone
	}
	return filepath.Join(c.repoRoot, repo)
}

func (c Config) lists(name Name) bool {
	_, listed := c.lanes[name]
	return listed
}

func (c Config) entry(name Name) LaneConfig {
	if c.lists(name) {
		return c.lanes[name]
	}
	return c.defaults
}

// ParseMinutes reads a number of minutes, which may have a fraction.
func ParseMinutes(text string) (time.Duration, error) {
	minutes, _ := strconv.ParseFloat(text, 64)
	if minutes > 0 && minutes <= maxMinutes {
		return time.Duration(minutes * float64(time.Minute)), nil
	}
	return 0, fmt.Errorf("%s is not a number of minutes above 0", text)
}

// readConfig reads one file. Root is "" if the file has no logRoot.
func readConfig(path, userHome string) (Config, error) {
	text, err := file.ReadText(path, configLimitMB)
	if err != nil {
		return Config{}, err
	}
	doc, err := jsondoc.Parse(path, []byte(text))
	if err != nil {
		return Config{}, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Config{}, err
	}

	r := configReader{dir: dir, userHome: userHome}
	root := doc.Root()
	times := r.member(root, "heartbeat", jsondoc.Object)
	forge := r.member(root, "forge", jsondoc.Object)
	config := Config{
		Cycle:        r.minutes(times, "intervalMinutes", DefaultCycle),
		Stale:        r.minutes(times, "staleMinutes", DefaultStale),
		Forge:        r.text(forge, "kind"),
		Host:         r.text(forge, "host"),
		Owner:        r.text(forge, "owner"),
		lanes:        map[Name]LaneConfig{},
		defaults:     LaneConfig{Repo: r.text(root, "defaultRepo"), Base: r.text(root, "defaultBase")},
		repoRoot:     cmp.Or(r.path(root, "repoRoot"), dir),
		defaultClone: r.path(root, "defaultClone"),
	}
	r.setRoot(&config, root)
	switch {
	case config.Forge == "" && config.Owner != "":
		config.Forge = "github"
	case config.Forge == "none":
		config.Forge = ""
	}
	for _, entry := range r.member(root, "lanes", jsondoc.Array).Children() {
		r.addLane(&config, entry)
	}
	return config, r.fault
}

// configReader reads the values of one config, and keeps the first fault that it meets.
type configReader struct {
	// dir is where the config's paths count from.
	dir string
	// userHome is what "~" stands for.
	userHome string
	fault    error
}

func (r *configReader) fail(err error) { r.fault = cmp.Or(r.fault, err) }

func (r *configReader) member(object jsondoc.Value, key string, kind jsondoc.Kind) jsondoc.Value {
	value, err := object.Lookup(key, kind)
	r.fail(err)
	return value
}

func (r *configReader) text(object jsondoc.Value, key string) string {
	return r.member(object, key, jsondoc.String).Str
}

// path returns an absolute path, or "" if the key is not there.
func (r *configReader) path(object jsondoc.Value, key string) string {
	value := r.member(object, key, jsondoc.String)
	path, err := file.Expand(value.Str, r.dir, r.userHome)
	if err != nil {
		r.fail(value.Errorf("%q %v", key, err))
	}
	return path
}

// setRoot keeps to a run that is stored under a literal "~" or "$HOME", where swarph 0.2.0 puts it.
func (r *configReader) setRoot(config *Config, object jsondoc.Value) {
	value := r.member(object, "logRoot", jsondoc.String)
	literal := filepath.Join(r.dir, value.Str)
	isMeantForShell := strings.HasPrefix(value.Str, "~") || strings.HasPrefix(value.Str, "$")
	if !isMeantForShell || !file.Exists(literal) {
		config.Root = Dir(r.path(object, "logRoot"))
		return
	}
	config.Root = Dir(literal)
	const note = `the run is in %s, which is "logRoot" taken literally; move it, and give its path with ~/ or in full`
	config.notes = append(config.notes, value.Errorf(note, literal).Error())
}

func (r *configReader) minutes(object jsondoc.Value, key string, fallback time.Duration) time.Duration {
	value := r.member(object, key, jsondoc.Number)
	if !value.Exists() {
		return fallback
	}
	length, err := ParseMinutes(fmt.Sprint(value.Num))
	if err != nil {
		r.fail(value.Errorf("%q: %v", key, err))
	}
	return length
}

func (r *configReader) addLane(config *Config, entry jsondoc.Value) {
	r.fail(entry.Expect(jsondoc.Object))
	name, err := ParseName(r.text(entry, "name"))
	if err != nil {
		// No lane can have this entry, so it need not stop the others' heartbeats.
		config.notes = append(config.notes, entry.Errorf("%v", err).Error())
		return
	}
	if config.lists(name) {
		r.fail(entry.Errorf("lane %s is listed twice", name))
	}
	config.lanes[name] = LaneConfig{
		Repo:  cmp.Or(r.text(entry, "repo"), config.defaults.Repo),
		Model: r.text(entry, "model"),
		Base:  cmp.Or(r.text(entry, "base"), config.defaults.Base),
	}
}
