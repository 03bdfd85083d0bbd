package rundir

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"swarph/internal/file"
	"swarph/internal/jsondoc"
	"swarph/internal/message"
)

// Config is a fleet's fleet.config.json, with its paths made absolute.
type Config struct {
	Root Dir
	// Cycle is how long a ping may go unanswered.
	Cycle, Stale time.Duration
	RepoRoot     string
	// Forge is "" for a fleet that has none, and Host unless it is stated.
	Forge, Host, Owner string
	Lanes              map[Name]LaneConfig

	notes []string
}

// LaneConfig is a lane's entry in the config.
type LaneConfig struct{ Repo, Model, Base string }

// maxMinutes keeps a length of time inside a time.Duration.
const maxMinutes = 1e7

// ParseMinutes reads a number of minutes, which may have a fraction.
func ParseMinutes(text string) (time.Duration, error) {
	if n, _ := strconv.ParseFloat(text, 64); n > 0 && n <= maxMinutes {
		return time.Duration(n * float64(time.Minute)), nil
	}
	return 0, fmt.Errorf("%s is not a number of minutes above 0", text)
}

// LoadConfig reads the named config, else the one in the working directory. A
// logRoot that is given overrides the config's, and needs no config.
func LoadConfig(named, logRoot string) (Config, error) {
	c := Config{Cycle: 15 * time.Minute, Stale: 25 * time.Minute}
	for _, path := range []string{"fleet.config.json", ".fleet/fleet.config.json"} {
		if _, err := os.Lstat(path); named == "" && err == nil {
			named = path
		}
	}
	if named != "" {
		if err := c.read(named); err != nil {
			return c, err
		}
	}
	switch {
	case logRoot != "":
		root, err := filepath.Abs(logRoot)
		c.Root = Dir(root)
		return c, err
	case named == "":
		return c, message.WithHint(errors.New("no fleet.config.json here or in .fleet"), "give --config FILE or --log-root DIR")
	case c.Root == "":
		return c, fmt.Errorf(`%s has no "logRoot"`, named)
	}
	return c, nil
}

func (c *Config) read(path string) error {
	text, err := file.ReadText(path, 16)
	if err != nil {
		return err
	}
	doc, err := jsondoc.Parse(path, []byte(text))
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(filepath.Dir(path))

	get := func(object jsondoc.Value, key string, kind jsondoc.Kind) jsondoc.Value {
		return object.Optional(key, kind, &err)
	}
	from := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	root := doc.Root()
	if logRoot := get(root, "logRoot", jsondoc.String).Str; logRoot != "" {
		c.Root = Dir(from(logRoot))
	}
	c.RepoRoot = from(get(root, "repoRoot", jsondoc.String).Str)
	for key, into := range map[string]*time.Duration{"intervalMinutes": &c.Cycle, "staleMinutes": &c.Stale} {
		if value := get(get(root, "heartbeat", jsondoc.Object), key, jsondoc.Number); value.Exists() && err == nil {
			if *into, err = ParseMinutes(fmt.Sprint(value.Num)); err != nil {
				err = value.Errorf("%q: %v", key, err)
			}
		}
	}
	forge := get(root, "forge", jsondoc.Object)
	c.Forge, c.Host, c.Owner = get(forge, "kind", jsondoc.String).Str, get(forge, "host", jsondoc.String).Str, get(forge, "owner", jsondoc.String).Str
	if c.Forge == "" && c.Owner != "" {
		c.Forge = "github"
	} else if c.Forge == "none" {
		c.Forge = ""
	}

	c.Lanes = map[Name]LaneConfig{}
	defaultBase := get(root, "defaultBase", jsondoc.String).Str
	for _, lane := range get(root, "lanes", jsondoc.Array).Children() {
		err = cmp.Or(err, lane.Expect(jsondoc.Object))
		name, nameErr := ParseName(get(lane, "name", jsondoc.String).Str)
		if nameErr != nil {
			// No lane can have this entry, so it need not stop the others' heartbeats.
			c.notes = append(c.notes, lane.Errorf("%v", nameErr).Error())
			continue
		}
		if _, twice := c.Lanes[name]; twice {
			err = cmp.Or(err, lane.Errorf("lane %s is listed twice", name))
		}
		c.Lanes[name] = LaneConfig{
			Repo: get(lane, "repo", jsondoc.String).Str, Model: get(lane, "model", jsondoc.String).Str,
			Base: cmp.Or(get(lane, "base", jsondoc.String).Str, defaultBase),
		}
	}
	return err
}
