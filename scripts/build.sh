#!/bin/sh
# Usage: scripts/build.sh OUTPUT [PACKAGE]
# The one place that says how swarph is built. OUTPUT is an absolute path.
set -eu
cd "$(dirname "$0")/.."
# Without cgo and urfave's man page writer, each hook run has less to load.
# Code that mostly waits for other programs gains nothing from inlining but size.
# A package with an errors.New variable needs it, or it would work at init.
CGO_ENABLED=0 exec go build -trimpath -buildvcs=false -tags urfave_cli_no_docs \
	-gcflags swarph/internal/watchdog/rule=-l -gcflags swarph/internal/watchdog/probe=-l \
	-gcflags swarph/internal/watchdog/launch=-l -gcflags swarph/internal/doctor=-l -gcflags swarph/cmd/swarph=-l \
	-ldflags '-s -w' -o "$1" "${2:-./cmd/swarph}"
