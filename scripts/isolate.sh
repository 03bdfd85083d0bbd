#!/bin/sh
# Usage: scripts/isolate.sh PROGRAM [ARG...]
# On Linux, runs a program with only a loopback network, where it sees only its
# own processes, all of which end with it.
set -eu
[ "$(uname)" = Linux ] || exec "$@"
[ "$(id -u)" = 0 ] && as_root='' || as_root=--map-root-user
PATH=$PATH:/usr/sbin:/sbin
# The shell stays as process 1, to reap orphans.
exec unshare ${as_root:+"$as_root"} --net --pid --fork --kill-child --mount-proc \
	sh -c 'ip link set lo up && "$@"; exit $?' sh "$@"
