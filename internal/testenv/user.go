package testenv

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Nobody is the user id that tests switch to when they run as root.
const Nobody = 65534

// Unprivileged makes cmd run as a user whom file modes bind. As root, that means
// handing the machine's files to another user first.
func (m *Machine) Unprivileged(cmd *exec.Cmd) *exec.Cmd {
	m.T.Helper()
	if os.Geteuid() != 0 {
		return cmd
	}
	Must(m.T, filepath.WalkDir(m.Root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, Nobody, Nobody)
	}))
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: Nobody, Gid: Nobody}}
	return cmd
}
