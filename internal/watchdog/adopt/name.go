package adopt

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
)

// maxLabel leaves room in a role for two labels and a hyphen.
const maxLabel = 31

// name gives a role to each new session that no cell file has named.
func (p *Plan) name() error {
	fresh := p.with(New)
	if len(fresh) == 0 {
		return nil
	}
	claims, err := p.claimsOnRoles()
	holders := map[cellyaml.Role]*Candidate{}
	for _, c := range p.with(Known) {
		holders[c.Role] = c
	}
	var nameless []*Candidate
	wanted := map[string]int{}
	for _, c := range fresh {
		switch holder := holders[c.Role]; {
		case c.Role == "":
			nameless = append(nameless, c)
			wanted[strings.ToLower(p.label(c.Dir))]++
		case holder != nil:
			c.skip(roleTaken, c.Role, holder.Dir, filepath.Join(c.Dir, cellyaml.Name))
		default:
			holders[c.Role] = c
			claims.add(string(c.Role), c.Dir)
		}
	}
	for _, c := range nameless {
		base, parent := p.label(c.Dir), p.label(filepath.Dir(c.Dir))
		wishes := []string{c.client.Env("SWARPH_SELF"), base, parent + "-" + base}
		if wanted[strings.ToLower(base)] > 1 {
			wishes = slices.Delete(wishes, 1, 2)
		}
		c.Role = claims.take(c.Dir, wishes, base)
	}
	return err
}

// claimsOnRoles finds the roles that are in use, and by which directories.
func (p *Plan) claimsOnRoles() (roleClaims, error) {
	claims := roleClaims{}
	known, err := p.inv.Resolver.Known()
	// A role whose cell file is gone is free again for the directory that had it.
	for _, role := range known {
		cell, _ := p.inv.Resolver.FromRole(role, "") // With a fault, its directory is not known.
		claims.add(string(role), cell.Dir)
	}
	for _, entry := range p.cells.registry {
		claims.add(entry.stem(), entry.Cwd)
	}
	// To register a fallback role would silence the hook of every session that uses it.
	live, _ := p.inv.Live() // The survey has checked it.
	for _, s := range live {
		claims.add(s.Env("SWARPH_SELF"), s.Dir)
		claims.add(s.Env("SWARPH_CELL"), "")
	}
	byDefault, _ := hooks.NewResolver(func(string) string { return "" }).FromDir("/")
	claims.add(string(byDefault.Role), "")
	return claims, err
}

// label makes a valid role of a directory's name, short enough to be joined to another.
func (p *Plan) label(dir string) string {
	if file.SameDir(dir, p.dog.Machine.Env.Home()) {
		return "home"
	}
	const punctuation = "._-"
	words := strings.FieldsFunc(filepath.Base(dir), func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && !strings.ContainsRune(punctuation, r)
	})
	name := strings.TrimLeft(strings.Join(words, "-"), punctuation)
	name = strings.TrimRight(name[:min(len(name), maxLabel)], punctuation)
	return cmp.Or(name, "cell")
}

// roleClaims are the directories that have a claim on each role; "" stands for one that is
// not known. Case is ignored, as the file system may ignore it.
type roleClaims map[string][]string

func (r roleClaims) add(role, dir string) {
	key := strings.ToLower(role)
	r[key] = append(r[key], dir)
}

// take claims the first of the wishes that is valid and free, or else base with a number.
func (r roleClaims) take(dir string, wishes []string, base string) cellyaml.Role {
	for _, wish := range wishes {
		if r.claim(wish, dir) {
			return cellyaml.Role(wish)
		}
	}
	for n := 2; ; n++ {
		numbered := base + "-" + strconv.Itoa(n)
		if r.claim(numbered, dir) {
			return cellyaml.Role(numbered)
		}
	}
}

// claim gives a directory a role, if that is valid and no other directory has a claim on it.
func (r roleClaims) claim(role, dir string) bool {
	if _, err := cellyaml.ParseRole(role); err != nil {
		return false
	}
	for _, owner := range r[strings.ToLower(role)] {
		if !file.SameDir(owner, dir) {
			return false
		}
	}
	r.add(role, dir)
	return true
}
