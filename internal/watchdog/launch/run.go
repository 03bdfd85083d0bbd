package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"swarph/internal/claude"
	"swarph/internal/command"
)

// run is the lines that start the client.
func (r Request) run(ctx context.Context, env environment) (lines []string, err error) {
	var conversation, prompt []string
	if r.SessionID != "" {
		conversation = []string{"--resume", r.SessionID}
	}
	if r.Prompt != "" {
		prompt = []string{"--", r.Prompt} // Or a flag with many values would swallow it.
		if like(r.Prompt, `^[a-z][a-z-]*$`) {
			prompt[1] += " " // Or "update" would be the client's command of that name.
		}
	}
	var args []string
	switch {
	case r.Command != "":
		line := strings.TrimSpace(r.Command)
		// "fi" and an open quote parse only where they are arguments, and not in a comment.
		if _, err := (command.Cmd{Args: []string{"/bin/sh", "-n", "-c", line + " fi '\n'"}, Deadline: r.Deadline}).Output(ctx); err != nil {
			return nil, errors.New("its command is not a shell command that arguments can be appended to; mend it in the registered file")
		}
		args = slices.Concat([]string{"/bin/sh", "-c", line + ` "$@"`, "sh"}, conversation, prompt)
	case r.RespawnCmd != "":
		for _, variable := range append(slices.Clone(r.Variables), "SWARPH_PROMPT="+r.Prompt) {
			lines = append(lines, "export "+command.Quote(variable))
		}
		args = []string{"/bin/sh", "-c", r.RespawnCmd}
	default:
		program := r.findProgram(env["PATH"])
		if program == nil {
			return nil, r.programGone()
		}
		flags, err := r.flags()
		if err != nil {
			return nil, err
		}
		choices, _ := json.Marshal(slices.Concat(slices.DeleteFunc(claude.ParseFlags(r.Launch.Flags), func(f claude.Flag) bool { return !f.IsChoice() })...))
		lines = []string{"export " + choicesVariable + `="$$ "` + command.Quote(string(choices))}
		if args = slices.Concat(program, conversation, flags, prompt); r.Prompt != "" && r.Prompt[0] != '-' {
			args = slices.Concat(program, prompt[1:], conversation, flags)
		}
	}
	return append(lines, "exec "+command.Join(args...)), nil
}

// flags are the old client's, less what they would undo in the conversation.
func (r Request) flags() ([]string, error) {
	if r.SessionID == "" {
		return r.Launch.Flags, nil
	}
	var choices claude.Choices
	transcript, err := claude.FindTranscript(r.ConfigDir, r.SessionID)
	if transcript != "" {
		choices, err = claude.ReadChoices(transcript)
	}
	if err != nil {
		return nil, fmt.Errorf("its transcript cannot be read: %w", err)
	}
	return slices.Concat(choices.ResumeFlags(claude.ParseFlags(r.Launch.Flags))...), nil
}
