package claude

import (
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"swarph/internal/proc"
	"swarph/internal/test/testenv"
)

func TestReadSessions(t *testing.T) {
	m := testenv.New(t)
	captured := m.Read(testenv.Source("testdata/payloads/sessions-file-waiting.json"))
	m.Write("sessions/15.json", captured)
	m.Write("sessions/15.abc.key", "not a session")
	m.Write("sessions/16.json", captured[:100])
	m.Write("sessions/17.json", `{"pid":17,"sessionId":"--help"}`)
	got, err := ReadSessions(m.Root)
	if err != nil || len(got) != 3 || got[1].Err == nil || got[2].Err == nil {
		t.Fatalf("%+v, %v", got, err)
	}

	s := got[0]
	waits := s.Status == Waiting && s.WaitingFor == "permission prompt" && s.StatusSince.UnixMilli() == 1798215538588
	if !waits || !s.Interactive || s.TmuxSession != "c" {
		t.Errorf("%+v", s)
	}
	writer, successor := proc.ID{PID: 15, Start: 72740}, proc.ID{PID: 15, Start: 72741}
	if runtime.GOOS == "linux" && (!s.WrittenBy(writer) || s.WrittenBy(successor)) {
		t.Error("a reused pid is not told apart")
	}
}

func TestParkedSessions(t *testing.T) {
	m := testenv.New(t)
	captured := m.Read(testenv.Source("testdata/payloads/sessions-files-parked.json"))
	for _, file := range gjson.Parse(captured).Array() {
		m.Write("sessions/"+file.Get("pid").Raw+".json", file.Raw)
	}
	got, err := ReadSessions(m.Root)
	testenv.Must(t, err)

	pane, job, spare := got[0], got[1], got[2]
	if pane.ParkedJobID != "b40c6211" || pane.Background || !strings.HasSuffix(pane.PIDDomain, ":pid:[4026532173]") {
		t.Errorf("the pane's client: %+v", pane)
	}
	holdsIt := job.JobID == pane.ParkedJobID && job.Background && !job.Interactive && !job.Spare
	if !holdsIt || !job.Unwatched || job.Name != "the task" {
		t.Errorf("the job: %+v", job)
	}
	if !spare.Spare {
		t.Errorf("the spare: %+v", spare)
	}
}
