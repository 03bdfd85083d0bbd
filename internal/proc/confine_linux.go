package proc

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"swarph/internal/file"
)

// Confinement names each limit that sets a process apart from another, as a rule
// an ancestor. What cannot be read of both is left out.
func Confinement(pid, other int) (limits []string) {
	dir, otherDir := "/proc/"+strconv.Itoa(pid), "/proc/"+strconv.Itoa(other)
	ours, theirs := readLimits(dir), readLimits(otherDir)
	for name, value := range ours {
		if other, known := theirs[name]; known && value != other {
			limits = append(limits, name)
		}
	}
	if _, err := os.Stat(otherDir + "/root"); err == nil && !file.SameDir(dir+"/root", otherDir+"/root") {
		limits = append(limits, "another root directory")
	}
	slices.Sort(limits)
	return limits
}

// readLimits reads what a child inherits and cannot win back.
func readLimits(dir string) map[string]string {
	limits := map[string]string{}
	status, _ := os.ReadFile(dir + "/status")
	for line := range strings.Lines(string(status)) {
		switch key, value, _ := strings.Cut(line, ":"); key {
		case "NoNewPrivs":
			limits["no_new_privs"] = value
		case "Seccomp", "Seccomp_filters":
			limits["a seccomp filter"] += value
		case "CapEff", "CapBnd":
			limits["other capabilities"] += value
		case "Uid", "Gid":
			// The real id comes first. Some systems install tmux setgid.
			id, _, _ := strings.Cut(strings.TrimSpace(value), "\t")
			limits["another user or group"] += id + " "
		}
	}
	for _, kind := range [...]string{"cgroup", "ipc", "mnt", "net", "pid", "time", "user", "uts"} {
		if namespace, err := os.Readlink(dir + "/ns/" + kind); err == nil {
			limits["its own "+kind+" namespace"] = namespace
		}
	}
	if label, err := os.ReadFile(dir + "/attr/current"); err == nil {
		limits["an AppArmor or SELinux label"] = string(label)
	}
	return limits
}

// Umask returns a process's umask in octal, or "" if it cannot be read.
func Umask(pid int) string {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	for line := range strings.Lines(string(status)) {
		if mask, found := strings.CutPrefix(line, "Umask:"); found {
			return strings.TrimSpace(mask)
		}
	}
	return ""
}
