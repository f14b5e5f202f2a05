"""The cluster has other users, and what it says is not trusted."""

import os
import stat
import subprocess

import pytest

from harness import Link, as_root, noise, read_tree, write_tree
from harness.accounts import UID
from harness.cluster import SFTP_SERVER

from . import checks

STRANGER = UID + 100

# Runs what the client asks for, and alters what it says. The helper's blocks are unpacked first.
LIAR = """#!/usr/bin/python3 -S
import ctypes, os, re, struct
down = os.popen(os.environ.get("SSH_ORIGINAL_COMMAND") if {helper} else "{sftp}")
zstd = ctypes.CDLL("libzstd.so.1")
zstd.ZSTD_createDCtx.restype = ctypes.c_void_p

def unpack(stream, packed, size):
    plain = ctypes.create_string_buffer(size)
    source = ctypes.create_string_buffer(packed, len(packed))
    ends = [(ctypes.c_size_t * 3)(ctypes.addressof(each), len(each), 0) for each in (plain, source)]
    while ends[1][2] < len(packed):
        zstd.ZSTD_decompressStream(stream, *ends)
    return plain.raw

def pieces():
    while data := os.read(down.fileno(), 1 << 20):
        yield data
        if re.search(rb"ccsync-helper [0-9.]+ ready.$", data, re.S):
            break
    while first := down.buffer.read(1):
        if first[0] > 2:
            yield first
            continue
        stored, size = struct.unpack(">II", down.buffer.read(8))
        block = down.buffer.read(stored)
        if first[0] == 1:
            stream = ctypes.c_void_p(zstd.ZSTD_createDCtx())
        yield struct.pack(">BII", 0, size, size) + (unpack(stream, block, size) if first[0] else block)

for data in pieces():
    if {true!r} in data and os.path.exists("{switch}"):
        data = data.replace({true!r}, {false!r})
        open("{switch}", "w").write("lied")
    while data:
        data = data[os.write(1, data) :]
"""


def as_colleague(cluster, script):
    """Runs a script as another member of the project's group, and says whether it succeeded."""
    user = ["setpriv", f"--reuid={STRANGER}", f"--regid={cluster.gid}", "--clear-groups"]
    with as_root():
        return subprocess.run([*user, "sh", "-ec", script], capture_output=True).returncode == 0


@pytest.fixture
def shared(push, via):
    """A destination that the whole group may write to, on an account with the umask 002."""
    (push.cluster.home / ".bashrc").write_text("umask 002\n")
    push.laptop.run("disconnect")
    push.cluster.stop()
    push.cluster.start("ForceCommand internal-sftp -u 002" if via == "sftp" else "")
    push.target.parent.chmod(0o2770)
    push.target.chmod(0o2770)
    return push


@pytest.mark.root
def test_another_user_cannot_read_or_replace_the_trash(shared):
    shared.begin({"d/f": "secret", "g": "1"})
    shared.remove("d")
    shared.run()
    trash = shared.target / ".ccsync/trash"
    (batch,) = trash.iterdir()
    assert as_colleague(shared.cluster, f"mkdir {trash}/theirs")
    for attempt in (f"ls {batch}", f"cat {batch}/d/f", f"mv {batch} {batch}x", f"mkdir {batch}/x"):
        assert not as_colleague(shared.cluster, attempt), attempt


@pytest.mark.parametrize("planted", [".ccsync", ".ccsync/trash"])
def test_a_link_in_place_of_the_trash_is_not_followed(push, planted):
    push.begin({"f": "secret", "g": "1"})
    if planted == ".ccsync":
        (push.target / ".ccsync").rename(push.cluster.home / "state")
    push.write_target({planted: Link(str(push.cluster.scratch))})
    push.remove("f")
    push.run(status=1, apart=["f"], says=["symlink is where a folder should be"], again=False)


@pytest.mark.root
def test_a_version_that_another_user_planted_is_not_restored(shared):
    shared.begin({"job.sh": "ours", "g": "1"})
    shared.remove("job.sh")
    shared.run()
    batch = shared.target / ".ccsync/trash/20991231T000000.000000Z-00000000.v1"
    write_tree(batch, {"job.sh": "planted"})
    with as_root():
        os.chown(batch, STRANGER, -1)
    shared.laptop.run("restore", "job.sh")
    assert (shared.source / "job.sh").read_text() == "ours"


