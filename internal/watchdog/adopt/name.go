package adopt

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
)

// name gives a role to each new session that no cell file has named.
func (p *Plan) name() error {
	known, err := p.resolver.Known()
	owners := owners{}
	// A role whose cell file is gone is free again for the directory that had it.
	for _, role := range known {
		cell, _ := p.resolver.FromRole(role, "")
		owners.add(string(role), cell.Dir)
	}
	for _, entry := range p.registry {
		owners.add(entry.stem(), entry.Cwd)
	}
	// To register a fallback role would silence the hook of every session that uses it.
	for _, s := range p.live {
		owners.add(s.env("SWARPH_SELF"), s.dir)
		owners.add(s.env("SWARPH_CELL"), "")
	}
	shared, _ := hooks.NewResolver(func(string) string { return "" }).FromDir("/")
	owners.add(string(shared.Role), "")

	var nameless []*Candidate
	for _, c := range p.with(New) {
		if c.Role == "" {
			nameless = append(nameless, c)
		} else if i := slices.IndexFunc(p.Candidates, func(other *Candidate) bool { return other.Role == c.Role }); p.Candidates[i] != c {
			c.skip(roleTaken, c.Role, p.Candidates[i].Dir, filepath.Join(c.Dir, cellyaml.Name))
		} else {
			owners.add(string(c.Role), c.Dir)
		}
	}
	for _, c := range nameless {
		base, parent := p.label(c.Dir), p.label(filepath.Dir(c.Dir))
		wishes := []string{c.session.env("SWARPH_SELF"), base, parent + "-" + base}
		if slices.ContainsFunc(nameless, func(other *Candidate) bool { return other != c && strings.EqualFold(p.label(other.Dir), base) }) {
			wishes = slices.Delete(wishes, 1, 2)
		}
		c.Role = owners.take(c.Dir, wishes, base)
	}
	return err
}

// label makes a valid role of a directory's name, short enough to be joined to another.
func (p *Plan) label(dir string) string {
	if file.SameDir(dir, p.w.Env.Home()) {
		return "home"
	}
	name := strings.TrimLeft(regexp.MustCompile(`[^A-Za-z0-9._-]+`).ReplaceAllString(filepath.Base(dir), "-"), "._-")
	return cmp.Or(strings.TrimRight(name[:min(len(name), 31)], "._-"), "cell")
}

// owners are the directories that have a claim on each role; "" stands for one that is
// not known. Case is ignored, as the file system may ignore it.
type owners map[string][]string

func (o owners) add(role, dir string) {
	o[strings.ToLower(role)] = append(o[strings.ToLower(role)], dir)
}

// take claims the first of the wishes that is valid and free, or else base with a number.
func (o owners) take(dir string, wishes []string, base string) cellyaml.Role {
	for i := 0; ; i++ {
		wish := base + "-" + strconv.Itoa(i-len(wishes)+2)
		if i < len(wishes) {
			wish = wishes[i]
		}
		role, err := cellyaml.ParseRole(wish)
		if err == nil && !slices.ContainsFunc(o[strings.ToLower(wish)], func(owner string) bool { return !file.SameDir(owner, dir) }) {
			o.add(wish, dir)
			return role
		}
	}
}
