"""Files that change while ccsync is working on them. The disk holds it at the worst moment."""

import errno

import pytest

from harness import noise, read_tree

from . import checks
from .sync import outcomes

pytestmark = pytest.mark.root

SIZE = 3_000_000
MIDDLE = 1_500_000


def reading(sync):
    """Pauses a run in the middle of the file `m`, between two others."""
    disk = sync.source_disk()
    sync.begin({"a": "1", "m": "old", "z": "1"})
    sync.write({"a": "22", "m": noise(SIZE), "z": "22"})
    return sync.paused(disk, "read", "m", offset=MIDDLE)


def test_a_log_that_grows_arrives_as_a_true_prefix(sync):
    with reading(sync) as run, run.meddling(), open(sync.source / "m", "ab") as log:
        log.write(b"another line\n")
    run.finish(apart=None, earlier=["m"], again=False)
    arrived = (sync.target / "m").read_bytes()
    assert len(arrived) >= SIZE and (sync.source / "m").read_bytes().startswith(arrived)
    assert outcomes(sync.run()) == {"m": "updated"}


@pytest.mark.parametrize("size", [100, SIZE, 2 * SIZE], ids=["shrinks", "same", "grows"])
def test_a_file_that_is_rewritten_arrives_as_one_version(sync, size):
    with reading(sync) as run, run.meddling():
        sync.write({"m": noise(size, 1)})
    run.finish()


def test_a_file_that_is_replaced_arrives_as_one_version(sync):
    with reading(sync) as run, run.meddling():
        sync.write({"saved": noise(SIZE, 1)})
        (sync.source / "saved").rename(sync.source / "m")
    run.finish(apart=None, earlier=["m"], again=False)
    assert (sync.target / "m").read_bytes() in (noise(SIZE), noise(SIZE, 1))
    sync.run()


def test_a_file_that_vanishes_does_not_stop_the_rest(sync):
    disk = sync.source_disk()
    sync.write({"a": "1", "m": "1", "z": "1"})
    with sync.paused(disk, "open", "m") as run, run.meddling():
        sync.remove("m")
    assert outcomes(run.finish()) == {"a": "new", "m": "skipped", "z": "new"}


def test_a_file_that_never_stops_changing_is_named_and_the_rest_arrives(sync):
    disk = sync.source_disk()
    sync.begin({"a": "1", "m": "old", "z": "1"})
    sync.write({"a": "22", "m": noise(SIZE), "z": "22"})
    with disk.trap("churn", "m", errno.EAGAIN):
        result = sync.laptop.run(sync.way, ".", status=1)
    checks.explained(result, ["/m: it keeps changing"])
    assert read_tree(sync.target) == {"a": "22", "m": "old", "z": "22"}


@pytest.mark.parametrize("known", [True, False], ids=["edited", "created"])
def test_what_is_saved_on_the_target_during_the_transfer_is_kept(sync, known):
    disk = sync.target_disk()
    sync.begin({"m": "old"} if known else {"other": "1"})
    sync.write({"m": noise(SIZE)})
    with sync.paused(disk, "write", "*.part", offset=MIDDLE) as run, run.meddling():
        sync.write_target({"m": "vim"})
    assert outcomes(run.finish(status=3, apart=["m"])) == {"m": "conflict"}


def test_a_folder_that_is_removed_during_the_transfer_is_made_again(sync):
    disk = sync.target_disk()
    sync.begin({"d/other": "1"})
    sync.write({"d/m": noise(SIZE)})
    with sync.paused(disk, "write", "*.part", offset=MIDDLE) as run, run.meddling():
        sync.back.remove("d")
    run.end(None)
    sync.run()
