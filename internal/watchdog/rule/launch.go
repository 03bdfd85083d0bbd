package rule

// Launch is how a client was started, as far as that may be written down: it holds no secret.
type Launch struct {
	// Client is the process that this was read from.
	Client  ProcessID `json:"client,omitzero"`
	Dir     string    `json:"dir"`
	Program []string  `json:"program"`
	Flags   []string  `json:"flags"`
	// FirstFlags are those that a person started the cell with, if a respawn has changed them.
	FirstFlags []string `json:"first_flags,omitzero"`
	Path       string   `json:"path"`
	Umask      string   `json:"umask,omitempty"`

	// Salt is set if the client's environment was read. A variable that is not named
	// below was then absent, or was its terminal's.
	Salt string `json:"salt,omitempty"`
	// Variables holds the values that are known not to be secret, by name.
	Variables map[string]string `json:"variables,omitempty"`
	// Hashes holds the salted hash of every other value, by name.
	Hashes map[string]string `json:"hashes,omitempty"`
	// Unread names the variables whose values were not noted in any form.
	Unread []string `json:"unread,omitempty"`

	// Compared is set once the variables have been compared with the login shell's.
	Compared bool `json:"compared,omitempty"`
	// FromLogin names the variables that had the value which the login shell then gave.
	FromLogin []string `json:"from_login,omitempty"`
	// Volatile names the variables that differed between two runs of the login shell.
	Volatile []string `json:"volatile,omitempty"`
	// OnlyInClient names the variables whose values were nowhere but in the client itself.
	OnlyInClient []string `json:"only_in_client,omitempty"`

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
	// Unreadable says why a hang would never get as far as a new client: a place where work
	// would show cannot be read. It is known only to doctor.
	Unreadable string
}

// Refusal is a reason not to start a client. The zero value is no reason.
type Refusal struct {
	// Cause is what would differ.
	Cause string
	// Advice says how to remove the cause.
	Advice string
	// Forcible is set when --force goes ahead all the same.
	Forcible bool
}
