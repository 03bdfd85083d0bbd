#!/bin/sh
# Usage: stand-in-client.sh STATUS [CONVERSATION]
# The client of scripts/demo.sh. It has been STATUS for an hour, draws a prompt, and
# appends each key it is given to ~/typed. Tests use internal/test/standin instead.
talk=${2:-talk}
now=$(date +%s)
start=$(sed 's/.*) //' /proc/$$/stat 2>/dev/null | cut -d ' ' -f 20)
mkdir -p ~/.claude/sessions ~/.claude/projects/-cell
echo '{"type":"user","timestamp":"2020-01-01T00:00:00Z","message":{"content":"go"}}' >~/.claude/projects/-cell/"$talk".jsonl
draw() { printf '\033[H\033[2J────\n❯\302\240\n────\033[2;3H'; }
stty -icanon 2>/dev/null
draw
trap 'rm -f ~/.claude/sessions/$$.json; exit' TERM HUP
printf '{"pid":%s,"procStart":"%s","sessionId":"%s","cwd":"%s","kind":"interactive","entrypoint":"cli","status":"%s","startedAt":%s000,"statusUpdatedAt":%s000}' \
	$$ "$start" "$talk" "$PWD" "$1" $((now - 3600)) $((now - 3600)) >~/.claude/$$.new
mv ~/.claude/$$.new ~/.claude/sessions/$$.json
exec 3<&0
tee -a ~/typed <&3 | while read -r _; do draw; done &
wait
