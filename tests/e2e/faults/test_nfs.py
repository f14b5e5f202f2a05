"""The habits of NFS, as tests/lab/oddfs.c models them."""

import errno

import pytest

from harness import noise, read_tree

from .sync import conflicts

pytestmark = pytest.mark.root


@pytest.mark.parametrize("via", ["helper"])
def test_the_basis_of_a_delta_is_closed_before_it_is_replaced(sync):
    sync.target_disk(silly=True)
    content = noise(2_000_000)
    sync.begin({"a": content})
    with open(sync.source / "a", "ab") as file:
        file.write(b"more")
    assert sync.run().json()["wire_bytes"] < 100_000
    assert list(read_tree(sync.target)) == ["a"]


def test_an_edit_that_cached_attributes_hide_is_not_replaced(sync):
    sync.target_disk(attr_seconds=60)
    sync.begin({"a": "1"})
    disk = sync.source_disk()
    sync.run()
    sync.write({"a": "22"})
    with sync.paused(disk, "open", "a") as run, run.meddling():
        mounted = sync.project.remote if sync.way == "push" else sync.project.local
        assert (mounted / "a").stat().st_size == 1
        sync.write_target({"a": "from another node"})
    assert conflicts(run.finish(status=3, apart=["a"])) == ["a"]


def test_a_stale_handle_is_tried_again(sync):
    disk = sync.source_disk()
    sync.write({"a": "1"})
    with disk.trap("read", "a", errno.ESTALE, once=True):
        sync.run()


@pytest.mark.parametrize("via", ["helper"])
def test_a_handle_that_stays_stale_is_not_called_a_disk_error(sync):
    disk = sync.target_disk()
    sync.write({"a": "1"})
    with disk.trap("write", "*.part", errno.ESTALE):
        sync.run(status=1, apart=["a"], says=["another machine replaced or removed it"], again=False)
