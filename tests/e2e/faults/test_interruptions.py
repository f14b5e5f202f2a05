"""Runs that are killed or cut off, and disks that hang."""

import os
import signal

import pytest

from harness import noise, wait_until

from .sync import Run, outcomes

SIZE = 12_000_000
CUT = 10_000_000


@pytest.mark.root
@pytest.mark.parametrize("then", ["old", "newer"], ids=["reverted", "edited"])
def test_a_run_killed_after_a_rename_causes_no_false_conflict(sync, then):
    disk = sync.target_disk()
    sync.begin({"f": "old"})
    sync.write({"f": "new"})
    with sync.paused(disk, "renamed", "f") as run:
        run.command.signal(signal.SIGKILL)
    run.end(-signal.SIGKILL)
    assert (sync.target / "f").read_text() == "new"
    sync.write({"f": then})
    assert outcomes(sync.run()) == {"f": "updated"}


@pytest.mark.root
def test_a_new_file_of_a_killed_push_is_removed_with_its_original(push):
    disk = push.target_disk()
    push.begin({"other": "1"})
    push.write({"f": "new"})
    with push.paused(disk, "renamed", "f") as run:
        run.command.signal(signal.SIGKILL)
    run.end(-signal.SIGKILL)
    push.remove("f")
    assert outcomes(push.run()) == {"f": "removed"}


def write_settled(sync, content):
    """Dated back, as a file that took long to send would be by the time it is resumed."""
    sync.write({"big": content})
    mtime = 1_000_000 + len(content) % 1000 + content[0]
    os.utime(sync.source / "big", (mtime, mtime))


def direction(sync):
    return "up" if sync.way == "push" else "down"


def interrupt(sync, relay, after=CUT, named=()):
    """Cuts the link for good in the middle of a run."""
    relay.cut(after, direction(sync), refuse=True)
    Run(sync, named).end(4)
    wait_until(lambda: not sync.cluster.helpers())
    relay.mend()
    (partial,) = sync.partials()
    return partial


def resume(sync, relay, partial, named=()):
    """Runs again, and requires that what had arrived is not sent again."""
    way = direction(sync)
    missing, before = SIZE - partial.stat().st_size, getattr(relay, way)
    sync.run(*named)
    assert getattr(relay, way) - before < min(missing + 1_500_000, 0.9 * SIZE)


def test_an_interrupted_large_file_resumes(relay, sync):
    sync.begin({"big": "old"})
    write_settled(sync, noise(SIZE))
    resume(sync, relay, interrupt(sync, relay))


def test_a_file_that_is_interrupted_twice_resumes_twice(relay, sync):
    sync.begin({"other": "1"})
    write_settled(sync, noise(SIZE))
    first = interrupt(sync, relay, 6_000_000).stat().st_size
    resume(sync, relay, interrupt(sync, relay, SIZE - first - 1_000_000))


@pytest.mark.parametrize("change", ["beginning", "shorter", "partial"])
def test_an_interrupted_file_is_never_spliced(relay, sync, change):
    sync.begin({"other": "1"})
    data = noise(SIZE)
    write_settled(sync, data)
    partial = interrupt(sync, relay)
    if change == "partial":
        with open(partial, "r+b") as file:
            file.write(b"rot")
    else:
        write_settled(sync, b"\1" + data[1:] if change == "beginning" else data[:2_000_001])
    sync.run()


def test_a_partial_file_is_never_synced_and_goes_when_its_source_does(relay, sync):
    sync.begin({"other": "1"})
    write_settled(sync, noise(SIZE))
    partial = interrupt(sync, relay)
    assert sync.back.run(apart=[partial.name]).json()["items"] == []
    sync.remove("big")
    sync.run()


def test_a_named_file_still_resumes_after_a_plain_push(relay, push):
    push.begin({".gitignore": "big\n"})
    write_settled(push, noise(SIZE))
    partial = interrupt(push, relay, named=["big"])
    assert push.laptop.run("push", "--json").json()["items"] == []
    resume(push, relay, partial, ["big"])


def test_the_partial_file_of_a_named_one_goes_when_its_source_does(relay, push):
    push.begin({".gitignore": "big\n"})
    write_settled(push, noise(SIZE))
    interrupt(push, relay, named=["big"])
    push.remove("big")
    push.run()


def test_a_partial_file_goes_once_its_source_is_ignored(relay, push):
    push.begin({"other": "1"})
    write_settled(push, noise(SIZE))
    interrupt(push, relay)
    push.write({".gitignore": "big\n"})
    push.run(apart=["big"])


def test_a_link_that_is_cut_once_is_mended_within_the_run(relay, sync):
    sync.begin({"other": "1"})
    write_settled(sync, noise(SIZE))
    relay.cut(CUT, direction(sync))
    sync.run()
    assert relay.tripped.is_set()


def hanging(sync, call):
    """Pauses a run on the cluster's disk."""
    disk = sync.target_disk() if sync.way == "push" else sync.source_disk()
    sync.begin({"f": "old"})
    sync.write({"f": "newer"})
    if call == "stat":
        return sync.paused(disk, "stat", "f")
    return sync.paused(disk, *(("write", "*.part") if sync.way == "push" else ("read", "f")))


@pytest.mark.root
@pytest.mark.parametrize("call", ["stat", "content"])
def test_ctrl_c_works_while_the_clusters_disk_hangs(sync, call):
    with hanging(sync, call) as run:
        run.command.signal(signal.SIGINT)
        run.command.process.wait(60)
    run.end(-signal.SIGINT, ["f"])
    sync.run()


@pytest.mark.root
def test_other_work_goes_on_while_one_path_hangs(push):
    with hanging(push, "stat") as run:
        run.command.signal(signal.SIGINT)
        run.command.process.wait(60)
        assert "projects" in push.laptop.run("ls", "cluster:").stdout
    run.end(-signal.SIGINT)


@pytest.mark.root
@pytest.mark.parametrize("call", ["stat", "content"])
def test_a_hung_disk_is_reported_and_given_up(sync, lab, call, tmp_path):
    lab.warp(sync.laptop, hurry=tmp_path / "hurry")
    with hanging(sync, call) as run:
        (tmp_path / "hurry").touch()
        run.command.process.wait(60)
        (tmp_path / "hurry").unlink()
    said = run.end(1, ["f"]).stderr
    assert "has not answered for 20 s" in said and "\n  its disk may be hanging" in said
    sync.run()
