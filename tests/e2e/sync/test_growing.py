"""Results that grow, and `pull --watch`."""

import json
import os
import re
import signal

import pytest

from faults.sync import outcomes
from harness import noise, read_tree, wait_until

pytestmark = pytest.mark.quick


def grow(path, more):
    with path.open("ab") as file:
        file.write(more)


@pytest.mark.parametrize("size", [0, 100, 300_000, 3_000_000])
def test_a_reader_keeps_following_a_result_that_grew(project, via, size):
    there, here = project.remote / "events", project.local / "events"
    project.write_remote({"events": noise(size)})
    project.run("pull", "events")
    with here.open("rb") as reader:
        reader.read()
        for more in (b"step 1", bytes(200_000), noise(4_000_000, seed=1)):
            grow(there, more)
            os.utime(there, (1e9, 1e9))
            assert outcomes(project.run("pull", "events", "--json")) == {"events": "updated"}
            assert reader.read() == more
    assert here.stat().st_mtime == 1e9 and sorted(os.listdir(project.local)) == [".ccsync", "events"]
    assert project.run("pull", "events", "--json").json()["items"] == []
    assert project.run("push", "--json").json()["items"] == []


@pytest.mark.parametrize("size", [100, 6_000_000])
@pytest.mark.parametrize("where", [0, 0.5, 0.9999])
def test_a_result_that_also_changed_is_replaced(project, relay, via, size, where):
    old = noise(size)
    project.write_remote({"data": old})
    project.run("pull", "data")
    new = bytearray(old + b"more")
    new[int(size * where)] ^= 1
    project.write_remote({"data": bytes(new)})
    with (project.local / "data").open("rb") as reader, relay.measure() as traffic:
        project.run("pull", "data")
        assert reader.read() == old
    assert (project.local / "data").read_bytes() == new
    assert via != "helper" or traffic.total < 200_000


def test_only_a_result_with_one_name_is_appended_to(project, via):
    project.write({"code": "1"})
    project.run("push")
    project.write_remote({"linked": "1", "edited": "1"})
    project.run("pull", ".")
    os.link(project.local / "linked", project.laptop.home / "backup")
    project.write({"edited": "12"})
    project.write_remote(dict.fromkeys(("code", "linked", "edited"), "123"))
    with (project.local / "code").open() as reader:
        project.run("pull", ".", status=3)
        assert reader.read() == "1"
    assert read_tree(project.local) == {"code": "123", "linked": "123", "edited": "12"}
    assert (project.laptop.home / "backup").read_text() == "1"


def test_a_pull_that_is_killed_while_it_appends_leaves_no_edit(project, tmp_path):
    content = noise(3_000_000)
    here = project.local / "events"
    project.write_remote({"events": content[:2_000_000]})
    project.run("pull", "events")
    project.write_remote({"events": content})
    project.laptop.command(
        "strace", "-fqo", tmp_path / "trace", "-P", here, "-e", "inject=pwrite64:signal=KILL:when=2",
        project.laptop.program, "pull", "events", status=None,
        env={"LSAN_OPTIONS": "detect_leaks=0"},  # which cannot be done under strace
    )  # fmt: skip
    assert 2_000_000 < here.stat().st_size < len(content) and content.startswith(here.read_bytes())
    assert project.run("push", "--json").json()["items"] == []
    project.run("pull", "events")
    assert here.read_bytes() == content and sorted(os.listdir(project.local)) == [".ccsync", "events"]


def test_a_watch_waits_for_results_and_keeps_them_fresh(project, via, tmp_path):
    project.write({"runs/both": "here"})
    project.write_remote({"runs/both": "there"})
    out, err = tmp_path / "out", tmp_path / "err"
    with out.open("w") as stdout, err.open("w") as stderr:
        args = ("--watch", "--json", "-v", "runs", "later", "--exclude", "*.pt")
        watch = project.laptop.start("pull", *args, stdout=stdout, stderr=stderr)

    def pauses():
        return [float(each) for each in re.findall(r"looking again in (\S+) s", err.read_text())]

    wait_until(lambda: len(pauses()) >= 2)
    assert pauses()[1] >= 1.5
    project.write_remote({"runs/big.pt": "", "later/events": "1"})
    wait_until(lambda: read_tree(project.local).get("later/events") == "1")
    with (project.local / "later/events").open() as reader:
        reader.read()
        grow(project.remote / "later/events", b"2")
        assert wait_until(reader.read) == "2"
    watch.signal(signal.SIGINT)
    watch.wait(None)
    assert not (project.local / "runs/big.pt").exists()
    told = [json.loads(line) for line in out.read_text().splitlines()]
    assert told[0]["unmatched"] == ["later"]
    assert all(each["totals"]["new"] + each["totals"]["updated"] for each in told[1:])


def test_a_watch_needs_paths_and_never_forces(project):
    project.run("pull", "--watch", status=2)
    project.run("pull", "--watch", "--force", "runs", status=2)


def test_a_watch_outlasts_a_cut_link_and_ends_with_its_destination(project, relay):
    project.write_remote({"a": "1"})
    watch = project.laptop.start("pull", "--watch", "a", "b")
    wait_until((project.local / "a").exists)
    relay.cut()
    project.write_remote({"b": "2"})
    wait_until((project.local / "b").exists)
    project.run("init", "cluster", "--dest", "other")
    assert "another destination" in watch.wait(2).stderr


def test_only_the_new_bytes_cross_the_link(project, relay):
    project.write_remote({"events": noise(8_000_000)})
    project.run("pull", "events")
    grow(project.remote / "events", noise(10_000, seed=1))
    with relay.measure() as traffic:
        project.run("pull", "events")
    assert traffic.round_trips == 2 and traffic.total < 100_000
    assert (project.local / "events").read_bytes() == (project.remote / "events").read_bytes()
