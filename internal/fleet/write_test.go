package fleet_test

import (
	"testing"

	"swarph/internal/test/testenv"
)

func TestAnAssignmentThatWouldNotBeReadIsRefused(t *testing.T) {
	r := newFleetRun(t, oneLane+"-- run/queue.md append --\n## Todo\n```sh\nmake\n")
	before := r.Read("run/queue.md")
	testenv.MustSay(t, r.fleet(1, "assign", "a", "--branch", "new"), "queue.md:4: ```sh", "never closed")
	if r.Read("run/queue.md") != before {
		t.Error(r.Read("run/queue.md"))
	}
	r.Write("run/queue.md", before+"```\n")
	r.fleet(0, "assign", "a", "--branch", "new")
	testenv.MustSay(t, r.mustBe("a", "HUNG-CANDIDATE").Get("branch").Str, "new")
}
