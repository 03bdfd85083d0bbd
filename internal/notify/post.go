package notify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"swarph/internal/command"
	"swarph/internal/message"
)

// maxBody is the longest text that ntfy shows as a message and not as an attachment.
const maxBody = 4096

// post sends the text as the body of a POST request, which is how ntfy takes a message.
func (s Sender) post(ctx context.Context, n Notice) error {
	curl := command.Cmd{
		// --disable must come first. It skips ~/.curlrc, which could write the URL to a trace file.
		Args: []string{
			"curl", "--disable", "--silent", "--globoff", "--output", os.DevNull,
			"--write-out", "%{http_code}", "--config", "-",
		},
		Stdin: curlOption("url", s.URL) +
			curlOption("header", "Title: "+title()) +
			curlOption("header", "Content-Type: text/plain; charset=utf-8") +
			curlOption("data-raw", shorten(n.Text)),
		Env:      s.Environ,
		Deadline: s.Deadline,
	}
	status, err := curl.Output(ctx)
	if err != nil {
		return fmt.Errorf("notify_url failed: %w", explain(err))
	}
	// A redirect is a failure too, since the notice went nowhere.
	if !strings.HasPrefix(string(status), "2") {
		return fmt.Errorf("notify_url failed: the server answered with HTTP status %s", status)
	}
	return nil
}

// curlOption is one line of a curl config file. The value must hold no line end.
func curlOption(name, value string) string {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value)
	return name + ` = "` + escaped + "\"\n"
}

// title tells the notices of several machines apart.
func title() string {
	host, err := os.Hostname()
	if err != nil {
		return "swarph"
	}
	return "swarph on " + message.Line(host)
}

func shorten(text string) string {
	const ellipsis = "..."
	if len(text) <= maxBody {
		return text
	}
	return strings.ToValidUTF8(text[:maxBody-len(ellipsis)], "") + ellipsis
}

// explain words a failure of curl's from its exit code, since its own words can repeat the URL.
func explain(err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("curl is not installed, or is not on the PATH")
	}
	exit, exited := errors.AsType[*command.ExitError](err)
	if !exited {
		return err
	}
	causes := map[int]string{
		3:  "the address is malformed",
		5:  "the proxy's name could not be resolved",
		6:  "the host's name could not be resolved",
		7:  "no connection could be made",
		35: "the TLS handshake failed",
		52: "the server sent no answer",
		60: "the server's certificate is not trusted",
	}
	if cause, known := causes[exit.Code]; known {
		return fmt.Errorf("%s (curl exited %d)", cause, exit.Code)
	}
	return fmt.Errorf("curl exited %d", exit.Code)
}
