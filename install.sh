#!/bin/sh
# Builds swarph or takes it from a release archive, puts it in place and installs
# the bundles that are named.
set -eu

usage() {
	cat <<'USAGE'
Usage: ./install.sh [--bin-dir DIR] [--from GIT-URL] [BUNDLE...]

  --bin-dir DIR   where swarph goes (default: ~/.local/bin)
  --from GIT-URL  build a fresh clone, not the source beside this script
  BUNDLE...       then run "swarph hooks install BUNDLE..."

Example:
  ./install.sh activity-marker session-events
USAGE
}

say() { printf '%s\n' "$*"; }
warn() { printf 'install.sh: %s\n' "$*" >&2; }
die() { warn "$1" && exit "${2:-1}"; }

# Go records the main package in every binary, so the program need not be run.
is_ours() { [ -f "$1" ] && LC_ALL=C grep -q "$(printf 'path\tswarph/cmd/swarph')" "$1"; }

# Each bundle is moved to the end of "$@", so that only the bundles are left there.
bin_dir='' from='' unread=$#
while [ "$unread" -gt 0 ]; do
	case $1 in
	--bin-dir | --from)
		if [ "$unread" -lt 2 ] || [ -z "$2" ]; then die "$1 needs a value" 2; fi
		if [ "$1" = --from ]; then from=$2; else bin_dir=$2; fi
		shift
		unread=$((unread - 1))
		;;
	--bin-dir=?*) bin_dir=${1#*=} ;;
	--from=?*) from=${1#*=} ;;
	-h | --help) usage && exit ;;
	-*) die "unknown option $1; see --help" 2 ;;
	*) set -- "$@" "$1" ;;
	esac
	shift
	unread=$((unread - 1))
done

case ${bin_dir:=${HOME:?is not set; pass --bin-dir}/.local/bin} in
/*) ;;
\~/*) bin_dir=$HOME/${bin_dir#??} ;;
*) bin_dir=$PWD/$bin_dir ;;
esac
target=${bin_dir%/}/swarph
if { [ -e "$target" ] || [ -L "$target" ]; } && ! is_ours "$target"; then
	die "$target is a different program (the Python swarph?) and was left alone; remove it, or pass --bin-dir DIR"
fi

# Work beside the target: the last step must be a rename, as hooks may be running it.
mkdir -p "$bin_dir"
# A run that was killed left its directory behind.
find "$bin_dir/" -maxdepth 1 -type d -name '.swarph.??????' -mmin +60 -exec rm -rf {} +
work=$(mktemp -d "$bin_dir/.swarph.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

source_dir=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
if [ -n "$from" ]; then
	source_dir=$work/source
	git clone --quiet --depth 1 -- "$from" "$source_dir" || die "could not clone $from"
fi
if [ -f "$source_dir/scripts/build.sh" ]; then
	command -v go >/dev/null || die "Go is not on PATH; building swarph needs Go 1.26 or later"
	sh "$source_dir/scripts/build.sh" "$work/swarph"
elif is_ours "$source_dir/swarph"; then
	cp "$source_dir/swarph" "$work/swarph" # A release archive comes built.
else
	die "no swarph source in $source_dir; pass --from GIT-URL"
fi
"$work/swarph" --version >/dev/null || die "this swarph does not run here; is it for another system?"
mv -f "$work/swarph" "$target"
say "Installed $("$target" --version) at $target"

picked=$(command -v swarph || :)
if [ -z "$picked" ]; then
	warn "$bin_dir is not on your PATH; hooks do not need it, but add it to type \"swarph\""
elif ! cmp -s "$picked" "$target"; then
	warn "your PATH picks $picked first, which is a different program; put $bin_dir ahead of it"
fi

[ $# -eq 0 ] || "$target" hooks install "$@"
