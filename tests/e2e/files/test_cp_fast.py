"""Copies that send no content: within one host, and of files whose hashes are remembered."""

import os
import shutil
import threading
from pathlib import Path
import time

import pytest
from harness import Link, assert_same_tree, noise, read_tree, wait_until, write_tree

MB = 1_000_000
LONG_AGO = 1_500_000_000


def write_old(folder, files):
    """SFTP cannot vouch for a brand new file."""
    write_tree(folder, files)
    for name in files:
        os.utime(folder / name, (LONG_AGO, LONG_AGO), follow_symlinks=False)


def traffic_of(relay, laptop, *words, **options):
    before = relay.up + relay.down
    result = laptop.run("cp", "--json", *words, **options)
    return result.json(), relay.up + relay.down - before


def read_by_helpers(cluster):
    return sum(int(Path(f"/proc/{pid}/io").read_text().split()[1]) for pid in cluster.helpers())


def test_a_copy_within_one_host_sends_no_content(laptop, cluster, relay, via):
    big = noise(3 * MB)
    write_old(cluster.home, {"d/big": big, "d/sub/empty": "", "d/link": Link("../e"), "e": noise(MB, seed=1)})
    (cluster.home / "d/big").chmod(0o750)
    laptop.run("cp", "cluster:d/sub/empty", "cluster:warm")

    report, traffic = traffic_of(relay, laptop, "-rp", "cluster:d", "cluster:scratch/new")

    new = cluster.scratch / "new"
    assert (report["copied"], report["bytes"]) == (3, 4 * MB) and traffic < MB / 10
    assert read_tree(new) == {**read_tree(cluster.home / "d"), "link": os.fsdecode(noise(MB, seed=1))}
    assert ((new / "big").stat().st_mode & 0o777, (new / "big").stat().st_mtime) == (0o750, LONG_AGO)

    write_old(cluster.home, {"d/big": big[::-1]})
    os.utime(new / "big")
    (new / "big").chmod(0o600)
    report, traffic = traffic_of(relay, laptop, f"cluster:{cluster.home}/d/big", "cluster:d/../scratch/new")
    assert report["copied"] == 1 and traffic < MB / 10
    assert ((new / "big").read_bytes(), (new / "big").stat().st_mode & 0o777) == (big[::-1], 0o600)


def test_a_file_that_is_copied_onto_itself_is_left_alone(laptop, cluster, via):
    write_old(cluster.home, {"big": noise(MB), "alias": Link("big")})
    before = (cluster.home / "big").stat()
    assert laptop.run("cp", "--json", "cluster:big", "cluster:alias").json()["unchanged"] == 1
    assert (cluster.home / "big").stat().st_ino == before.st_ino


def test_a_copy_within_one_host_names_the_side_that_failed(laptop, cluster, via):
    write_old(cluster.home, {"d/a": "1", "d/secret": "2", "d/shut/b": "3", "to/d/shut/": None})
    (cluster.home / "d/secret").chmod(0)
    (cluster.home / "to/d/shut").chmod(0o500)
    errors = laptop.run("cp", "--json", "-r", "cluster:d", "cluster:to", status=1).json()["errors"]
    assert sorted(error.split(": ")[0] for error in errors) == [
        "cannot read cluster:d/secret",
        "cannot write cluster:to/d/shut/b",
    ]
    assert (cluster.home / "to/d/a").read_text() == "1" and not (cluster.home / "to/d/secret").exists()


@pytest.mark.root
def test_a_full_disk_within_one_host_leaves_the_old_file(laptop, cluster, via, tmpfs):
    small = tmpfs(cluster.home / "small", size="1m")
    write_tree(small, {"big": "old"})
    write_old(cluster.home, {"big": noise(3 * MB)})
    assert "limit on bytes" in laptop.run("cp", "cluster:big", "cluster:small", status=1).stderr
    assert os.listdir(small) == ["big"] and read_tree(small) == {"big": "old"}


def test_another_host_with_the_same_path_is_not_the_source(laptop, cluster, make_cluster):
    other = make_cluster("other")
    write_old(cluster.home, {"a": "ours", "b": "ours"})
    write_old(other.home, {"a": "else", "in/": None})
    write_old(other.home, {"b": "else"})
    laptop.run("cp", "cluster:a", "other:b", "other:in")
    assert read_tree(other.home / "in") == {"a": "ours", "b": "else"}


