package launch

import (
	"fmt"
	"slices"

	"swarph/internal/claude"
	"swarph/internal/command"
	"swarph/internal/file"
	"swarph/internal/parallel"
)

// TrustFiles reads each of the client's files of trusted directories once, for all cells.
type TrustFiles = parallel.Memo[string, claude.Trust]

// trust is what the new client would find. It is nil if that client would ask nothing, or
// if there is no telling, as under the operator's own command.
func (r Request) trust() claude.Trust {
	noted := notedNames(r.Launch)
	if r.hasCommand() || r.Trust == nil || slices.Contains(noted, "CLAUDE_CODE_SANDBOXED") {
		return nil
	}
	env := environment{"HOME": r.userHome()}
	if slices.Contains(noted, "CLAUDE_CONFIG_DIR") {
		env["CLAUDE_CONFIG_DIR"] = r.ConfigDir
	}
	path := claude.TrustPath(func(name string) string { return env[name] })
	trust, _ := r.Trust.Get(path, func() (claude.Trust, error) { return claude.ReadTrust(path), nil })
	return trust
}

// CheckTrust is an error if a new client would stop to ask whether a directory or a channel
// can be trusted. Only a person may answer that. Prepare does not refuse for it, since the
// client has the last word on what it asks.
func CheckTrust(r Request) error {
	flags := claude.ParseFlags(r.Launch.Flags)
	hasFlag := func(name string) bool {
		return slices.ContainsFunc(flags, func(flag claude.Flag) bool { return flag.Name() == name })
	}
	if !r.hasCommand() && hasFlag(claude.DevelopmentChannelsFlag) {
		return &Refusal{
			Cause:  "a new client would wait until you confirm " + claude.DevelopmentChannelsFlag,
			Remedy: "it asks at every start, so load an approved channel with --channels",
		}
	}

	if hasFlag(claude.AddDirFlag) {
		// One of its directories may have been removed in the session.
		workspace, _, _ := r.workspace() // Prepare reports a transcript that cannot be read.
		flags = workspace.Apply(flags, r.Dir, r.userHome())
	}
	dirs := append(claude.LaunchedDirs(flags, r.Dir, r.userHome()), r.MovedTo)
	i := slices.IndexFunc(dirs, r.trust().Doubts)
	if i < 0 {
		return nil
	}
	remedy := "run claude once in " + command.Word(dirs[i]) + ", and answer yes"
	if file.SameDir(dirs[i], r.userHome()) {
		remedy = "the client never remembers a yes for your home, so work in a directory below it"
	}
	return &Refusal{Cause: "a new client would wait until you say that you trust " + dirs[i], Remedy: remedy}
}

// workspace is what was changed in the old client's directories. Those that were trusted
// for that client alone are left out, since the new one would stop to ask about them.
func (r Request) workspace() (workspace claude.Workspace, leftOut []string, err error) {
	if r.Fresh || r.SessionID == "" || r.hasCommand() {
		return workspace, nil, nil
	}
	transcript, err := claude.FindTranscript(r.ConfigDir, r.SessionID)
	if transcript != "" {
		workspace, err = claude.ReadWorkspace(transcript, r.Started)
	}
	if err != nil {
		return workspace, nil, fmt.Errorf("its transcript cannot be read: %w", err)
	}
	if r.Started.IsZero() {
		workspace.Added = nil // They may have been an earlier client's.
	}
	doubted := r.trust().Doubts
	for _, dir := range workspace.Added {
		if doubted(dir) {
			leftOut = append(leftOut, dir)
		}
	}
	workspace.Added = slices.DeleteFunc(workspace.Added, doubted)
	return workspace, leftOut, nil
}
