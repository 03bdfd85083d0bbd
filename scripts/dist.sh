#!/bin/sh
# Usage: scripts/dist.sh
# Builds the release archives and their checksums into dist/. It needs GNU tar.
# With one version each of Go and gzip, the same source gives the same bytes anywhere.
set -eu
cd "$(dirname "$0")/.."
export LC_ALL=C GOAMD64=v1 GOARM64=v8.0
tar=$(command -v gtar || command -v tar)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
files=$work/files
add() { mkdir -p "$files/$(dirname "$2")" && cat "$1" >"$files/$2"; }

for path in docs/* README.md CHANGELOG.md install.sh; do add "$path" "$path"; done
go list -deps -tags urfave_cli_no_docs -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/swarph >"$work/modules"
sort -u "$work/modules" | while read -r module dir; do
	for licence in "$dir"/LICENSE* "$dir/NOTICE"; do
		[ ! -f "$licence" ] || add "$licence" "third-party/$module/${licence##*/}"
	done
done
completions=$(go list -m -f '{{.Dir}}' github.com/urfave/cli/v2)/autocomplete
# The bash script completes the program that it is named after.
add "$completions/bash_autocomplete" completions/bash/swarph
sed 's/[$]PROG/swarph/g' "$completions/zsh_autocomplete" >"$work/zsh"
add "$work/zsh" completions/zsh/_swarph
chmod +x "$files/install.sh"

scripts/build.sh "$files/swarph"
version=$("$files/swarph" --version)
mkdir -p dist
set --
for platform in darwin_amd64 darwin_arm64 linux_amd64 linux_arm64; do
	GOOS=${platform%_*} GOARCH=${platform#*_} scripts/build.sh "$files/swarph"
	name=swarph_${version##* }_$platform
	# Order, owners, modes and times are all that differs between machines.
	"$tar" -C "$work" -cf "$work/tar" --transform "s/^files/$name/" --format=ustar --sort=name \
		--owner=0 --group=0 --numeric-owner --mode=a-s,u=rwX,go=rX --mtime=@1000000000 files
	gzip -n <"$work/tar" >"dist/$name.tar.gz"
	set -- "$@" "$name.tar.gz"
done
cd dist
sha256sum "$@" >SHA256SUMS
cat SHA256SUMS
