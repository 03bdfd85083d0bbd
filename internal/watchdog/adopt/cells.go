package adopt

import (
	"cmp"
	"path/filepath"
	"strings"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/proc"
	"swarph/internal/watchdog/inventory"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// registration is as much of a registered file as can be read.
type registration struct{ cellyaml.File }

func (r registration) stem() string { return strings.TrimSuffix(filepath.Base(r.Path), ".yaml") }

// role is the one that the resolver lists the file under.
func (r registration) role() cellyaml.Role { return cmp.Or(r.Role, cellyaml.Role(r.stem())) }

func readRegistry(env hooks.Env) (registry []registration, err error) {
	paths, err := cellyaml.Registered(env.RegistryDir())
	for _, path := range paths {
		f, _ := cellyaml.LoadRegistered(path, env.Home()) // status reports a file with a fault.
		registry = append(registry, registration{f})
	}
	return registry, err
}

// cells is what swarph has stored of the cells that there are.
type cells struct {
	registry []registration
	// byDir has each directory with its links resolved.
	byDir   map[string]registration
	byRole  map[cellyaml.Role]registration
	records map[cellyaml.Role]rule.Record
	// owners are the roles whose records name a process as their client.
	owners map[proc.ID][]cellyaml.Role
}

func readCells(env hooks.Env, inv *inventory.Inventory) (*cells, error) {
	registry, err := readRegistry(env)
	if err != nil {
		return nil, err
	}
	roles, err := inv.Resolver.Known()
	if err != nil {
		return nil, err
	}
	c := &cells{
		registry: registry,
		byDir:    map[string]registration{},
		byRole:   map[cellyaml.Role]registration{},
		records:  map[cellyaml.Role]rule.Record{},
		owners:   map[proc.ID][]cellyaml.Role{},
	}
	for _, entry := range registry {
		c.byDir[file.RealPath(entry.Cwd)] = entry
		c.byRole[entry.role()] = entry
	}
	for _, role := range roles {
		record, _ := store.Files{Env: env}.Load(role) // status reports a record with a fault.
		c.records[role] = record
		client := record.Client
		if client.Process.Boot == inv.Clock.Boot {
			inPane := proc.ID(client.InPane())
			c.owners[inPane] = append(c.owners[inPane], role)
		}
	}
	return c, nil
}

// registeredOwner returns the registered cell that remembers a client as its own.
func (c *cells) registeredOwner(client *inventory.Session) (entry registration, found bool) {
	for _, role := range c.owners[client.Running] {
		entry, found = c.byRole[role]
		if found {
			break
		}
	}
	return entry, found
}

// roleOf is the cell that remembers a client, or else the one whose directory it is in, or "".
func (c *cells) roleOf(client *inventory.Session) cellyaml.Role {
	owner, remembered := c.registeredOwner(client)
	switch {
	case remembered && client.MovedFrom == "":
		return owner.role()
	case client.Cell.File != "":
		return client.Cell.Role
	}
	return ""
}
