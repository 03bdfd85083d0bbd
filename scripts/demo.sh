#!/bin/sh
# Usage: scripts/demo.sh SWARPH
# Shows the binary at work on three cells, in a HOME that is thrown away afterwards.
set -eu
if [ "${1:-}" != --inside ]; then
	scratch=$(mktemp -d /tmp/swarph-demo.XXXXXX)
	trap 'rm -rf "$scratch"' EXIT
	mkdir "$scratch/bin"
	ln -s "$1" "$scratch/bin/swarph"
	! command -v tmux >/dev/null || ln -s "$(command -v tmux)" "$scratch/bin/tmux"
	env -i HOME="$scratch" TMPDIR="$scratch/tmp" TMUX_TMPDIR="$scratch" PATH="$scratch/bin:/usr/bin:/bin" ${TZ:+"TZ=$TZ"} \
		SWARPH_CELL=wrong sh "$0" --inside "$(cd "$(dirname "$0")/../testdata" && pwd)" </dev/null
	exit
fi
testdata=$2

step() { printf '\n# %s\n' "$*"; }
show() { printf '$ %s\n' "$*" && "$@"; }

cd
mkdir .claude tmp builder reviewer tester
printf '{\n  "model": "opus"\n}\n' | tee original.json >.claude/settings.json

step "Install the hook. This HOME is $HOME, not yours."
show swarph hooks install activity-marker

step "Make three cells. SWARPH_CELL names none of them, as a shared profile often does."
for cell in builder reviewer tester; do (cd "$cell" && show swarph init --register); done

step "Replay a tool call of builder's, made after it ran \"cd ../reviewer\"."
(cd reviewer && CLAUDE_PROJECT_DIR=$HOME/builder ../.swarph/hooks/activity-marker.sh <"$testdata/payloads/PreToolUse.json")
show ls tmp

step "The watchdog's side finds the same marker, even with cron's TMPDIR."
show env TMPDIR=/elsewhere swarph hooks marker-path --cell builder --json

# stand_in CELL STATUS starts a shell script that leaves a client's traces, and waits for them.
stand_in() {
	sed "s/talk/$1/g" "$testdata/stand-in-client.sh" >"bin/$1"
	echo "watchdog: {command: sh ~/bin/$1 idle}" >>".config/swarph/cells/$1.yaml"
	tmux -S "$HOME/tmux.socket" -f /dev/null new-session -d -s "$1" -c "$HOME/$1" "sh ~/bin/$1 $2; sleep 60"
	for _ in $(seq 100); do grep -qs "\"$1\"" .claude/sessions/* || sleep 0.1; done
}

# pass shows one pass of the watchdog, whose exit code says what it did.
pass() { show swarph watchdog --check --all || [ $? -lt 3 ]; }

if [ "$(uname)" = Linux ] && command -v tmux >/dev/null; then
	step "Give each a scripted stand-in for Claude Code, in a private tmux. They have been as they are for an hour."
	trap 'tmux -S "$HOME/tmux.socket" kill-server; sleep 0.5' EXIT
	stand_in builder busy
	stand_in reviewer waiting
	stand_in tester busy
else
	step "The scripted stand-ins for Claude Code need Linux and tmux, so these cells have no sessions."
	pass() { show swarph watchdog --check --all || [ $? -le 3 ]; }
fi
show swarph status

step "One pass of the watchdog."
pass

if [ -d .claude/sessions ]; then
	step "builder's client crashes, and the next pass brings it back."
	sleep 2
	kill -9 "$(basename "$(grep -l '"builder"' .claude/sessions/*)" .json)"
	sleep 1
	pass
	sleep 2
	pass >/dev/null
fi

step "The morning report, of this very short night."
show swarph log --since 1m

step "Uninstalling gives back the same bytes."
swarph hooks uninstall activity-marker | tail -n 1
show cmp original.json .claude/settings.json && echo identical