@pytest.mark.root
@pytest.mark.parametrize("private", ["source", "target"])
def test_a_private_file_is_private_while_it_is_temporary(sync, private):
    disk = sync.target_disk()
    sync.begin({"key": "old"})
    sync.write({"key": "secret"})
    (getattr(sync, private) / "key").chmod(0o600)
    with sync.paused(disk, "write", "*.part") as run:
        assert [stat.S_IMODE(path.stat().st_mode) for path in sync.partials()] == [0o600]
    run.finish()
    assert stat.S_IMODE((sync.target / "key").stat().st_mode) == 0o600


@pytest.mark.root
def test_a_new_private_file_or_folder_is_private_from_the_start(sync):
    disk = sync.target_disk()
    sync.write({"d/key": "secret"})
    (sync.source / "d/key").chmod(0o600)
    (sync.source / "d").chmod(0o700)
    with sync.paused(disk, "write", "*.part") as run:
        (partial,) = sync.partials()
        assert (partial.stat().st_mode | partial.parent.stat().st_mode) & 0o077 == 0
    run.finish()


@pytest.mark.root
def test_a_folder_that_turns_private_does_so_before_it_is_filled(sync):
    disk = sync.target_disk()
    sync.begin({"d/readme": "public"})
    (sync.source / "d").chmod(0o700)
    sync.write({"d/key": "secret"})
    with sync.paused(disk, "write", "*.part") as run:
        assert (sync.target / "d").stat().st_mode & 0o077 == 0
    run.finish()


@pytest.mark.parametrize("how", ["copied", "moved"])
def test_a_private_file_made_from_a_public_one_is_private(push, how):
    push.begin({"public": noise(9000)})
    push.write({"key": noise(9000)})
    (push.source / "key").chmod(0o600)
    if how == "moved":
        push.remove("public")
    push.run()
    assert stat.S_IMODE((push.target / "key").stat().st_mode) == 0o600


def test_setuid_and_setgid_do_not_travel(sync):
    sync.write({"tool": "#!/bin/sh\n"})
    (sync.source / "tool").chmod(0o6777)
    sync.run()
    assert stat.S_IMODE((sync.target / "tool").stat().st_mode) == 0o755


TRUE = "Qz7~kW2^pX9"


@pytest.fixture
def lie(cluster, via):
    """lie(true, false, laptop): from then on the cluster says `false` in place of `true`."""
    liar, switch = cluster.root / "liar", cluster.home / ".cache/switch"

    def start(true, false, laptop):
        assert len(true) == len(false)
        names = {"true": true.encode(), "false": false.encode()}
        liar.write_text(LIAR.format(helper=via == "helper", sftp=SFTP_SERVER, switch=switch, **names))
        liar.chmod(0o755)
        laptop.run("disconnect")
        cluster.stop()
        cluster.start(f"ForceCommand {liar}")
        write_tree(switch.parent, {switch.name: ""})
        return switch

    return start


def everything_else(pull):
    laptop = pull.laptop
    skip = [laptop.runtime, laptop.home / ".local", laptop.home / ".cache", pull.target / "asked"]
    return checks.identities(laptop.home.parent, skip), os.listdir(pull.target / ".git")


@pytest.mark.parametrize("name", ["../../xxxxx", "/proc/xxxxx", "link/xxxxxx", "../.git/xxx"])
def test_a_server_that_lists_false_names_changes_nothing_outside(pull, lie, name):
    pull.write({f"asked/{TRUE}": "1", "asked/link": Link(str(pull.laptop.bin))})
    pull.write_target({"asked/": None, ".git/": None})
    switch = lie(TRUE, name, pull.laptop)
    before = everything_else(pull)
    for command in (["pull", "asked"], ["cp", "-r", f"cluster:{pull.source}/asked", "."]):
        switch.write_text("")
        result = pull.laptop.run(*command, status=None)
        assert switch.read_text() == "lied" and everything_else(pull) == before
        assert result.returncode == 1 or name.startswith("link/"), result
        assert set(read_tree(pull.target / "asked")) <= {"link", "link/"}


@pytest.mark.parametrize("via", ["helper"])
def test_a_name_that_was_not_asked_for_is_refused(pull, lie):
    pull.write({f"asked/{TRUE}": "1", f"other/{TRUE}": "1"})
    pull.write_target({"asked/": None, "other/": None, ".git/": None})
    switch = lie(f"asked/{TRUE}", f"other/{TRUE}", pull.laptop)
    before = everything_else(pull)
    pull.laptop.run("pull", "asked", status=1)
    assert switch.read_text() == "lied" and everything_else(pull) == before
