package launch

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Each list below holds shell patterns for the names of variables. A variable that is in
// none of them needs no entry: it comes back with the same value, or nothing is started.
const (
	// terminalVariables belong to one terminal, login or desktop session. They are not
	// noted, and a new client has those of its new pane.
	terminalVariables = `TMUX TMUX_PANE TERM TERM_PROGRAM* TERM_SESSION_ID TERM_FEATURES TERMCAP COLORTERM COLORFGBG
		COLUMNS LINES STY WINDOW WINDOWID WINDOWPATH TTY GPG_TTY ZELLIJ ZELLIJ_*
		SSH_CLIENT SSH_CONNECTION SSH_TTY SSH_USER_AUTH SSH_ORIGINAL_COMMAND MOTD_SHOWN MOSH_*
		SUDO_COMMAND SUDO_USER SUDO_UID SUDO_GID SUDO_HOME SUDO_TTY DOAS_USER
		XDG_SESSION_* XDG_SEAT XDG_SEAT_PATH XDG_VTNR XDG_CURRENT_DESKTOP XDG_MENU_PREFIX XDG_ACTIVATION_TOKEN
		XDG_GREETER_DATA_DIR DESKTOP_SESSION DESKTOP_STARTUP_ID DESKTOP_AUTOSTART_ID SESSION_MANAGER GDMSESSION
		GDM_LANG GNOME_* GJS_DEBUG_* GIO_LAUNCHED_* VTE_VERSION TILIX_ID TERMINATOR_* PTYXIS_*
		KDE_* KONSOLE_* SHELL_SESSION_ID PROFILEHOME PAM_KWALLET* HYPRLAND_* SWAYSOCK I3SOCK
		VSCODE_* CHROME_DESKTOP ORIGINAL_XDG_CURRENT_DESKTOP CURSOR_TRACE_ID TERMINAL_EMULATOR
		ITERM_* LC_TERMINAL LC_TERMINAL_VERSION COMMAND_MODE SECURITYSESSIONID LaunchInstanceID XPC_*
		KITTY_* ALACRITTY_* WEZTERM_* GHOSTTY_* WARP_IS_LOCAL_SHELL_SESSION WT_SESSION WT_PROFILE_ID`

	// momentaryVariables describe one process, one prompt or one launch. They are not
	// noted, and no new client has them, since they would mislead it.
	momentaryVariables = `_ PWD OLDPWD SHLVL STARSHIP_SESSION_KEY ATUIN_SESSION ATUIN_HISTORY_ID ATUIN_SHLVL ATUIN_STTY
		P9K_TTY _P9K_* P9K_SSH INVOCATION_ID JOURNAL_STREAM MANAGERPID* SYSTEMD_EXEC_PID MEMORY_PRESSURE_*
		CLAUDECODE CLAUDE_PID CLAUDE_PROJECT_DIR CLAUDE_JOB_DIR CLAUDE_SESSION_* CLAUDE_PTY_* CLAUDE_BG_*
		CLAUDE_RELAUNCH_* CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_EXECPATH CLAUDE_CODE_SESSION_* CLAUDE_CODE_CHILD_SESSION
		CLAUDE_CODE_MESSAGING_* CLAUDE_CODE_RELAUNCH_* CLAUDE_CODE_SSE_PORT CLAUDE_CODE_INSTALLED_VIA_*
		ENABLE_IDE_INTEGRATION SWARPH_PIPE SWARPH_PROMPT SWARPH_PERMISSION_MODE SWARPH_CELL_DIR SWARPH_STATE
		SWARPH_SESSION_ID SWARPH_TMUX_SESSION SWARPH_MARKER SWARPH_CURSOR SWARPH_LAUNCH_CHOICES`

	// connectionVariables lead to a login's agents and displays. They are part of two lists below.
	connectionVariables = `SSH_AUTH_SOCK DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR `

	// dispensableVariables also belong to a login, a desktop or a shell's own plumbing, but
	// can outlast a client. They keep their value while it is to be had, and are otherwise fresh.
	dispensableVariables = connectionVariables + `SSH_AGENT_PID SSH_AGENT_LAUNCHER SSH_ASKPASS_REQUIRE GPG_AGENT_INFO
		KRB5CCNAME ICEAUTHORITY DBUS_STARTER_* PULSE_SERVER WSL_* WSL2_* WSLENV XMODIFIERS XCURSOR_* XKB_DEFAULT_*
		GTK_* GTK2_* GTK3_* GDK_* QT_* CLUTTER_* IM_CONFIG_PHASE DEBUGINFOD_URLS USER_ZDOTDIR GIT_ASKPASS BROWSER
		PS1 PS2 PS4 PROMPT PROMPT_COMMAND LS_COLORS LSCOLORS LESSOPEN LESSCLOSE LESS_TERMCAP_* BASH_FUNC_* __*
		STARSHIP_SHELL ATUIN_PREEXEC_BACKEND ATUIN_TMUX_POPUP* MISE_SHELL DIRENV_DIFF DIRENV_WATCHES
		_OLD_VIRTUAL_* _OLD_FISH_* npm_command npm_lifecycle_* npm_package_* npm_config_user_agent
		npm_config_npm_version npm_config_call BYOBU_* S_COLORS which_declare SNAP_* *_VSCODE_SNAP_ORIG`

	// inputVariables are what a login gives to a shell before any start-up file has run.
	inputVariables = connectionVariables + `SHELL USER LOGNAME LANG LC_ALL LC_CTYPE TZ TMPDIR TMUX_TMPDIR
		ZDOTDIR XDG_*_HOME`

	// accountVariables choose an account, a provider or the way to it. An edit to the
	// user's profile never changes them under a cell.
	accountVariables = `ANTHROPIC_* CLAUDE_* AWS_* AZURE_* GOOGLE_* GCLOUD_* CLOUDSDK_* CLOUD_ML_* VERTEX_*
		HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
		NODE_EXTRA_CA_CERTS NODE_TLS_REJECT_UNAUTHORIZED SSL_CERT_FILE SSL_CERT_DIR
		*_API_KEY *_API_TOKEN *_ACCESS_TOKEN GH_TOKEN GH_ENTERPRISE_TOKEN GITHUB_TOKEN GITLAB_TOKEN GH_HOST
		GH_CONFIG_DIR KUBECONFIG DOCKER_HOST DOCKER_CONTEXT`
)

