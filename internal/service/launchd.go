package service

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

const label = "swarph.watchdog"

// Launchd is an agent in a user's home.
func Launchd(home string, uid int) Manager {
	path, domain := filepath.Join(home, "Library/LaunchAgents", label+".plist"), fmt.Sprint("gui/", uid)
	bootout := []string{"launchctl", "bootout", domain + "/" + label}
	return Manager{
		Path: path, tidy: bootout, stop: [][]string{bootout}, start: [][]string{{"launchctl", "bootstrap", domain, path}},
		Render: func(job Job) (string, error) {
			return renderPlist(job, filepath.Join(home, "Library/Logs", label+".log"))
		},
	}
}

func renderPlist(job Job, errorLog string) (plist string, err error) {
	element := func(name, text string) string {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\n\r", r) }) {
			err = fmt.Errorf("a property list cannot hold %q", text)
		}
		return "<" + name + ">" + strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;").Replace(text) + "</" + name + ">"
	}
	var args, environment strings.Builder
	for _, arg := range job.Args {
		args.WriteString("\t\t" + element("string", arg) + "\n")
	}
	for _, variable := range job.Env {
		name, value, _ := strings.Cut(variable, "=")
		environment.WriteString("\t\t" + element("key", name) + element("string", value) + "\n")
	}
	plist = fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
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
	<key>StandardErrorPath</key>%s
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><true/>
	<key>ExitTimeOut</key><integer>%.0f</integer>
	<!-- The cells that it starts must outlive it, and must not be throttled with it. -->
	<key>AbandonProcessGroup</key><true/>
	<key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`, signature, label, &args, &environment, element("string", errorLog), stopPatience.Seconds())
	return plist, err
}
