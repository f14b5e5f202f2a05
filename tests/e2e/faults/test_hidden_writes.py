"""Changes that leave a file's times as they were."""

import mmap
import os
import time

import pytest

from harness import noise, read_tree

from .sync import outcomes


def let_the_stamp_settle(via):
    """A file that changed within a tick of the clock is read again in any case."""
    time.sleep(3.1 if via == "sftp" else 0.05)


def test_a_second_write_to_a_mapped_page_arrives(sync, via):
    sync.write({"sent": "0" * 4096, "equal": "0" * 4096})
    sync.write_target({"equal": "1" + "0" * 4095})
    with open(sync.source / "sent", "r+b") as a, open(sync.source / "equal", "r+b") as b:
        maps = [mmap.mmap(file.fileno(), 0) for file in (a, b)]
    for pages in maps:
        pages[0] = ord("1")
    let_the_stamp_settle(via if sync.way == "pull" else "helper")
    sync.run(again=False)
    for pages in maps:
        pages[0] = ord("2")
        pages.close()
    sync.run()
    assert {text[0] for text in read_tree(sync.target).values()} == {"2"}


def edit_unseen(path, at=0):
    """Keeps the size and the mtime, which is all that SFTP shows."""
    before = path.stat()
    with open(path, "r+b") as file:
        file.seek(at)
        file.write(b"!")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("via", ["sftp"])
def test_checksum_finds_an_edit_that_no_time_shows(push):
    push.begin({"a": "one\n", "large": noise(5_000_000)})
    os.utime(push.target / "a", (1000, 1000))
    push.run()
    edit_unseen(push.target / "a")
    run = push.laptop.run
    assert outcomes(run("status", "--json")) == {}
    assert outcomes(run("status", "--json", "--checksum")) == {"a": "kept"}
    assert "-!ne" in run("diff", "--checksum").stdout
    assert outcomes(run("pull", "--json", "--checksum", ".")) == {"a": "updated"}
    edit_unseen(push.target / "a", at=1)
    run("push", "--checksum", "--force")
    assert (push.target / "a").read_text() == "!ne\n"


@pytest.mark.root
@pytest.mark.parametrize("via", ["sftp"])
@pytest.mark.parametrize("size", [10, 9_000_000])
def test_checksum_reads_an_upload_back_before_it_replaces_anything(push, size):
    disk = push.target_disk()
    push.begin({"a": "old"})
    push.write({"a": noise(size)})
    with disk.trap("garble", "*.part", error=1):
        push.run("--checksum", status=1, apart=["a"], says=["not what was sent"], again=False)
    assert read_tree(push.target) == {"a": "old"}
    with disk.trap("garble", "*.part", error=1, once=True):
        push.run("--checksum", again=False)
    with disk.trap("garble", "*.part", error=1, once=True):
        push.laptop.run("cp", "--checksum", "a", ":b")
    assert (push.target / "b").read_bytes() == (push.source / "a").read_bytes()


@pytest.mark.parametrize("via", ["sftp"])
def test_sftp_alone_says_that_uploads_are_unverified(project, via):
    project.run("disconnect")
    assert "unverified without --checksum" in project.run("push").stderr
    assert "unverified without --checksum" in project.run("doctor", status=None).stdout
