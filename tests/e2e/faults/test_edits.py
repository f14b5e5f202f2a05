"""Edits that hide from sizes and times, and programs that are using the files."""

import os
import subprocess

import pytest

from harness import noise

from .sync import outcomes

HOURS = 2 * 3600
MAKEFILE = "%.out: %.py\n\tcp $< $@\n"


def built(folder):
    """What make and Python, with their caches, take a.py to be."""
    subprocess.run(["make", "-s", "a.out"], cwd=folder, check=True)
    run = ["/usr/bin/python3", "-E", "-c", "import a; print(a.x)"]
    return (folder / "a.out").read_text()[-1], subprocess.check_output(run, cwd=folder, text=True)[0]


def swap(folder, a, b):
    (folder / a).rename(folder / "spare")
    (folder / b).rename(folder / a)
    (folder / "spare").rename(folder / b)


@pytest.mark.parametrize("padding", [0, 10_000], ids=["small", "reused"])
@pytest.mark.parametrize("how", ["swap", "rename"])
def test_make_and_python_see_a_file_that_took_anothers_place(push, how, padding):
    start = "#" * padding + "\nx = "
    push.begin({"a.py": start + "1", "b.py": start + "2", "Makefile": MAKEFILE})
    assert built(push.target) == ("1", "1")
    if how == "swap":
        swap(push.source, "a.py", "b.py")
    else:
        (push.source / "b.py").rename(push.source / "a.py")
    push.run()
    assert built(push.target) == ("2", "2")


def test_files_that_trade_places_arrive(sync):
    sync.begin({name: noise(9000 if name in "ab" else 1_200_000, ord(name)) for name in "abcd"})
    swap(sync.source, "a", "b")
    swap(sync.source, "c", "d")
    sync.run()
    for old, new in zip("dcba", "edcb"):
        (sync.source / old).rename(sync.source / new)
    sync.run()


def edit_unseen(path, digit):
    before = path.stat()
    with open(path, "r+b") as file:
        file.write(str(digit).encode())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("size", [1, 1_500_000], ids=["small", "large"])
def test_an_edit_that_keeps_the_size_and_the_mtime_arrives(push, size):
    push.begin({"lr": noise(size)})
    for digit in range(3):
        edit_unseen(push.source / "lr", digit)
        push.run(again=False)
    push.run()


@pytest.mark.parametrize("via", ["helper"])
def test_such_an_edit_on_the_cluster_is_kept_and_can_be_pulled(push):
    push.begin({"lr": "1"})
    edit_unseen(push.target / "lr", 2)
    assert outcomes(push.run(apart=["lr"])) == {"lr": "kept"}
    push.back.run()


def test_an_edit_in_the_second_of_the_last_sync_counts_on_either_side(sync):
    sync.begin({"ours": "0", "theirs": "0"})
    for digit in "123":
        sync.write({"ours": digit})
        sync.run(again=False)
    sync.write({"theirs": "1"})
    sync.run(again=False)
    sync.write_target({"theirs": "2"})
    sync.write({"theirs": "3"})
    sync.run(status=3, apart=["theirs"])


def edits_arrive_once(sync):
    sync.begin({"a": "1", "b": "1", "big": noise(1_200_000)})
    for digit in "23":
        sync.write({"a": digit})
        assert outcomes(sync.run(again=False)) == {"a": "updated"}
    sync.run()
    sync.write({"b": "2"})
    sync.run(again=False)
    sync.write_target({"b": "3"})
    assert outcomes(sync.run(apart=["b"])) == {"b": "kept"}
    assert outcomes(sync.back.run("b")) == {"b": "updated"}


@pytest.mark.root
@pytest.mark.parametrize("lead", [HOURS, -HOURS])
def test_clocks_that_are_two_hours_apart_change_nothing(sync, lab, lead):
    lab.warp(sync.laptop, lead)
    (sync.source_disk if sync.way == "push" else sync.target_disk)(lead=lead)
    edits_arrive_once(sync)


@pytest.mark.root
def test_disks_that_round_times_change_nothing(sync):
    sync.source_disk(tick=2)
    sync.target_disk(tick=2)
    edits_arrive_once(sync)


@pytest.mark.root
@pytest.mark.parametrize("lead", [HOURS, -HOURS])
def test_a_file_server_with_its_own_clock_changes_nothing(push, lead):
    push.target_disk(lead=lead)
    edits_arrive_once(push)


@pytest.mark.parametrize("mtime", [0, -86400, 2**32 + 5])
def test_a_file_dated_far_from_today_arrives_once(sync, mtime):
    sync.write({"f": "1"})
    os.utime(sync.source / "f", (mtime, mtime))
    sync.run()
    sync.write({"f": "2"})
    sync.run()


def test_a_running_script_finishes_with_its_old_text(sync):
    script = "#!/bin/bash\necho started; read -r\n" + "#" * 20_000 + "\necho {}\n"
    sync.begin({"job.sh": script.format("old")})
    job = sync.laptop.spawn(sync.target / "job.sh")
    assert job.process.stdout.readline() == b"started\n"
    sync.write({"job.sh": script.format("new")})
    sync.run()
    assert job.wait(input="\n").stdout == "old\n"


def test_a_hard_link_to_a_replaced_file_keeps_the_old_content(sync):
    sync.begin({"a": "1"})
    os.link(sync.target / "a", sync.target / "snapshot")
    sync.write({"a": "2"})
    sync.run()
    assert (sync.target / "snapshot").read_text() == "1"


@pytest.mark.parametrize("via", ["helper"])
@pytest.mark.parametrize("size", [600_000, 6_000_000], ids=["signature", "chunks"])
def test_a_delta_is_small_and_gives_the_right_content(sync, size):
    data = noise(size)
    sync.begin({"f": data})
    for data in (data[:999] + b"inserted" + data[999:], data[5000:] + b"end", data[: size // 2]):
        sync.write({"f": data})
        assert sync.run().json()["wire_bytes"] < size // 10


@pytest.mark.parametrize("via", ["helper"])
def test_a_damaged_chunk_list_costs_only_time(sync):
    data = noise(2_000_000)
    sync.begin({"f": data})
    (kept,) = (sync.project.local / ".ccsync/remotes/cluster/chunks").iterdir()
    raw = kept.read_bytes()
    kept.write_bytes(raw[:100] + raw[100:][::-1])
    sync.write({"f": b"x" + data})
    sync.run()
