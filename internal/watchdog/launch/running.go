package launch

import (
	"slices"

	"swarph/cellyaml"
	"swarph/hooks"
	"swarph/internal/proc"
	"swarph/internal/watchdog/store"
)

// RunsInPane reports whether a pane's first process is the one that swarph put there to
// run a cell's client. That is so from the pane's start until the client has ended.
func RunsInPane(started proc.Launch, env hooks.Env, role cellyaml.Role) bool {
	return slices.Contains(started.Args, store.ScriptPath(env, role))
}
