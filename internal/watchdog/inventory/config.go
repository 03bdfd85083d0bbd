package inventory

import (
	"errors"
	"io/fs"

	"swarph/internal/claude"
	"swarph/internal/parallel"
)

// Config is the session files of one config directory.
type Config struct {
	// Err says why the directory could not be listed. One that does not exist is empty.
	Err error

	files          []*Session
	byPID          map[int]*Session
	byCwd          map[string][]*Session
	byConversation map[string][]*Session
	byJob          map[string]*Session
}

// File returns the session file of a pid, even one that cannot be read, or nil.
func (c *Config) File(pid int) *Session { return c.byPID[pid] }

// LastIn returns the sessions, live or not, whose files give this working directory.
func (c *Config) LastIn(cwd string) []*Session { return c.byCwd[cwd] }

// OnConversation returns the sessions, live or not, whose files give this session id.
func (c *Config) OnConversation(id string) []*Session { return c.byConversation[id] }

// Job returns the background session with a job id, a live one if there is one, or nil.
func (c *Config) Job(id string) *Session { return c.byJob[id] }

func (inv *Inventory) readConfig(dir string) *Config {
	c := &Config{
		byPID:          map[int]*Session{},
		byCwd:          map[string][]*Session{},
		byConversation: map[string][]*Session{},
		byJob:          map[string]*Session{},
	}
	files, err := claude.ReadSessions(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		c.Err = err
	}
	c.files = parallel.Map(files, parallel.Cores(), inv.newSession)
	for _, s := range c.files {
		c.byPID[s.PID] = s
		if s.Err != nil || s.Spare {
			continue
		}
		c.byCwd[s.Cwd] = append(c.byCwd[s.Cwd], s)
		c.byConversation[s.ID] = append(c.byConversation[s.ID], s)
		if s.JobID != "" && !c.byJob[s.JobID].Live() {
			c.byJob[s.JobID] = s
		}
	}
	return c
}
