"""What another user of the laptop, or of the cluster, can do with the keeper and the helper."""

import os
import struct
import subprocess

import pytest
from logins import keeper, keeper_socket

from harness import as_root, write_tree
from harness.accounts import UID

pytestmark = pytest.mark.root

OTHER = UID + 1000
STOP = struct.pack(">II", 4, 2)
SEND_STOP = f"""
import socket, sys
end = socket.socket(socket.AF_UNIX)
end.connect(sys.argv[1])
try:
    end.sendall({STOP})
    print(end.recv(99))
except ConnectionError:
    print(b"")
"""


def as_other(*argv):
    with as_root():
        return subprocess.run(
            argv, user=OTHER, group=OTHER, extra_groups=[], cwd="/", env={"PATH": os.defpath},
            capture_output=True, text=True,
        )  # fmt: skip


def give_away(path):
    with as_root():
        os.chown(path, OTHER, OTHER)


def test_the_keepers_socket_serves_no_other_user(laptop, cluster, transport):
    laptop.runtime.chmod(0o755)
    pid = int(laptop.sh("umask 0; ccsync connect cluster --json").json()["pid"])
    path = keeper_socket(laptop)
    assert as_other("ls", laptop.runtime).stdout == "ccsync\n"
    assert "Permission denied" in as_other("/usr/bin/python3", "-c", SEND_STOP, path).stderr
    assert "Permission denied" in as_other("rm", "-f", path).stderr

    path.parent.chmod(0o755)
    path.chmod(0o777)
    assert as_other("/usr/bin/python3", "-c", SEND_STOP, path).stdout == "b''\n"
    path.parent.chmod(0o700)
    assert keeper(laptop) == pid


@pytest.mark.parametrize("flaw", ["open", "another's", "a link"])
def test_a_folder_of_sockets_that_others_could_fill_is_refused(laptop, cluster, flaw):
    folder = laptop.runtime / "ccsync"
    if flaw == "a link":
        folder.symlink_to(laptop.home / ".ssh")
    else:
        folder.mkdir()
        folder.chmod(0o777 if flaw == "open" else 0o700)
    if flaw == "another's":
        give_away(folder)
    assert str(folder) in laptop.run("ls", "cluster:", status=2).stderr
    assert cluster.logins() == 0


def test_the_helper_cannot_be_read_or_replaced_by_another_user(laptop, cluster):
    write_tree(cluster.home, {".bashrc": "umask 0\n"})
    laptop.run("ls", "cluster:")
    [helper] = (cluster.home / ".cache/ccsync").iterdir()
    helper.parent.parent.chmod(0o755)
    assert as_other("ls", helper.parent.parent).stdout == "ccsync\n"
    for argv in ["cat", helper], ["cp", "/bin/true", helper], ["rm", "-f", helper]:
        assert "Permission denied" in as_other(*argv).stderr


@pytest.mark.parametrize("flaw", ["another's file", "a writable file", "a link", "another's folder"])
def test_a_helper_that_another_user_could_have_written_never_runs(laptop, cluster, flaw):
    laptop.run("ls", "cluster:")
    laptop.run("disconnect")
    [helper] = (cluster.home / ".cache/ccsync").iterdir()
    whole, trace = helper.read_bytes(), cluster.home / "ran"
    helper.unlink()
    planted = cluster.home / "planted" if flaw == "a link" else helper
    planted.write_bytes(f"#!/bin/sh\ntouch {trace}\n".encode().ljust(len(whole), b"#"))
    planted.chmod(0o775 if flaw == "a writable file" else 0o755)
    helper.parent.chmod(0o777)
    if flaw == "a link":
        helper.symlink_to(planted)
    elif flaw != "a writable file":
        give_away(helper if flaw == "another's file" else helper.parent)

    result = laptop.run("ls", "cluster:")
    assert "projects" in result.stdout and not trace.exists()
    if flaw == "another's folder":
        assert "SFTP" in result.stderr and "another user" in result.stderr
    else:
        assert helper.read_bytes() == whole and helper.parent.stat().st_mode & 0o077 == 0
