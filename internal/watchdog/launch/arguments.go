package launch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/watchdog/rule"
)

// arguments returns the program that the pane starts, and its arguments. For
// --respawn-cmd, it adds that command's variables to env.
func (r Request) arguments(
	ctx context.Context, env environment, loginPath string, workspace claude.Workspace,
) ([]string, error) {
	choices, err := r.choices()
	if err != nil {
		return nil, err
	}
	switch {
	case r.Command != "":
		return r.commandArguments(ctx, choices)
	case r.RespawnCmd != "":
		maps.Copy(env, parseEnvironment(r.Variables))
		env["SWARPH_SESSION_ID"] = r.SessionID // The last client may have held a blank conversation.
		env["SWARPH_PROMPT"], env["SWARPH_PERMISSION_MODE"] = r.Prompt, choices.Mode
		return []string{"/bin/sh", "-c", r.RespawnCmd}, nil
	}

	program := r.findProgram(loginPath)
	if program == nil {
		return nil, r.programGone()
	}
	flags := r.Launch.Flags
	if r.Fresh {
		flags = flagsForNewConversation(r.Launch)
	}
	getenv := func(name string) string { return env[name] }
	withDirs := workspace.Apply(claude.ParseFlags(flags), r.Dir, r.userHome())
	flags = slices.Concat(choices.Apply(withDirs, getenv)...)
	// The prompt comes first, or a flag with many values would take it for one of them.
	if r.Prompt != "" && !strings.HasPrefix(r.Prompt, "-") {
		return slices.Concat(program, []string{r.promptWord()}, r.resumeWords(), flags), nil
	}
	return slices.Concat(program, r.resumeWords(), flags, r.trailingPrompt()), nil
}

func (r Request) commandArguments(ctx context.Context, choices claude.Choices) ([]string, error) {
	line := strings.TrimSpace(r.Command)
	// "fi" and an open quote parse only where they are arguments, and not in a comment.
	parse := command.Cmd{Args: []string{"/bin/sh", "-n", "-c", line + " fi '\n'"}, Deadline: r.Deadline}
	if _, err := parse.Output(ctx); err != nil {
		return nil, errors.New("its command is not a shell command that arguments can be appended to; " +
			"mend it in the registered file")
	}
	// A command that sets a mode has the last word. Otherwise --resume could restore an older one.
	var mode claude.Flag
	if !strings.Contains(line, "--permission-mode") && !strings.Contains(line, "--dangerously-skip-permissions") {
		mode = choices.ModeFlag()
	}
	shell := []string{"/bin/sh", "-c", line + ` "$@"`, "sh"}
	return slices.Concat(shell, r.resumeWords(), mode, r.trailingPrompt()), nil
}

func (r Request) resumeWords() []string {
	if r.SessionID == "" {
		return nil
	}
	return []string{"--resume", r.SessionID}
}

func (r Request) trailingPrompt() []string {
	if r.Prompt == "" {
		return nil
	}
	return []string{"--", r.promptWord()}
}

// promptWord keeps a prompt such as "update" from being the client's command of that name.
func (r Request) promptWord() string {
	if like(r.Prompt, `^[a-z][a-z-]*$`) {
		return r.Prompt + " "
	}
	return r.Prompt
}

// choices are what was chosen in the old client since it started.
func (r Request) choices() (claude.Choices, error) {
	if r.Fresh {
		return claude.Choices{}, nil
	}
	if r.SessionID == "" {
		return claude.Choices{Mode: r.Mode.Name}, nil
	}
	seen := r.Mode
	if seen.Name == "" && !r.Started.IsZero() {
		seen = claude.SeenMode{Name: claude.LaunchedMode(claude.ParseFlags(r.Launch.Flags)), At: r.Started}
	}
	choices := claude.Choices{Mode: seen.Name}
	transcript, err := claude.FindTranscript(r.ConfigDir, r.SessionID)
	if transcript != "" {
		choices, err = claude.ReadChoices(transcript, r.Started, seen)
	}
	if err != nil {
		return claude.Choices{}, fmt.Errorf("its transcript cannot be read: %w", err)
	}
	return choices, nil
}

// flagsForNewConversation are those that a person started the cell with, however many
// respawns lie between.
func flagsForNewConversation(noted rule.Launch) []string {
	if noted.FirstFlags != nil {
		return noted.FirstFlags
	}
	return noted.Flags
}
