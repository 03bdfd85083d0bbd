package fleet_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/test/testenv"
)

// recordsOnly is a run with no repository. A row or a heartbeat is "FILE: LINE".
func recordsOnly(t *testing.T, lines ...string) *fleetRun {
	t.Parallel()
	r := runOn(t, testenv.New(t))
	files := map[string]string{"fleet.config.json": `{"logRoot": "run", "lanes": [{"name": "a"}]}`}
	for _, line := range lines {
		name, text, _ := strings.Cut(line, ": ")
		if name != "registry" {
			name = "heartbeats/" + name
		}
		files["run/"+name+".md"] += r.dated(text) + "\n"
	}
	for path, text := range files {
		r.Write(path, text)
	}
	return r
}

func TestWhoIsRetired(t *testing.T) {
	t.Parallel()
	const early, late = "a: {-4h} | working | t", "a: {-1h} | working | t"
	sessions := func(a, b string) string { return "registry: | {-5h} | a | " + a + " |\n| {-2h} | b | " + b + " |" }
	successor := func(lane, note string) string {
		return "registry: | {-5h} | a | one |\n| {-2h} | " + lane + " | two | " + note + " |"
	}
	const began = "a-2: {-2h} | start | t"
	const back = "a is not retired"
	check := func(name, wantRetired, wantNote string, lines ...string) {
		t.Run(name, func(t *testing.T) {
			r := recordsOnly(t, lines...)
			census := gjson.Parse(r.Swarph(".", "fleet", "census", "--json").Stdout)
			var retired []string
			for _, lane := range census.Get(`lanes.#(class=="RETIRED")#.lane`).Array() {
				retired = append(retired, lane.Str)
			}
			notes := census.Get("notes").Raw
			notedRetirement := wantNote == "" && strings.Contains(notes, "retired")
			rightNotes := strings.Contains(notes, r.dated(wantNote)) && !notedRetirement
			if strings.Join(retired, " ") != wantRetired || !rightNotes {
				t.Errorf("want %q retired, and a note of %q:\n%s", wantRetired, wantNote, census)
			}
		})
	}
	check("one title", "a", "", sessions("New session", "New session"), early)
	check("one title, heartbeats since", "", "registry.md:2: | {-2h} | b | New session |; {-1h} | working | t",
		sessions("New session", "New session"), late)
	check("one id", "a", "", sessions("API [3f9c]", "Web [3f9c]"), early)
	check("one id, heartbeats since", "", back, sessions("API [3f9c]", "Web [3f9c]"), late)
	check("a tag in front", "", "", sessions("[p1] API", "[p1] Web"), early)
	check("a tag behind", "", "", sessions("API [wip]", "Web [wip]"), early)
	check("a placeholder", "", "", sessions("-", "-"), early)
	check("a row with no time", "", back, "registry: | {-5h} | a | s |\n| - | b | s |", early)
	check("succeeded", "a", "", successor("b", "succeeds=a"), early)
	check("the successor shares its file", "a", "", successor("b", "succeeds=a"), late)
	check("succeeded, heartbeats since", "", back, successor("b", "succeeds=a"), late, "b: {-2h} | start | t")
	check("numbered, heartbeats since", "", back, successor("a-2", ""), late, began)
	check("numbered with no row", "a", "", early, began)
	check("numbered with no row, heartbeats since", "", back, late, began, "a-2: {-1m} | working | t")
	check("a third takes the first's file", "a a-2", "",
		successor("a-2", ""), "registry: | {-90m} | a-3 | three | succeeds=a-2 |", late, began)
	check("a sentence", "", "makes no successor", successor("b", "do not write succeeds=a until it hangs"), early)
}

