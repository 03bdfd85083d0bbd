package rule

// Launch is how a client was started, as far as that may be written down: it
// holds no secret. A record from 0.1.0 has only the first four fields.
type Launch struct {
	Dir     string   `json:"dir"`
	Program []string `json:"program"`
	Flags   []string `json:"flags"`
	Path    string   `json:"path"`

	// Salt is set when the client's environment was read. From then on, a variable
	// that chooses how a client works and is in neither map was absent.
	Salt string `json:"salt,omitempty"`
	// Variables holds values that are known not to be secret, by name.
	Variables map[string]string `json:"variables,omitempty"`
	// Secrets holds the salted hash of every other such variable, by name.
	Secrets map[string]string `json:"secrets,omitempty"`
	// Others are the names of the rest, whose values are not kept in any form.
	Others []string `json:"others,omitempty"`
	// Tmux is the command that reaches the client's tmux server, whose own
	// environment may be the only place where a secret is.
	Tmux []string `json:"tmux_command,omitempty"`

	// Obstacles say why the fields above would not start the same client, each as
	// the end of a sentence that begins "its client".
	Obstacles []string `json:"obstacles,omitempty"`
}

// Rehearsal says whether a new client would be the same cell.
type Rehearsal struct {
	// Read is set once the login shell has been asked. Until then, only the checks that
	// run no program have been made.
	Read bool
	// Refusal says why it would not be.
	Refusal Refusal
	// AfterReboot says why it would not be after a reboot, though it would after a crash.
	AfterReboot Refusal
}

// Refusal is a reason not to start a client. The zero value is no reason.
type Refusal struct {
	// Cause is what would differ.
	Cause string
	// Fix is a command that removes the cause. Advice says what to do where there is none.
	Fix, Advice string
	// Forcible is set when --force goes ahead all the same.
	Forcible bool
}
