package adopt

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/google/renameio/v2"

	"swarph/cellyaml"
	"swarph/internal/file"
)

// register makes the candidate's directory resolve to its role.
func (p *Plan) register(c *Candidate) error {
	switch {
	case c.MovedFrom != "":
		return setCwd(c.file, c.Dir)
	case c.file != "":
		return nil
	}
	_, err := p.inv.Resolver.Create(p.newFile(c.Role), c.Role, c.Dir)
	return err
}

func (p *Plan) newFile(role cellyaml.Role) string {
	return filepath.Join(p.dog.Machine.Env.RegistryDir(), string(role)+".yaml")
}

// setCwd changes one line of a file that the user may have written, once the result is
// seen to read as intended.
func setCwd(path, dir string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	text, err := file.Read(path, 1)
	if err != nil {
		return err
	}
	line := "cwd: " + strconv.Quote(dir)
	text = regexp.MustCompile(`(?m)^cwd:[^\r\n]*`).ReplaceAllLiteral(text, []byte(line))

	beside := renameio.WithTempDir(filepath.Dir(path))
	draft, err := renameio.NewPendingFile(path, renameio.WithExistingPermissions(), beside)
	if err != nil {
		return err
	}
	defer func() { _ = draft.Cleanup() }()
	if _, err := draft.Write(text); err != nil {
		return err
	}
	edited, err := cellyaml.Load(draft.Name(), "/")
	if err != nil || edited.Cwd != dir {
		return fmt.Errorf("%s cannot be edited safely. Put this line in it, and adopt again: %s", path, line)
	}
	return draft.CloseAtomicallyReplace()
}