func TestRegisterSaysWhomItRetiresAndAHeartbeatUndoesIt(t *testing.T) {
	r := recordsOnly(t, "registry: | {-5h} | a | New session |", "a: {-4h} | working | t")
	r.fleet(0, "assign", "a", "--issue", "1", "--branch", "mine")
	said := r.fleet(0, "register", "c", "Other", "will", "say", "succeeds=a", "later")
	if strings.Contains(said, "retired") || !strings.Contains(said, "heartbeats/c.md") {
		t.Error(said)
	}
	said = r.fleet(0, "register", "b", "New session")
	testenv.MustSay(t, said, "lane a is retired: its session has since registered as b")

	r.Write("run/registry.md", r.dated("| {-5h} | a | New session |\n| {-2h} | b | New session |\n"))
	r.mustBe("a", "RETIRED")
	testenv.MustSay(t, r.fleet(0, "hb", "a", "working", "t"), "a is not retired")
	r.mustBe("a", "ACTIVE")
	testenv.MustSay(t, r.fleet(1, "assign", "b", "--issue", "2", "--branch", "mine"), "lane a holds branch mine")
	testenv.MustSay(t, r.fleet(0, "register", "d", "Next", "succeeds=c"), "lane c is retired: succeeded by d")
}

func TestProseInTheRegistryIsQuotedAndCountsAsNoLane(t *testing.T) {
	r := recordsOnly(t, "registry: | {-5h} | a | s |\n| {-4h} | Note: router restarted |", "a: {-1m} | working | t")
	testenv.MustSay(t, r.fleet(0, "census"),
		"lanes read=1 of 1", r.dated("registry.md:2: | {-4h} | Note: router restarted |"))
}

func TestRecordsThatACrashFilledWithZerosAreNamed(t *testing.T) {
	zeros := strings.Repeat("\x00", 200)
	r := recordsOnly(t, "registry: "+zeros, "a: {-1m} | working | t")
	r.Write("run/queue.md", zeros)
	testenv.MustSay(t, r.fleet(1, "census"),
		"lanes read=1 of 2", "delete the line): registry.md:1", "delete the line): queue.md:1")
}

func TestALanesTextStaysTextInTheRegistryTheBriefAndTheRuling(t *testing.T) {
	const hostile = "`<!-- \x1b[2J"
	r := hungLane(t)
	testenv.MustSay(t, r.fleet(1, "register", "b", "title \x1b[2J"), "control character")
	r.fleet(0, "register", "a", "First <!-- [1]", "x | "+hostile)
	r.Write("run/heartbeats/a.md", r.dated("{-3h} | delivered | "+hostile+"\n{-2h} | working | t | "+hostile+"\n"))
	r.fleet(0, "assign", "a", "--issue", "3", "--branch", "<!--")
	r.fleet(0, "ping", "a", "--via", `printf %s "$SWARPH_SESSION" >address`)
	r.pingedAgo("-16m")
	for range 2 {
		r.fleet(0, "replace", "a", "--session", "Second <!--", "--stopped")
	}
	lane := r.mustBe("a-2", "ACTIVE")
	readsBack := lane.Get("session").Str == "Second <!--" && lane.Get("branch").Str == "<!--"
	if !readsBack || r.Read("address") != "First <!-- [1]" {
		t.Error(lane, r.Read("address"))
	}
	const spelt = "`<!-- \\x1b[2J ``"
	for path, spans := range map[string][]string{
		"run/registry.md": {"`First <!-- [1]`", "`` x \\| " + spelt, "`Second <!--`"},
		"run/queue.md":    {"`<!--`"},
		"run/escalations.md": {
			r.dated("`` {-2h} | working | t | ") + spelt,
			"`<!-- is not on the remote`", "`no worktree is on <!--`", "`First <!-- [1]`",
		},
	} {
		text := r.Read(path)
		if path == "run/escalations.md" {
			text += r.Read("run/briefs/a-2.md")
			spans = append(spans, r.dated("`` {-3h} | delivered | ")+spelt, "`<!--`")
		}
		testenv.MustSay(t, text, spans...)
		for _, span := range spans {
			text = strings.ReplaceAll(text, span, "")
		}
		if strings.ContainsAny(text, "<\x1b`") {
			t.Errorf("%s has, outside its code spans:\n%s", path, text)
		}
	}
}
