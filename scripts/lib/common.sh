# shellcheck shell=bash
# Sourced by every script: sets $root to the checkout, and offers messages, packages and a build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

say() { printf '%s\n' "$*" >&2; }

die() {
    say "${0##*/}: $*"
    exit 1
}

# shellcheck source=scripts/lib/packages.sh
. "$root/scripts/lib/packages.sh"

# build FOLDER [MESON-OPTION...]: configures and compiles, showing the output only of a failure.
build() {
    local folder=$1 again=() output
    shift
    [[ ! -e $folder/build.ninja ]] || again=(--reconfigure)
    say "Building in ${folder#"$root/"}"
    if ! output=$(meson setup "${again[@]}" "$@" "$folder" "$root" 2>&1 &&
        ninja -C "$folder" -k 0 2>&1); then
        say "$(grep -v '^\[[0-9]*/[0-9]*\] ' <<<"$output")"
        die "the build failed"
    fi
}
