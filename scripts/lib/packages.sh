# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that each task needs, and the one way to install them.

BUILD_PACKAGES=(
    gcc libc6-dev meson ninja-build pkg-config openssh-client
    libssh2-1-dev librsync-dev libb2-dev libxxhash-dev libzstd-dev
    libjansson-dev libncurses-dev libutf8proc-dev
)
# A throwaway login node with Slurm. MariaDB's core package has the server but no service.
CLUSTER_PACKAGES=(
    openssh-server slurmctld slurmd slurmdbd slurm-client munge mariadb-server-core
    iproute2 libnss-wrapper python3 python3-pytest
)
TEST_PACKAGES=(
    libcriterion-dev python3-pytest-xdist
    acl libfuse3-dev git make rsync strace tmux zsh tcsh openssl libpam-oath oathtool xfsprogs
)
CROSS_PACKAGES=(qemu-user dpkg-dev xz-utils)
FUZZ_PACKAGES=(clang libclang-rt-dev llvm) # llvm puts names in the stack traces
LINT_PACKAGES=(clang-format clang-tidy shellcheck pyflakes3 libcriterion-dev libfuse3-dev)
BENCH_PACKAGES=(rsync unison zstd git time procps fuse3 libfuse3-dev golang-src xfsprogs)

# need_packages NAME...: installs those that are missing, through sudo unless run by root, and says
# first which. No service that comes with them is started or enabled.
need_packages() {
    local name missing=() sudo=()
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian or Ubuntu, so nothing is installed. Their packages are: $*"
        return
    fi
    for name; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$name" 2>/dev/null) =~ (^| )installed ]] ||
            missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    say "Installing these packages, and starting or enabling no service: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "there is no sudo here; run this once as root"
        sudo=(sudo)
    fi
    "${sudo[@]}" bash "$(dirname "${BASH_SOURCE[0]}")/install-packages" "${missing[@]}" >&2 ||
        die "could not install the packages"
}
