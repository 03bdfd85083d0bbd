package probe

import (
	"swarph/hooks"
	"swarph/internal/claude"
	"swarph/internal/watchdog/rule"
)

// lines are entries of a journal, roughly newest first.
type lines []hooks.Entry

// newest returns the latest line that fits, or the zero Entry.
func (l lines) newest(fits func(hooks.Entry) bool) (latest hooks.Entry) {
	for _, e := range l {
		if fits(e) && e.Time.After(latest.Time) {
			latest = e
		}
	}
	return latest
}

// lastConversation is the one that a client which is gone held last, by its own lines. It
// may have changed conversations since a pass last saw it.
func (l lines) lastConversation(c rule.Client) rule.Conversation {
	// The SessionEnd of /clear names the conversation that was left.
	last := l.newest(func(e hooks.Entry) bool { return e.Event != hooks.SessionEnd || endsClient(e) })
	conversation := c.Conversation
	if c.Known() && last.Time.After(conversation.Seen) && claude.ValidSessionID(last.SessionID) {
		conversation.ID, conversation.Seen = last.SessionID, last.Time
	}
	return conversation
}

func isActivity(e hooks.Entry) bool { return e.Event.IsActivity() }

// isParents leaves out a subagent's events, which come before and after its parent's.
func isParents(e hooks.Entry) bool { return e.AgentID == "" }

func isParentsCall(e hooks.Entry) bool { return e.Event == hooks.PreToolUse && isParents(e) }

func endsTurn(e hooks.Entry) bool {
	return (e.Event == hooks.Stop || e.Event == hooks.StopFailure) && isParents(e)
}
