"""A move between disks, one of which fails."""

import errno

import pytest

from harness import read_tree, write_tree

from .lab import Disk


@pytest.mark.root
@pytest.mark.parametrize(("call", "glob"), [("fsync", "*.part"), ("fsyncdir", "*sub")])
def test_originals_stay_until_their_copies_have_reached_the_disk(laptop, cluster, sandbox, lab, call, glob):
    write_tree(cluster.home, {"disk/": None, "d/sub/a": "1"})
    disk = Disk(sandbox, lab, cluster.home / "disk")

    with disk.trap(call, glob, errno.EIO):
        laptop.run("mv", "cluster:d", "cluster:disk/first", status=1)
    laptop.run("mv", "cluster:d", "cluster:disk/second")

    assert read_tree(disk.backing / "second") == {"sub/a": "1"} and not (cluster.home / "d").exists()
