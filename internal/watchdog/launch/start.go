package launch

import (
	"encoding/json"
	"io"
)

// start is what the pane's program needs in order to start the client.
type start struct {
	Dir   string
	Args  []string
	Env   []string
	Umask string
	// Inherit gives the client every variable of its pane that Env does not set.
	Inherit bool
	// Wanted are the variables to take from the pane if Env does not set them, besides
	// those of its terminal.
	Wanted []string
}

// wireStart is a start in the pipe. It has bytes where JSON would change a string that is
// not UTF-8. After an upgrade a watchdog may send it to a newer swarph, so its fields keep
// their names and meanings.
type wireStart struct {
	Dir     []byte   `json:"dir"`
	Args    [][]byte `json:"args"`
	Env     [][]byte `json:"env"`
	Umask   string   `json:"umask"`
	Inherit bool     `json:"inherit"`
	Wanted  []string `json:"wanted"`
}

func writeStart(pipe io.Writer, s start) error {
	return json.NewEncoder(pipe).Encode(wireStart{
		Dir:     []byte(s.Dir),
		Args:    convert[[]byte](s.Args),
		Env:     convert[[]byte](s.Env),
		Umask:   s.Umask,
		Inherit: s.Inherit,
		Wanted:  s.Wanted,
	})
}

func readStart(pipe io.Reader) (start, error) {
	var wire wireStart
	err := json.NewDecoder(pipe).Decode(&wire)
	return start{
		Dir:     string(wire.Dir),
		Args:    convert[string](wire.Args),
		Env:     convert[string](wire.Env),
		Umask:   wire.Umask,
		Inherit: wire.Inherit,
		Wanted:  wire.Wanted,
	}, err
}

func convert[To, From string | []byte](texts []From) []To {
	converted := make([]To, len(texts))
	for i, text := range texts {
		converted[i] = To(text)
	}
	return converted
}
