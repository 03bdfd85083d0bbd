package tmux

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// View is a pane at one moment, and its visible lines with their colours.
type View struct {
	Pane  Pane
	Lines []string
}

// MaxViews is the most panes that LookAll takes. tmux limits a call to 16 KB of commands.
const MaxViews = 256

// Look returns one pane as it is now, and its visible lines with their colours.
func (s Server) Look(ctx context.Context, pane Pane) (Pane, []string, error) {
	divider := rand.Text() // No screen can hold this.
	target := pane.sessionID + ":" + pane.windowID + "." + string(pane.ID)
	out, err := s.run(ctx,
		listClients,
		[]string{"display-message", "-p", "-t", target, divider + paneFormat},
		[]string{"display-message", "-p", "-t", target, "title #{pane_title}"},
		capture(target))
	if err != nil {
		return Pane{}, nil, err
	}
	clients, rest, _ := strings.Cut(out, divider)
	description, screen, _ := strings.Cut(rest, "\ntitle ")
	listed, err := parsePanes(description + "\n" + clients)
	if err != nil {
		return Pane{}, nil, err
	}
	now := listed[0]
	if now.ID != pane.ID || now.PID != pane.PID {
		return Pane{}, nil, fmt.Errorf("pane %s is gone", pane.ID)
	}
	now.Title, screen, _ = strings.Cut(screen, "\n")
	return now, strings.Split(screen, "\n"), nil
}

func capture(target string) []string { return []string{"capture-pane", "-p", "-e", "-t", target} }

// LookAll is Look for many panes, in one call. It fails if any of them is gone.
//
// Every command costs the server time in proportion to its panes, so each pane gets only
// one. Nothing divides the screens: each has as many lines as its pane is high.
func (s Server) LookAll(ctx context.Context, panes []Pane) ([]View, error) {
	divider := rand.Text()
	divide := []string{"display-message", "-p", divider}
	commands := [][]string{listPanes, listClients, divide, {"list-panes", "-a", "-F", frameFormat}, divide}
	for _, pane := range panes {
		commands = append(commands, capture(string(pane.ID)))
	}
	out, err := s.run(ctx, commands...)
	if err != nil {
		return nil, err
	}
	listing, rest, _ := strings.Cut(out, divider+"\n")
	frameListing, screens, _ := strings.Cut(rest, divider+"\n")
	listed, err := parsePanes(listing)
	if err != nil {
		return nil, err
	}

	frames := parseFrames(frameListing)
	lines := slices.Collect(strings.Lines(screens))
	var views []View
	for _, pane := range panes {
		i := slices.IndexFunc(listed, func(now Pane) bool {
			return now.ID == pane.ID && now.PID == pane.PID && now.sessionID == pane.sessionID
		})
		frame := frames[pane.ID]
		if i < 0 || frame.height == 0 || frame.height > len(lines) {
			return nil, fmt.Errorf("pane %s is gone", pane.ID)
		}
		view := View{Pane: listed[i], Lines: strings.Split(strings.Join(lines[:frame.height], ""), "\n")}
		view.Pane.Title = frame.title
		views = append(views, view)
		lines = lines[frame.height:]
	}
	if len(lines) > 0 {
		return nil, errors.New("tmux printed more lines than its panes have, as one of its hooks can make it do")
	}
	return views, nil
}

// frame is what a listing of panes leaves out.
type frame struct {
	height int
	title  string
}

// frameFormat is what parseFrames reads.
const frameFormat = "#{pane_id} #{pane_height} #{pane_title}"

// parseFrames gives a height of 0 where it cannot read one.
func parseFrames(listing string) map[PaneID]frame {
	frames := map[PaneID]frame{}
	for line := range strings.Lines(listing) {
		id, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		number, title, _ := strings.Cut(rest, " ")
		height, _ := strconv.Atoi(number)
		frames[PaneID(id)] = frame{height: max(height, 0), title: title}
	}
	return frames
}
