package tmux

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Pane is a pane as one session holds it. A linked pane is listed once for each.
type Pane struct {
	ID PaneID
	// PID is the process that the pane was started with.
	PID, ServerPID int
	Session        string
	// InMode is set in copy mode and the like, which swallow keys.
	InMode bool
	// Diverted is set when keys would be dropped, or copied to other panes too.
	Diverted         bool
	CursorX, CursorY int
	// Title is what its program has called it. List does not read it.
	Title string
	// LastInput is the latest input from a client now attached to it.
	LastInput time.Time
	// LastServerInput is the latest input from any client now attached to its server.
	LastServerInput time.Time
	// LastVisit is the latest input to its session, also from a client now gone.
	LastVisit time.Time
	// Controlled is set while a control-mode client (tmux -CC) is attached to it. Such a
	// client types with commands, which move neither LastInput nor LastVisit.
	Controlled bool

	sessionID, windowID, tty string
}

// KeyResolution is how much later than LastKey a key may have come. Linux updates a
// terminal's times only every eight seconds.
const KeyResolution = 8 * time.Second

// LastKey returns when the pane's program last read input from anyone, or the zero time.
// It is the access time of the pane's terminal, from which w(1) takes its idle time.
func (p Pane) LastKey() time.Time {
	var st unix.Stat_t
	if unix.Stat(p.tty, &st) != nil {
		return time.Time{}
	}
	return time.Unix(st.Atim.Unix())
}

// InSession reports whether the pane's session is the one asked for by this name,
// however its tmux has spelt it.
func (p Pane) InSession(name string) bool {
	return p.PlainSession() == name || p.PlainSession() == SessionName(name)
}

// PlainSession is the session's name without the escapes of tmux's listing.
func (p Pane) PlainSession() string {
	return strings.NewReplacer(`\\`, `\`, `\$`, `$`).Replace(p.Session)
}

// paneFormat is what parsePane reads. A session's name may hold any text, so it comes last.
const paneFormat = "pane #{pane_id} #{pane_pid} #{pid} #{session_id} #{window_id} #{session_activity} " +
	"#{cursor_x} #{cursor_y} #{?pane_in_mode,1,0} #{?pane_input_off,1,#{?pane_synchronized,1,0}} " +
	"#{?pane_tty,#{pane_tty},none}|#{session_name}"

// clientFormat is what parseClient reads.
const clientFormat = "client #{session_id} #{window_id} #{client_activity} #{?client_control_mode,1,0}"

var (
	listPanes   = []string{"list-panes", "-a", "-F", paneFormat}
	listClients = []string{"list-clients", "-F", clientFormat}
)

// List returns every pane, and none if there is no server.
func (s Server) List(ctx context.Context) ([]Pane, error) {
	out, err := s.run(ctx, listPanes, listClients)
	// That there is no server, or no session left on it, is an answer.
	if saysAny(err, "no server running", "(No such file or directory)", "no current target") {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return parsePanes(out)
}

// parsePanes reads a line for each pane, and then one for each attached client.
func parsePanes(listing string) (panes []Pane, err error) {
	for line := range strings.Lines(listing) {
		if strings.HasPrefix(line, "client ") {
			var c client
			c, err = parseClient(line)
			c.noteOn(panes)
		} else {
			var p Pane
			p, err = parsePane(line)
			panes = append(panes, p)
		}
		if err != nil {
			return nil, fmt.Errorf("tmux printed %.80q, which is not what was asked for", line)
		}
	}
	if panes == nil {
		return nil, errors.New("tmux listed no pane")
	}
	return panes, nil
}

func parsePane(line string) (p Pane, err error) {
	var activity int64
	fields, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "|")
	_, err = fmt.Sscanf(fields, "pane %s %d %d %s %s %d %d %d %t %t %s", &p.ID, &p.PID, &p.ServerPID,
		&p.sessionID, &p.windowID, &activity, &p.CursorX, &p.CursorY, &p.InMode, &p.Diverted, &p.tty)
	p.Session, p.LastVisit = name, time.Unix(activity, 0)
	return p, err
}

// client is a terminal or a program that is attached to a session.
type client struct {
	sessionID, windowID string
	activity            int64
	controlMode         bool
}

func parseClient(line string) (c client, err error) {
	_, err = fmt.Sscanf(line, "client %s %s %d %t", &c.sessionID, &c.windowID, &c.activity, &c.controlMode)
	return c, err
}

// noteOn marks the panes that the client can type into.
func (c client) noteOn(panes []Pane) {
	for i := range panes {
		p := &panes[i]
		if c.activity > p.LastServerInput.Unix() {
			p.LastServerInput = time.Unix(c.activity, 0)
		}
		if p.sessionID != c.sessionID && p.windowID != c.windowID {
			continue
		}
		p.Controlled = p.Controlled || c.controlMode
		if c.activity > p.LastInput.Unix() {
			p.LastInput = time.Unix(c.activity, 0)
		}
	}
}
