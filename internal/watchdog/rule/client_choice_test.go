package rule

import "testing"

func TestChoosingACellsOwnSession(t *testing.T) {
	const none = -1
	var (
		moved     = Candidate{Remembered: true}
		beside    = Candidate{Eligible: true, InTmuxSession: true}
		elsewhere = Candidate{Eligible: true}
		inPane    = Candidate{Eligible: true, InTmuxSession: true, InLastPane: true}
		resumed   = Candidate{Eligible: true, HoldsConversation: true}
		bystander = Candidate{Eligible: true, InTmuxSession: true, Bystander: true}
		twin      = Candidate{Eligible: true, InTmuxSession: true, Bystander: true, HoldsConversation: true}
		launched  = Candidate{Eligible: true, Launched: true, HoldsConversation: true}
		headless  = Candidate{InTmuxSession: true, InLastPane: true, HoldsConversation: true}
		adopted   = Candidate{Eligible: true, Bystander: true, Adopted: true}
	)
	for name, c := range map[string]struct {
		candidates []Candidate
		want       int
	}{
		"no session":                                   {nil, none},
		"the first one in its tmux session":            {[]Candidate{elsewhere, beside}, 1},
		"the older of two first ones":                  {[]Candidate{beside, beside}, 0},
		"the remembered client, wherever it has moved": {[]Candidate{inPane, resumed, adopted, moved}, 3},
		"its conversation, resumed anywhere":           {[]Candidate{inPane, resumed}, 1},
		"a new conversation in its pane":               {[]Candidate{beside, inPane}, 1},
		"a respawn beside a second session":            {[]Candidate{bystander, resumed}, 1},
		"never a second session":                       {[]Candidate{bystander}, none},
		"a second session on its conversation":         {[]Candidate{bystander, twin}, 1},
		"swarph's own, of two on its conversation":     {[]Candidate{resumed, launched}, 1},
		"never claude -p":                              {[]Candidate{headless}, none},
		"never a stranger in another tmux session":     {[]Candidate{elsewhere}, none},
		"a second session that is being adopted":       {[]Candidate{beside, adopted}, 1},
	} {
		got, found := ChooseOwn(c.candidates)
		if !found {
			got = none
		}
		if got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
