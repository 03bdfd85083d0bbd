package message

import "testing"

func TestNearestForgivesASlipInAShortName(t *testing.T) {
	known := []string{"api", "db", "docs", "web", "threshold"}
	for word, want := range map[string]string{
		"wbe": "web", "pai": "api", "bd": "db", "dcos": "docs", "apo": "api", "API": "api", "treshold": "threshold",
		"ops": "", "x": "", "": "",
	} {
		if got := Nearest(word, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