// matches reports whether a name fits any of the patterns, which spaces set apart.
func matches(name, patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if matched, _ := path.Match(pattern, name); matched {
			return true
		}
	}
	return false
}

// IsNoted reports whether a variable is part of a cell, and not of its terminal or of one process.
func IsNoted(name string) bool {
	return name != "" && !matches(name, terminalVariables) && !matches(name, momentaryVariables)
}

// environment is a process's variables by name.
type environment map[string]string

// parseEnvironment reads "NAME=value" strings. Of two with one name the last wins, as in os/exec.
func parseEnvironment(variables []string) environment {
	env := environment{}
	for _, variable := range variables {
		if name, value, ok := strings.Cut(variable, "="); ok {
			env[name] = value
		}
	}
	return env
}

func (env environment) names() []string { return slices.Sorted(maps.Keys(env)) }

// list returns "NAME=value" strings, sorted by name.
func (env environment) list() []string {
	variables := make([]string, 0, len(env))
	for _, name := range env.names() {
		variables = append(variables, name+"="+env[name])
	}
	return variables
}

// noted returns a copy with only the variables that are part of a cell.
func (env environment) noted() environment {
	kept := environment{}
	for name, value := range env {
		if IsNoted(name) {
			kept[name] = value
		}
	}
	return kept
}

// takeFrom makes a variable what it is in another environment, which may be unset.
func (env environment) takeFrom(other environment, name string) {
	delete(env, name)
	if value, has := other[name]; has {
		env[name] = value
	}
}
