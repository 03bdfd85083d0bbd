package service

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"swarph/internal/command"
	"swarph/internal/file"
)

const (
	label = "swarph.watchdog"
	// An agent loads only into the kind of session that its file names.
	inLogin      = "<key>LimitLoadToSessionType</key><string>Aqua</string>"
	inBackground = "<key>LimitLoadToSessionType</key><string>Background</string>"
)

// Launchd is an agent in a user's home.
func Launchd(home string, uid int) Manager {
	path := filepath.Join(home, "Library/LaunchAgents", label+".plist")
	render := func(job Job) (string, error) {
		return renderPlist(job, filepath.Join(home, "Library/Logs", label+".log"))
	}
	return Manager{path, render, launchd{path, fmt.Sprint("gui/", uid), fmt.Sprint("user/", uid), stopPatience + 10*time.Second}}
}

// launchd has two domains for a user. The graphical one has the unlocked keychain
// that holds a cell's login, but exists only while the user is logged in at the screen.
type launchd struct {
	path, graphical, background string
	patience                    time.Duration
}

func (l launchd) bootstrap() []string {
	domain := l.graphical
	if text, _ := file.Read(l.path, 1); bytes.Contains(text, []byte(inBackground)) {
		domain = l.background
	}
	return []string{"launchctl", "bootstrap", domain, l.path}
}

func (l launchd) Restart() string { return command.Join(l.bootstrap()...) }

func (l launchd) Install(ctx context.Context, text string, env []string) error {
	if !exists(ctx, env, l.graphical) && exists(ctx, env, l.background) {
		text = strings.Replace(text, inLogin, inBackground, 1)
	}
	if err := write(l.path, text); err != nil {
		return err
	}
	if err := l.unload(ctx, env); err != nil {
		return ManagerError{err, l.Restart()}
	}
	return run(ctx, env, l.bootstrap())
}

func (l launchd) Uninstall(ctx context.Context, env []string) error {
	if err := l.unload(ctx, env); err != nil {
		return fmt.Errorf("%w, so %s was kept", err, l.path)
	}
	return os.Remove(l.path)
}

// unload waits until the agent is in neither domain. bootout returns before that,
// and until then a bootstrap fails.
func (l launchd) unload(ctx context.Context, env []string) error {
	targets := []string{l.graphical + "/" + label, l.background + "/" + label}
	for _, target := range targets {
		_ = run(ctx, env, []string{"launchctl", "bootout", target}) // It fails where there is nothing to do.
	}
	deadline := time.Now().Add(l.patience)
	for _, target := range targets {
		for ; exists(ctx, env, target); time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				return fmt.Errorf("launchd still has %s after %v", target, l.patience)
			}
		}
	}
	return ctx.Err()
}

// exists reports whether launchd has a domain, or a service in one.
func exists(ctx context.Context, env []string, target string) bool {
	return run(ctx, env, []string{"launchctl", "print", target}) == nil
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
	%s
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><true/>
	<key>ExitTimeOut</key><integer>%.0f</integer>
	<!-- The cells that it starts must outlive it, and must not be throttled with it. -->
	<key>AbandonProcessGroup</key><true/>
	<key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`, signature, label, &args, &environment, element("string", errorLog), inLogin, stopPatience.Seconds())
	return plist, err
}
