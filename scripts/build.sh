#!/bin/sh
# Usage: scripts/build.sh OUTPUT [PACKAGE]
# The one place that says how swarph is built. OUTPUT is an absolute path.
set -eu
cd "$(dirname "$0")/.."
# Without cgo and urfave's man page writer, each hook run has less to load.
CGO_ENABLED=0 exec go build -trimpath -buildvcs=false -tags urfave_cli_no_docs \
	-ldflags '-s -w' -o "$1" "${2:-./cmd/swarph}"
