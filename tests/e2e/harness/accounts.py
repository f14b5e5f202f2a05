"""Throwaway accounts: ada on the laptop and alice on a cluster, both with the id UID.

When root starts the tests, UID is one that the machine does not use; otherwise it is the user's own.
The names exist only in private mount namespaces or, where those cannot be made, through nss_wrapper.
"""

import grp
import os
import pwd
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import linux

STARTED_BY_ROOT = os.geteuid() == 0
# Root in a container may have no right to mount.
PRIVILEGED = STARTED_BY_ROOT and not subprocess.run(["unshare", "-m", "true"]).returncode
MAX_GROUPS = 8


def _unused_ids(count: int) -> list[int]:
    taken = {user.pw_uid for user in pwd.getpwall()} | {group.gr_gid for group in grp.getgrall()}
    return [number for number in range(50000, 60000) if number not in taken][:count]


if STARTED_BY_ROOT:
    UID, *PROJECT_GIDS = _unused_ids(1 + MAX_GROUPS)
    GID = UID
else:
    UID, GID = os.getuid(), os.getgid()
    PROJECT_GIDS = [next((gid for gid in os.getgroups() if gid != GID), GID)]

_MACHINE = {name: Path("/etc", name).read_text().splitlines() for name in ("passwd", "group")}
if not STARTED_BY_ROOT:  # The user may come from a directory service.
    _MACHINE["passwd"].append(":".join(map(str, pwd.getpwuid(UID))))


@contextmanager
def as_user() -> Iterator[None]:
    """Gives up root for this process and its children, but for reading the checkout."""
    if not STARTED_BY_ROOT:
        yield
        return
    os.setgroups([GID, *PROJECT_GIDS])
    _drop_root()
    try:
        yield
    finally:
        _regain_root()


@contextmanager
def as_root() -> Iterator[None]:
    """Takes root back for a few statements, if root started the tests."""
    if not STARTED_BY_ROOT or os.geteuid() == 0:
        yield
        return
    _regain_root()
    try:
        yield
    finally:
        _drop_root()


def _drop_root() -> None:
    os.setresgid(GID, GID, GID)
    os.setresuid(UID, UID, 0)
    linux.keep_reading_everything()


def _regain_root() -> None:
    os.setresuid(0, 0, 0)
    os.setresgid(0, 0, 0)


def write_accounts(
    etc: Path, user: str, home: Path, shell: str = "/bin/bash", groups: Sequence[str] = ()
) -> None:
    """Writes a passwd and a group file with `user` ahead of the machine's own entries."""
    ours = {
        "passwd": [f"{user}:x:{UID}:{GID}::{home}:{shell}"],
        "group": [f"{name}:x:{gid}:{user}" for name, gid in zip(groups, PROJECT_GIDS)]
        + [f"{user}:x:{GID}:"],
    }
    etc.mkdir(exist_ok=True)
    for file, lines in ours.items():
        names = {line.split(":")[0] for line in lines}
        others = [line for line in _MACHINE[file] if line.split(":")[0] not in names]
        (etc / file).write_text("\n".join(lines + others) + "\n")


def account_environment(etc: Path) -> dict[str, str]:
    """What a process needs in its environment to see the accounts in `etc`."""
    if PRIVILEGED:
        return {}
    return {
        "LD_PRELOAD": "libnss_wrapper.so",
        "NSS_WRAPPER_PASSWD": str(etc / "passwd"),
        "NSS_WRAPPER_GROUP": str(etc / "group"),
        "NSS_WRAPPER_HOSTNAME": "localhost",  # Slurm listens on the address of this name.
        "NSS_WRAPPER_DISABLE_DEEPBIND": "1",  # which AddressSanitizer refuses
    }


def account_prefix(etc: Path, stay_root: bool = False) -> list[str]:
    """What goes before a command, started under as_root, to lay each file of `etc` over /etc."""
    if not STARTED_BY_ROOT:
        return []
    drop = ["/usr/bin/setpriv", f"--reuid={UID}", f"--regid={GID}"]
    if not PRIVILEGED:
        return [*drop, "--keep-groups"]
    script = 'for f in "$0"/*; do /bin/mount -n --bind "$f" "/etc/${f##*/}" || exit; done; exec "$@"'
    prefix = ["/usr/bin/unshare", "-m", "--propagation=slave", "/bin/sh", "-c", script, str(etc)]
    return prefix if stay_root else [*prefix, *drop, "--init-groups"]
