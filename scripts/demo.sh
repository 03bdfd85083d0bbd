#!/bin/sh
# Usage: scripts/demo.sh SWARPH
# Shows the binary at work on two cells, in a HOME that is thrown away afterwards.
set -eu
if [ "${1:-}" != --inside ]; then
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	env -i HOME="$scratch" TMPDIR="$scratch/tmp" TMUX_TMPDIR="$scratch" PATH="$(dirname "$1"):/usr/bin:/bin" \
		SWARPH_CELL=wrong sh "$0" --inside "$(cd "$(dirname "$0")/../testdata/payloads" && pwd)" </dev/null
	exit
fi
payloads=$2

step() { printf '\n# %s\n' "$*"; }
show() { printf '$ %s\n' "$*" && "$@"; }

cd
mkdir .claude tmp builder reviewer
printf '{\n  "model": "opus"\n}\n' | tee original.json >.claude/settings.json

step "Install the hook. This HOME is $HOME, not yours."
show swarph hooks install activity-marker

step "Make two cells. SWARPH_CELL names neither, as a shared profile often does."
(cd builder && show swarph init)
(cd reviewer && show swarph init --register)

step "Replay a tool call of builder's, made after it ran \"cd ../reviewer\"."
(cd reviewer && CLAUDE_PROJECT_DIR=$HOME/builder ../.swarph/hooks/activity-marker.sh <"$payloads/PreToolUse.json")
show ls tmp

step "The watchdog's side finds the same marker, even with cron's TMPDIR."
show env TMPDIR=/elsewhere swarph hooks marker-path --cell builder --json

step "Uninstalling gives back the same bytes."
swarph hooks uninstall activity-marker | tail -n 1
show cmp original.json .claude/settings.json && echo identical
