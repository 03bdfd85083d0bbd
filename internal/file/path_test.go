package file

import "testing"

func TestIsWithin(t *testing.T) {
	for _, c := range []struct {
		path, dir string
		want      bool
	}{
		{"/work/api", "/work/api", true},
		{"/work/api/src", "/work/api", true},
		{"/work/api-2", "/work/api", false},
		{"/work", "/work/api", false},
		{"/work", "/", true},
		{"/", "/", true},
		{"/work", "", false},
		{"", "/", false},
		{"", "", false},
	} {
		if got := IsWithin(c.path, c.dir); got != c.want {
			t.Errorf("IsWithin(%q, %q) = %v, want %v", c.path, c.dir, got, c.want)
		}
	}
}
