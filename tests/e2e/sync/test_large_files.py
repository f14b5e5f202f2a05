"""What an edit of a large file costs in reads and in disk space."""

import os
import re
import shutil

import pytest

from harness import noise

MIB = 1 << 20


def write_at(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def traced(project, trace, options, *words, status=0):
    project.laptop.command(
        "strace", "-fqo", trace, *options, project.laptop.program, *words, status=status,
        env={"LSAN_OPTIONS": "detect_leaks=0"},  # which cannot be done under strace
    )  # fmt: skip
    return trace.read_text("latin-1")


def test_holes_are_not_read_and_data_between_them_is(project, tmp_path):
    here, there = project.local / "image", project.remote / "image"
    project.write({"image": b"start"})
    os.truncate(here, 64 * MIB + 5)
    write_at(here, 20 * MIB - 1, b"across two steps")
    project.run("push")
    write_at(here, 40 * MIB + 77, b"in what was a hole")
    write_at(here, 64 * MIB + 5, b"end")
    calls = traced(project, tmp_path / "trace", ["-P", here, "-e", "trace=pread64"], "push")
    assert 0 < sum(map(int, re.findall(r"= (\d+)$", calls, re.MULTILINE))) < 16 * MIB
    assert there.read_bytes() == here.read_bytes()
    assert there.stat().st_blocks * 512 < 4 * MIB


@pytest.fixture
def xfs(sandbox):
    if not shutil.which("mkfs.xfs", path="/usr/sbin:/sbin") or not os.path.exists("/dev/loop-control"):
        pytest.skip("needs mkfs.xfs and loop devices")
    return sandbox.xfs


@pytest.mark.root
def test_an_edit_shares_the_rest_with_the_old_file_and_leaves_that_whole(project, xfs):
    old = noise(24 * MIB + 123)
    disk = xfs(project.remote / "disk")
    project.write({"disk/data": old})
    project.run("push")
    write_at(project.local / "disk/data", 9 * MIB + 1, b"edit")
    with (disk / "data").open("rb") as reader:
        os.fsync(reader.fileno())
        free = shutil.disk_usage(disk).free
        project.run("push")
        assert free - shutil.disk_usage(disk).free < 6 * MIB
        assert reader.read() == old
    assert (disk / "data").read_bytes() == (project.local / "disk/data").read_bytes()


@pytest.mark.root
@pytest.mark.parametrize("accident", ["error=ENOSPC", "signal=KILL"])
def test_a_file_is_old_or_new_when_cloning_ends_halfway(project, xfs, tmp_path, accident):
    old = noise(48 * MIB)
    here, there = xfs(project.local / "disk") / "data", project.remote / "disk/data"
    project.write_remote({"disk/data": old})
    project.run("pull", "disk/data")
    write_at(there, 46 * MIB, b"edit")
    options = ["-e", "trace=ioctl", "-e", f"inject=ioctl:{accident}:when=9"]
    calls = traced(project, tmp_path / "trace", options, "pull", "disk/data", status=None)
    assert re.search(r"CLONE_?RANGE.* = 0", calls) and re.search("INJECTED|SIGKILL", calls)
    assert here.read_bytes() == (old if "KILL" in accident else there.read_bytes())
    project.run("pull", "disk/data")
    assert here.read_bytes() == there.read_bytes()
