"""Disks and quotas that run out."""

import errno
import os

import pytest

from harness import Link, noise, read_tree

pytestmark = pytest.mark.root


def small_folder(sync, tmpfs, **limits):
    """Puts the folder `d` of the target on a small disk of its own."""
    tmpfs(sync.target / "d", **limits)


def small_disk(sync, tmpfs, **limits):
    """Puts the whole target on a small disk."""
    spare = sync.target.rename(sync.laptop.home / "spare")
    sync.target.mkdir()
    sync.target.chmod(spare.stat().st_mode)
    os.chown(sync.target, -1, spare.stat().st_gid)
    tmpfs(sync.target, **limits)
    sync.laptop.sh(f"cp -a {spare}/. {sync.target}; rm -r {spare}; ccsync init")


def fill(folder):
    """Uses up all the space or all the inodes, and returns what frees them."""
    (folder / "filler").mkdir()
    with pytest.raises(OSError, match="No space"):
        for number in range(10_000):
            (folder / f"filler/{number}").write_bytes(bytes(4096))
    return (folder / "filler").iterdir()


@pytest.mark.parametrize("place, size", [(small_disk, 3_000_000), (small_folder, 700_000)])
def test_a_file_that_does_not_fit_leaves_the_old_one(sync, tmpfs, place, size):
    place(sync, tmpfs, size="512k")
    sync.begin({"d/f": "old"})
    sync.write({"d/f": noise(size)})
    result = sync.run(status=1, apart=["d/f"], says=["thesis/d/f: no space left"])
    assert result.stderr.count("ccsync: ") == 1
    sync.write({"d/f": "smaller"})
    sync.run()


@pytest.mark.parametrize(
    "place, new",
    [(small_folder, "text"), (small_disk, None), (small_disk, Link("x"))],
    ids=["files", "folders", "links"],
)
def test_a_disk_without_inodes_is_named_as_such(sync, tmpfs, place, new):
    place(sync, tmpfs, size="4m", inodes=60)
    sync.begin({"d/f": "old"})
    sync.write({f"d/{number}": new for number in range(200)})
    result = sync.run(status=1, apart=None, says=["thesis", "number of files"], again=False)
    assert result.stderr.count("\n") < 30, "it did not stop promptly"


@pytest.mark.parametrize(
    "limit", [{"size": "1m"}, {"size": "8m", "inodes": 100}], ids=["space", "inodes"]
)
def test_a_disk_that_is_already_full_loses_nothing(sync, tmpfs, limit):
    small_disk(sync, tmpfs, **limit)
    sync.begin({"f": "old", "gone": "g"})
    filler = fill(sync.target)
    sync.write({"f": noise(20_000)})
    sync.remove("gone")
    cause = "number of files|no space left" if "inodes" in limit else "no space left"
    sync.run(status=1, apart=None, says=["thesis", cause], again=False)
    assert (sync.target / "f").read_text() == "old"
    for path in filler:
        path.unlink()
    sync.run()


@pytest.mark.parametrize(
    "call, size", [("create", 100), ("write", 100), ("write", 2_000_000), ("close", 2_000_000)]
)
def test_a_full_quota_is_named_whichever_call_reports_it(sync, call, size):
    disk = sync.target_disk()
    sync.begin({"f": "old"})
    sync.write({"f": noise(size), "new": noise(size, 1)})
    with disk.trap(call, "*.part", errno.EDQUOT):
        result = sync.run(status=1, apart=["f", "new"], says=["thesis/(f|new): disk quota exceeded"])
    assert result.stderr.count("ccsync: ") == 1
    sync.run()


def test_a_full_quota_stops_a_long_transfer_promptly(relay, sync):
    disk = sync.target_disk()
    sync.begin({"f": "old"})
    sync.write({f"data/{number:02}": noise(1_500_000, number) for number in range(32)})
    before = relay.up + relay.down
    with disk.trap("write", "*.part", errno.EDQUOT):
        sync.run(status=1, apart=None, says=["quota"], again=False)
    assert relay.up + relay.down - before < 30_000_000


@pytest.mark.parametrize("call", ["write", "rename"])
def test_a_disk_error_leaves_the_old_file(sync, call):
    disk = sync.target_disk()
    sync.begin({"f": "old"})
    sync.write({"f": "newer"})
    with disk.trap(call, "f" if call == "rename" else "*.part", errno.EIO):
        sync.run(status=1, apart=["f"], says=["thesis/f: "])
    sync.run()


def test_nothing_is_replaced_that_the_trash_has_no_room_for(sync):
    disk = sync.target_disk()
    sync.begin({"f": "old", "gone": "g"})
    sync.write_target({"f": "theirs"})
    sync.remove("gone")
    with disk.trap("mkdir", ".ccsync/trash*", errno.EDQUOT):
        sync.run("--force", status=1, apart=None, says=["quota"])
    assert read_tree(sync.target) == {"f": "theirs", "gone": "g"}


def test_a_read_only_disk_is_named(push, tmpfs):
    tmpfs(push.target, options="ro")
    push.write({"f": "1"})
    push.run(status=1, apart=["f"], says=["thesis.*read-only"], again=False)


def test_a_laptop_too_full_for_the_record_causes_no_false_conflict(push):
    disk = push.source_disk()
    push.begin({"f": "1"})
    push.write({"f": "22"})
    with disk.trap("write", ".ccsync/remotes/*record*", errno.ENOSPC):
        result = push.run(status=1, says=["record.*[Nn]o space"], again=False)
    assert "cluster:" not in result.stderr, "the cluster was blamed"
    push.write({"f": "333"})
    push.run()
