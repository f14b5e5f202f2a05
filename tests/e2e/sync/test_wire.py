"""What everyday pushes cost on the wire. Counts, unlike times, are the same on every machine."""

import os

import pytest

from harness import noise
from sync.wire import measure_push


@pytest.fixture
def pushed(project, relay):
    """300 files in 30 folders, all on the cluster."""
    project.write({f"src/part{n % 30}/file{n}.py": noise(2000, seed=n) for n in range(300)})
    project.run("push")
    return project


def test_a_push_with_nothing_changed_takes_one_round_trip(pushed, relay):
    traffic = measure_push(pushed, relay)
    assert traffic.round_trips == 1
    assert traffic.total < 30_000


def test_new_files_take_two_round_trips(pushed, relay):
    pushed.write({f"src/part{n}/file{n}.py": f"edit {n}" for n in range(3)} | {"new/file.py": "new"})
    traffic = measure_push(pushed, relay)
    assert traffic.round_trips <= 2
    assert traffic.total < 30_000


def test_a_renamed_folder_sends_no_content(pushed, relay):
    (pushed.local / "src").rename(pushed.local / "lib")
    assert measure_push(pushed, relay).total < 300 * 200  # a tenth of the content


def test_touched_files_send_no_content(pushed, relay, via):
    for path in pushed.local.glob("src/*/*"):
        os.utime(path, (1e9, 1e9))
    assert measure_push(pushed, relay).up < 300 * 200


def test_a_4_kb_edit_in_a_256_mb_file_stays_under_1_mb(project, relay):
    content = bytearray(os.urandom(256_000_000))
    path = project.local / "data.bin"
    path.write_bytes(content)
    project.run("push")
    content[100_000_000:100_004_000] = noise(4096)  # which also shifts all that follows
    path.write_bytes(content)
    assert measure_push(project, relay).total < 1_000_000


@pytest.mark.cluster(access="sftp")
def test_sftp_round_trips_do_not_follow_the_number_of_files(project, relay):
    project.write({f"src/part{n % 30}/file{n}.py": f"{n}" for n in range(300)})
    assert measure_push(project, relay).round_trips <= 40
    assert measure_push(project, relay).round_trips <= 10


@pytest.mark.cluster(access="sftp")
def test_over_sftp_a_file_in_doubt_is_read_while_its_successor_travels(pushed, relay):
    for text in ("one", "two", "six"):
        pushed.write({"src/part0/file0.py": text})
        traffic = measure_push(pushed, relay)
    assert traffic.round_trips <= 4


@pytest.mark.cluster(access="sftp")
@pytest.mark.parametrize("theirs", ["ONE", "two"], ids=["conflict", "same-edit"])
def test_over_sftp_that_reading_finds_an_edit_that_kept_size_and_time(project, theirs):
    for text in ("first", "one"):
        project.write({"a.py": text, "b.py": text})
        project.run("push")
    before = (path := project.remote / "a.py").stat()
    path.write_text(theirs)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    project.write({"a.py": "two", "b.py": "two"})
    project.run("push", status=0 if theirs == "two" else 3)
    assert path.read_text() == theirs and path.stat().st_ino == before.st_ino
    assert (project.remote / "b.py").read_text() == "two"
    assert sorted(os.listdir(project.remote)) == [".ccsync", "a.py", "b.py"]


@pytest.mark.parametrize("tail", [b"", b"end"], ids=["hole-last", "data-last"])
def test_holes_are_neither_sent_nor_stored(project, relay, via, tail):
    content = b"start".ljust(32 << 20, b"\0") + noise(1000).ljust(32 << 20, b"\0") + tail
    project.write({"sparse": content})
    with relay.measure() as traffic:
        project.run("push")
    assert (project.remote / "sparse").read_bytes() == content
    assert traffic.total < 2_000_000
    assert (project.remote / "sparse").stat().st_blocks * 512 < 2_000_000