def test_a_file_that_grows_is_copied_as_a_true_prefix(laptop, cluster):
    log, done = cluster.home / "log", threading.Event()
    log.write_bytes(noise(8 * MB))

    def append():
        with log.open("ab", buffering=0) as file:
            while not done.wait(0.001):
                file.write(b"one more line\n")

    (writer := threading.Thread(target=append)).start()
    try:
        laptop.run("cp", "cluster:log", "cluster:copy")
    finally:
        done.set()
        writer.join()
    copy = (cluster.home / "copy").read_bytes()
    assert len(copy) >= 8 * MB and log.read_bytes().startswith(copy)


def test_the_host_stops_copying_when_the_command_is_killed(laptop, cluster):
    write_tree(cluster.home, {"to/huge": "old"})
    with (cluster.home / "huge").open("wb") as file:
        file.truncate(1 << 40)
    with (cluster.home / "to/huge").open("ab") as file:
        file.truncate(size := (1 << 40) - 1)  # so that the copy seems to fit
    copying = laptop.start("cp", "cluster:huge", "cluster:to")
    wait_until(lambda: len(os.listdir(cluster.home / "to")) == 2)
    copying.signal(9)
    copying.wait(-9)
    wait_until(lambda: os.listdir(cluster.home / "to") == ["huge"])
    assert (cluster.home / "to/huge").stat().st_size == size


@pytest.mark.cluster(access="sftp")
def test_over_sftp_checksum_still_reads_a_copy_back(laptop, cluster, relay):
    write_old(cluster.home, {"big": noise(MB)})
    _, traffic = traffic_of(relay, laptop, "--checksum", "cluster:big", "cluster:new")
    assert traffic > 2 * MB and (cluster.home / "new").read_bytes() == noise(MB)


@pytest.mark.parametrize("direction", ["up", "down"])
def test_unchanged_files_are_not_read_again_unless_asked(laptop, cluster, direction):
    source, target = (laptop.project, cluster.home)[:: 1 if direction == "up" else -1]
    words = ["cp", "--json", "-r", *(["d/.", "cluster:d"] if direction == "up" else ["cluster:d/.", "d"])]
    write_old(source, {"d/a": noise(6 * MB), "d/b": noise(6 * MB, seed=1)})
    laptop.run("ls", "cluster:")
    laptop.run(*words)

    def read_by(*options):
        before = read_by_helpers(cluster)
        assert laptop.run(*words, *options).json()["unchanged"] == 2
        return read_by_helpers(cluster) - before

    time.sleep(0.05)  # A stamp within a tick of the file's last change vouches for nothing.
    wait_until(lambda: read_by() < MB)
    assert read_by("--checksum") >= 12 * MB
    assert read_by() < MB
    assert_same_tree(source / "d", target / "d")


@pytest.mark.parametrize("side", ["source", "target"])
def test_an_edit_that_keeps_size_and_time_defeats_a_remembered_hash(laptop, cluster, via, side):
    write_old(laptop.project, {"d/a": noise(2 * MB)})
    for _ in range(2):
        laptop.run("cp", "-rp", "d", "cluster:")
    write_old(laptop.project if side == "source" else cluster.home, {"d/a": noise(2 * MB, seed=1)})
    assert laptop.run("cp", "--json", "-rp", "d", "cluster:").json()["copied"] == 1
    assert_same_tree(laptop.project / "d", cluster.home / "d")


def test_remembered_hashes_may_be_damaged_or_lost(laptop, cluster):
    write_old(laptop.project, {"d/a": noise(2 * MB)})
    laptop.run("cp", "-r", "d", "cluster:")
    (stored,) = laptop.home.glob("**/copies/hashes/*")
    whole = stored.read_bytes()
    for damaged in (whole[:-5], whole[:16] + noise(len(whole)), b"ccsync hashes 9\n"):
        stored.write_bytes(damaged)
        assert laptop.run("cp", "--json", "-r", "d", "cluster:").json()["unchanged"] == 1
    shutil.rmtree(stored.parent)
    assert laptop.run("cp", "--json", "-r", "d", "cluster:").json()["unchanged"] == 1
