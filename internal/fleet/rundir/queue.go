package rundir

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"swarph/internal/file"
)

const (
	queueFile         = "queue.md"
	noIssue           = "-"
	assignmentsHeader = "## Assignments\n\n| UTC | issue | lane | branch |\n|---|---|---|---|\n"
)

// Assignment is a row under "## Assignments" in the queue. It alone says whose a
// branch is: all lanes share one forge account.
type Assignment struct {
	Source
	// Issue is as written, such as "#12". It is "" for an assignment that has none.
	Issue  string
	Lane   Name
	Branch string
	// Unread is set, and Branch is "", when the row cannot be trusted.
	Unread bool
}

// queue is what the queue's file holds.
type queue struct {
	assignments []Assignment
	// notes quote the rows that could not be read.
	notes []string
	// inAssignments reports whether the last section that was read is one of assignments.
	inAssignments bool
	// openFence is the line that began a code block which has not ended, or the zero Source.
	openFence Source
}

func (d Dir) readQueue() (queue, error) {
	lines, err := d.lines(queueFile)
	var q queue
	for _, source := range lines {
		isHeading := strings.HasPrefix(source.Text, "# ") || strings.HasPrefix(source.Text, "## ")
		isFence := strings.HasPrefix(source.Text, "```")
		inCodeBlock := q.openFence != Source{}
		switch {
		case isFence && inCodeBlock:
			q.openFence = Source{}
		case isFence:
			q.openFence = source
		case isHeading && !inCodeBlock:
			title := strings.ToLower(strings.TrimLeft(source.Text, "# "))
			q.inAssignments = strings.HasPrefix(title, "assignments")
		}
		// Zeros may have overwritten the heading too.
		if q.inAssignments || isZeroed(source.Text) {
			q.readRow(source)
		}
	}
	return q, err
}

func (q *queue) readRow(source Source) {
	cells, err := splitRow(source.Text)
	if cells != nil {
		var assignment Assignment
		assignment, err = parseAssignment(source, cells)
		// Even a row that is unread supersedes the lane's last, whose branch it has left.
		q.assignments = append(q.assignments, assignment)
	}
	if err != nil {
		q.notes = append(q.notes, unreadRowNote(source, err))
	}
}

// parseAssignment returns an error along with an Assignment that is Unread.
func parseAssignment(source Source, cells []string) (Assignment, error) {
	issue, lane := bare(cells[1]), bare(cells[2])
	branch, _, _ := strings.Cut(cells[3], "|")
	branch = strings.TrimPrefix(bare(strings.TrimSpace(branch)), "refs/heads/")

	assignment := Assignment{Source: source, Lane: Name(strings.ToLower(lane))}
	if issue != noIssue {
		assignment.Issue = issue
	}
	_, nameErr := ParseName(lane)
	if err := cmp.Or(nameErr, CheckBranch(branch)); err != nil {
		assignment.Unread = true
		return assignment, err
	}
	assignment.Branch = branch
	return assignment, nil
}

// CheckBranch applies the rules of git-check-ref-format(1), and keeps out what
// would break a row or read as an option or as a ref's full name.
func CheckBranch(branch string) error {
	isFullName := strings.HasPrefix(branch, "refs/") || strings.HasPrefix(branch, "origin/")
	isOption := strings.HasPrefix(branch, "-")
	if isFullName || isOption || strings.ContainsAny(branch, "|`") || !gitAllows(branch) {
		return fmt.Errorf("%.80q is not a branch name", branch)
	}
	return nil
}

func gitAllows(branch string) bool {
	for part := range strings.SplitSeq(branch, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	isReserved := func(r rune) bool { return r <= ' ' || strings.ContainsRune("~^:?*[\\\x7f", r) }
	isRevision := branch == "@" || strings.Contains(branch, "..") || strings.Contains(branch, "@{")
	return !isRevision && !strings.HasSuffix(branch, ".") && !strings.ContainsFunc(branch, isReserved)
}

// ParseIssue reads an issue's number, with or without its "#". No text at all is 0.
func ParseIssue(text string) (int, error) {
	if text == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(strings.TrimPrefix(text, "#"))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not an issue number", text)
	}
	return n, nil
}

// ErrOpenCodeBlock reports a queue that ends inside a code block, where a new section would not be read.
var ErrOpenCodeBlock = errors.New("a code block is never closed, so an assignment after it would not be read")

// Assign appends an assignment, with no issue if that is 0. Where another section has come
// to follow the assignments, it opens a new one, since the queue is never rewritten.
func (d Dir) Assign(at time.Time, issue int, lane Name, branch string) error {
	issueCell := noIssue
	if issue != 0 {
		issueCell = fmt.Sprintf("#%d", issue)
	}
	line, err := formatRow(at, issueCell, string(lane), branch)
	if err != nil {
		return err
	}
	q, err := d.readQueue()
	if err != nil {
		return err
	}
	if !q.inAssignments {
		if q.openFence != (Source{}) {
			return fmt.Errorf("%w: %s", ErrOpenCodeBlock, q.openFence)
		}
		line = "\n" + assignmentsHeader + line
	}
	return file.AppendText(d.path(queueFile), "# Queue\n", line+"\n")
}
