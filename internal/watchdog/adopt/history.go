package adopt

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/file"
	"swarph/internal/parallel"
)

// journalFiles are the two parts of a role's journal.
func journalFiles(env hooks.Env, role cellyaml.Role) (older, newer string) {
	newer = filepath.Join(env.StateDir(), "activity", string(role)+".jsonl")
	return newer + ".1", newer
}

// moveHistory gives a new cell the lines that its directory wrote under another role,
// where they would go on passing for that role's signs of life. They become the older
// part of its journal, so they stay behind whatever its hook is writing meanwhile.
func moveHistory(env hooks.Env, from, to cellyaml.Role, dir string) error {
	var isOurs parallel.Memo[string, bool]
	ours := func(line []byte) bool {
		started := gjson.GetBytes(line, "project_dir").Str
		same, _ := isOurs.Get(started, func() (bool, error) { return file.SameDir(started, dir), nil })
		return same
	}
	older, newer := journalFiles(env, from)
	var lines [][]byte
	err := file.LogBackward(newer, file.WholeLog, func(line []byte) bool {
		if ours(line) {
			// The cell file that it names is the other role's.
			lines = append(lines, bytes.Replace(line, []byte(`,"cell_file":`+gjson.GetBytes(line, "cell_file").Raw), nil, 1))
		}
		return true
	})
	if err != nil || len(lines) == 0 {
		return err
	}
	slices.Reverse(lines)
	target, _ := journalFiles(env, to)
	earlier, err := file.Read(target, 16)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := file.Replace(target, slices.Concat(earlier, bytes.Join(lines, []byte("\n")), []byte("\n")), 0o600); err != nil {
		return err
	}
	return errors.Join(dropLines(older, ours), dropLines(newer, ours))
}

// dropLines rewrites a file that other sessions' hooks may be appending to.
func dropLines(path string, drop func(line []byte) bool) error {
	old, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = old.Close() }()
	text, err := io.ReadAll(old)
	if err != nil {
		return err
	}
	// An empty journal would still be a row in status.
	if kept := slices.DeleteFunc(slices.Collect(bytes.Lines(text)), drop); len(kept) == 0 {
		err = os.Remove(path)
	} else {
		err = file.Replace(path, bytes.Join(kept, nil), 0o600)
	}
	if err != nil {
		return err
	}
	late, err := io.ReadAll(old)
	if err != nil || len(late) == 0 {
		return err
	}
	return file.AppendLog(path, bytes.TrimSuffix(late, []byte("\n")))
}
