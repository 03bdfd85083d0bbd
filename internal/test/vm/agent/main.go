//go:build e2e

// The agent is the one program of "make vm" in the guest. It runs the host's scripts
// as root, stands in for the API, and reports the clients and the notices that it sees.
// It never logs in as the user, since a login would keep the user's manager running.
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/term"

	"swarph/internal/test/vm/wire"
)

func main() {
	port, err := os.OpenFile("/dev/ttyS1", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(err)
	_, err = term.MakeRaw(int(port.Fd()))
	must(err)

	must(os.WriteFile(wire.BootMark, nil, 0o644))

	h := &host{events: json.NewEncoder(port)}
	go serveAPI(h)
	go watchClients(h)
	go passOnNotices(h)
	h.tell(wire.Event{Kind: wire.Booted})

	scripts := json.NewDecoder(port)
	for {
		var script string
		must(scripts.Decode(&script))
		out, err := exec.Command("/bin/bash", "-ec", script).CombinedOutput()
		h.tell(wire.Event{Kind: wire.ScriptEnded, Text: string(out), Failed: err != nil})
	}
}

// host is the other end of the serial port.
type host struct {
	mu     sync.Mutex
	events *json.Encoder
}

func (h *host) tell(event wire.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	must(h.events.Encode(event))
}

// passOnNotices reads lines of the form "CELL KIND: MESSAGE".
func passOnNotices(h *host) {
	must(syscall.Mkfifo(wire.NoticePipe, 0))
	must(os.Chmod(wire.NoticePipe, 0o666))
	pipe, err := os.OpenFile(wire.NoticePipe, os.O_RDWR, 0)
	must(err)
	lines := bufio.NewScanner(pipe)
	for lines.Scan() {
		cell, text, _ := strings.Cut(lines.Text(), " ")
		h.tell(wire.Event{Kind: wire.Notice, Cell: cell, Text: text})
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
