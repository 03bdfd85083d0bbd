package service

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// An agent loads only into the kind of session that its file names.
const (
	inLogin      = "<key>LimitLoadToSessionType</key><string>Aqua</string>"
	inBackground = "<key>LimitLoadToSessionType</key><string>Background</string>"
)

const plistFormat = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- %s -->
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>StandardErrorPath</key><string>%s</string>
	%s
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><true/>
	<key>ExitTimeOut</key><integer>%.0f</integer>
	<!-- The cells that it starts must outlive it, and must not be throttled with it. -->
	<key>AbandonProcessGroup</key><true/>
	<key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`

func (l launchd) Render(job Job) (string, error) {
	for _, text := range slices.Concat(job.Args, job.Env, []string{l.errorLog}) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, isBarredFromXML) {
			return "", fmt.Errorf("a property list cannot hold %q", text)
		}
	}
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;").Replace
	var args, environment strings.Builder
	for _, arg := range job.Args {
		fmt.Fprintf(&args, "\t\t<string>%s</string>\n", escape(arg))
	}
	for _, variable := range job.Env {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&environment, "\t\t<key>%s</key><string>%s</string>\n", escape(name), escape(value))
	}
	return fmt.Sprintf(plistFormat,
		signature, label, &args, &environment, escape(l.errorLog), inLogin, stopPatience.Seconds()), nil
}

func isBarredFromXML(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }

func (launchd) parse(text string) (Job, error) {
	_, args, _ := strings.Cut(text, "<key>ProgramArguments</key>")
	args, _, _ = strings.Cut(args, "</array>")
	job := Job{Args: elements(args, "string")}

	_, environment, _ := strings.Cut(text, "<key>EnvironmentVariables</key>")
	environment, _, _ = strings.Cut(environment, "</dict>")
	names, values := elements(environment, "key"), elements(environment, "string")
	if len(names) != len(values) {
		return Job{}, ErrEdited
	}
	for i, name := range names {
		job.Env = append(job.Env, name+"="+values[i])
	}
	return job, nil
}

// elements returns the text of each element with a name, in XML that Render wrote.
func elements(xml, name string) []string {
	unescape := strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&#13;", "\r").Replace
	var texts []string
	for _, rest := range strings.Split(xml, "<"+name+">")[1:] {
		text, _, _ := strings.Cut(rest, "</"+name+">")
		texts = append(texts, unescape(text))
	}
	return texts
}
