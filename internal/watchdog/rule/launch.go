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
