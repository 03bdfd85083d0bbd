package tmux

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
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
	Diverted bool
	CursorY  int
	// Title is what its program has called it. Only Look reads it.
	Title string
	// LastInput is the latest input from a client now attached to it.
	LastInput time.Time
	// LastVisit is the latest input to its session, also from a client now gone.
	LastVisit time.Time

	sessionID, windowID string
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

const paneFormat = "pane #{pane_id} #{pane_pid} #{pid} #{session_id} #{window_id} #{session_activity} #{cursor_y} " +
	"#{?pane_in_mode,1,0} #{?pane_input_off,1,#{?pane_synchronized,1,0}}|#{session_name}"

var listClients = []string{"list-clients", "-F", "client #{session_id} #{window_id} #{client_activity}"}

// List returns every pane, and none if there is no server.
func (s Server) List(ctx context.Context) ([]Pane, error) {
	out, err := s.run(ctx, []string{"list-panes", "-a", "-F", paneFormat}, listClients)
	// That there is no server, or no session left on it, is an answer.
	if saysAny(err, "no server running", "(No such file or directory)", "no current target") {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return parsePanes(out)
}

// Look returns one pane as it is now, and its visible lines with their colours.
func (s Server) Look(ctx context.Context, pane Pane) (Pane, []string, error) {
	const divider = "title "
	target := pane.sessionID + ":" + pane.windowID + "." + string(pane.ID)
	out, err := s.run(ctx, []string{"display-message", "-p", "-t", target, paneFormat}, listClients,
		[]string{"display-message", "-p", "-t", target, divider + "#{pane_title}"}, []string{"capture-pane", "-p", "-e", "-t", target})
	if err != nil {
		return Pane{}, nil, err
	}
	listing, screen, _ := strings.Cut(out, "\n"+divider)
	now, err := parsePanes(listing)
	if err != nil {
		return Pane{}, nil, err
	}
	if now[0].ID != pane.ID || now[0].PID != pane.PID {
		return Pane{}, nil, fmt.Errorf("pane %s is gone", pane.ID)
	}
	now[0].Title, screen, _ = strings.Cut(screen, "\n")
	return now[0], strings.Split(screen, "\n"), nil
}

func parsePanes(listing string) (panes []Pane, err error) {
	for line := range strings.Lines(listing) {
		var p Pane
		var activity int64
		fields, name, isPane := strings.Cut(strings.TrimSuffix(line, "\n"), "|")
		if isPane {
			_, err = fmt.Sscanf(fields, "pane %s %d %d %s %s %d %d %t %t",
				&p.ID, &p.PID, &p.ServerPID, &p.sessionID, &p.windowID, &activity, &p.CursorY, &p.InMode, &p.Diverted)
			p.Session, p.LastVisit = name, time.Unix(activity, 0)
			panes = append(panes, p)
		} else {
			_, err = fmt.Sscanf(fields, "client %s %s %d", &p.sessionID, &p.windowID, &activity)
			for i, seen := range panes {
				if (seen.sessionID == p.sessionID || seen.windowID == p.windowID) && activity > seen.LastInput.Unix() {
					panes[i].LastInput = time.Unix(activity, 0)
				}
			}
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
