# shellcheck shell=bash disable=SC2154
# Release builds, for the scripts that install and package. Source common.sh first.

# Sets $work to a new build folder that goes when the script ends. It lies in the checkout so that
# the compiler's arguments are always the same, and a compiler cache can serve them.
make_work_folder() {
    work=$(mktemp -d "$root/build-XXXXXX") || die "cannot build in $root; copy it somewhere writable"
    trap 'rm -rf "$work"' EXIT
}

# build_release [MESON-OPTION...]: builds in $work.
build_release() {
    say "Building ccsync"
    configure "$work" --buildtype release --strip -Dtests=disabled "$@"
    quietly "the build" ninja -C "$work"
}

# Installs that build, below $DESTDIR if that is set.
install_release() { quietly "installing" meson install -C "$work" --no-rebuild; }

# processors_without_helper FOLDER: ccsync-helper itself counts for the one that its ELF header names.
processors_without_helper() {
    local each machine
    machine=$(od -An -tu1 -j18 -N1 "$1/ccsync-helper" 2>/dev/null | tr -d ' ') || true
    for each in x86_64=62 aarch64=183; do
        [[ -e $1/ccsync-helper-${each%=*} || $machine == "${each#*=}" ]] || echo "${each%=*}"
    done
}

add_missing_helpers() {
    local missing
    missing=$(processors_without_helper "$1")
    # shellcheck disable=SC2086
    [[ -z $missing ]] || "$root/scripts/build-helpers" "$1" $missing
}

project_version() {
    sed -n "s/^ *version: '\(.*\)',$/\1/p" "$root/meson.build"
}

# fill_in TEMPLATE [NAME VALUE]...: prints the file with each @NAME@ replaced.
fill_in() {
    local text
    text=$(<"$1")
    for ((; $# > 2; )); do
        text=${text//"@$2@"/"$3"}
        shift 2
    done
    printf '%s\n' "$text"
}
