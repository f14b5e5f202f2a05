# shellcheck shell=bash
# Sourced by every script: sets $root to the checkout, and offers messages, packages and a build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034
python=/usr/bin/python3 # the one that sees the system's packages

say() { printf '%s\n' "$*" >&2; }

die() {
    say "${0##*/}: $*"
    exit 1
}

# usage ARGUMENT: prints the script's opening comment and exits, with 0 only if it was asked for.
usage() {
    local text
    text=$(sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0")
    [[ $1 != -h && $1 != --help ]] || { echo "$text" && exit 0; }
    say "${0##*/}: unexpected argument: $1"$'\n'"$text"
    exit 2
}

# shellcheck source=scripts/lib/packages.sh
. "$root/scripts/lib/packages.sh"

# quietly WHAT COMMAND...: shows the command's output only if it fails, which ends the script.
quietly() {
    local what=$1 output
    shift
    output=$("$@" 2>&1) && return
    say "$(grep -v '^\[[0-9]*/[0-9]*\] ' <<<"$output")"
    die "$what failed"
}

# configure FOLDER [MESON-OPTION...]
configure() {
    local folder=$1
    shift
    [[ ! -e $folder/build.ninja ]] || set -- --reconfigure "$@"
    quietly "configuring" meson setup "$@" "$folder" "$root"
}

# build FOLDER [MESON-OPTION...]
build() {
    say "Building in ${1#"$root/"}"
    configure "$@"
    quietly "the build" ninja -C "$1" -k 0
}
