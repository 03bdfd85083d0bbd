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
// handing the machine's files to another user, until Reclaim. Where root is only
// a user namespace's name for an ordinary user, there is no other to switch to.
func (m *Machine) Unprivileged(cmd *exec.Cmd) *exec.Cmd {
	if os.Geteuid() == 0 && m.chown(Nobody) == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: Nobody, Gid: Nobody}}
	}
	return cmd
}

// Reclaim takes the machine's files back after Unprivileged.
func (m *Machine) Reclaim() {
	m.T.Helper()
	if os.Geteuid() == 0 {
		Must(m.T, m.chown(0))
	}
}

func (m *Machine) chown(id int) error {
	return filepath.WalkDir(m.Root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, id, id)
	})
}
