package rundir

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"swarph/internal/file"
)

const (
	queueFile         = "queue.md"
	assignmentsHeader = "## Assignments\n\n| UTC | issue | lane | branch |\n|---|---|---|---|\n"
)

// Assignment is a row under "## Assignments" in the queue. It alone says whose a
// branch is: all lanes share one forge account.
type Assignment struct {
	Source
	// Issue is the cell as written, such as "#12".
	Issue  string
	Lane   Name
	Branch string
	// Unread is set, and Branch is "", when the row cannot be trusted.
	Unread bool
}

// readQueue also reports whether the file ends inside an Assignments section.
func (d Dir) readQueue(unread func(Source, error)) (rows []Assignment, open bool, err error) {
	lines, err := d.lines(queueFile)
	fenced := false
	for _, source := range lines {
		if strings.HasPrefix(source.Text, "```") {
			fenced = !fenced
		} else if !fenced && (strings.HasPrefix(source.Text, "# ") || strings.HasPrefix(source.Text, "## ")) {
			open = strings.HasPrefix(strings.ToLower(strings.TrimLeft(source.Text, "# ")), "assignments")
		}
		row, rowErr := cells(source.Text)
		if !open && !zeroed(source.Text) || row == nil && rowErr == nil {
			continue
		}
		if rowErr == nil {
			branch, _, _ := strings.Cut(row[3], "|")
			a := Assignment{source, bare(row[1]), Name(strings.ToLower(bare(row[2]))), strings.TrimPrefix(bare(strings.TrimSpace(branch)), "refs/heads/"), false}
			_, nameErr := ParseName(bare(row[2]))
			// The row still supersedes the lane's last, whose branch it has left.
			if rowErr = cmp.Or(nameErr, CheckBranch(a.Branch)); rowErr != nil {
				a.Branch, a.Unread = "", true
			}
			rows = append(rows, a)
		}
		if rowErr != nil {
			unread(source, rowErr)
		}
	}
	return rows, open, err
}

// CheckBranch applies the rules of git-check-ref-format(1), and keeps out what
// would break a row or read as an option or as a ref's full name.
func CheckBranch(branch string) error {
	bad := branch == "@" || strings.HasPrefix(branch, "refs/") || strings.HasPrefix(branch, "origin/") ||
		strings.HasPrefix(branch, "-") || strings.HasSuffix(branch, ".") ||
		strings.Contains(branch, "..") || strings.Contains(branch, "@{") || strings.ContainsAny(branch, "~^:?*[\\|`\x7f") ||
		strings.ContainsFunc(branch, func(r rune) bool { return r <= ' ' })
	for part := range strings.SplitSeq(branch, "/") {
		bad = bad || part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock")
	}
	if bad {
		return fmt.Errorf("%.80q is not a branch name", branch)
	}
	return nil
}

// ParseIssue reads an issue's number, with or without its "#".
func ParseIssue(text string) (int, error) {
	n, err := strconv.Atoi(strings.TrimPrefix(text, "#"))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not an issue number", text)
	}
	return n, nil
}

// Assign appends an assignment. Where another section has come to follow the
// assignments, it opens a new one, since the queue is never rewritten.
func (d Dir) Assign(at time.Time, issue int, lane Name, branch string) error {
	_, open, err := d.readQueue(func(Source, error) {})
	line, rowErr := formatRow(at, "#"+strconv.Itoa(issue), string(lane), branch)
	if err := cmp.Or(err, rowErr); err != nil {
		return err
	}
	if !open {
		line = "\n" + assignmentsHeader + line
	}
	return file.AppendText(d.path(queueFile), "# Queue\n", line+"\n")
}
