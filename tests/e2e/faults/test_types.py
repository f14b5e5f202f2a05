"""Files, folders, links and special files in each other's places."""

import itertools
import os
import socket

import pytest

from harness import Link, noise, read_tree, write_tree

from .sync import conflicts, outcomes

FORMS = {
    "file": {"": "text"},
    "empty": {"/": None},
    "folder": {"/a": "a", "/deep/b": "b", "/l": Link("a")},
    "link": {"": Link("nowhere")},
    "link-to-folder": {"": Link("real")},
}
PAIRS = list(itertools.permutations(FORMS, 2))


def forms(which, pairs=PAIRS):
    return {
        f"{pair[0]}_to_{pair[1]}{rest}": content
        for pair in pairs
        for rest, content in FORMS[pair[which]].items()
    }


def change_types(sync, pairs):
    sync.begin(forms(0, pairs) | {"real/a": "untouched", **{f"ballast/{i}": str(i) for i in range(20)}})
    sync.remove(*(f"{old}_to_{new}" for old, new in pairs))
    sync.write(forms(1, pairs))


def test_one_push_makes_every_change_of_type(push):
    change_types(push, PAIRS)
    push.run()


def test_a_pull_makes_every_change_of_type_that_removes_no_folder(pull):
    change_types(pull, PAIRS)
    folders = ("empty", "folder")
    stuck = [f"{old}_to_{new}" for old, new in PAIRS if old in folders and new not in folders]
    pull.run(status=3, apart=stuck)
    pull.run("--force")


@pytest.mark.parametrize("new", ["text", Link("elsewhere")], ids=["file", "link"])
def test_what_the_cluster_made_in_a_replaced_folder_survives(push, new):
    push.begin({"x/code": "c", "x/deep/more": "m"})
    push.write_target({"x/deep/result": "weeks"})
    push.remove("x")
    push.write({"x": new})
    assert outcomes(push.run(status=3, apart=None))["x"] == "conflict"
    push.run("--force")
    assert push.trash()["x/deep/result"] == "weeks"


def test_a_file_moves_into_a_folder_of_its_own_name_and_back(push):
    push.begin({"x": noise(9000)})
    push.remove("x")
    push.write({"x/x": noise(9000)})
    push.run()
    push.remove("x")
    push.write({"x": noise(9000)})
    push.run()


def move_to_scratch(sync, name):
    elsewhere = (sync.cluster.scratch if sync.way == "push" else sync.laptop.home) / "moved"
    (sync.target / name).rename(elsewhere)
    (sync.target / name).symlink_to(elsewhere)
    return elsewhere


def test_a_folder_that_became_a_link_is_a_conflict_and_is_not_written_through(sync):
    sync.begin({"data/a": "1", "data/gone": "g", "data/deep/b": "1", "code": "1"})
    elsewhere = move_to_scratch(sync, "data")
    sync.write({"data/a": "22", "data/new": "n", "data/deep/b": "22", "code": "22"})
    sync.remove("data/gone")
    result = sync.run(status=3, apart=["data", "data/a", "data/new", "data/deep", "data/deep/b"])
    assert conflicts(result) == ["data"]
    sync.run("--force")
    assert read_tree(elsewhere) == {"a": "1", "gone": "g", "deep/b": "1"}


def test_a_removed_folder_that_became_a_link_is_not_removed_through(push):
    push.begin({"data/a": "1", "code": "1"})
    move_to_scratch(push, "data")
    push.remove("data")
    push.run("--delete")
    assert (push.target / "data/a").read_text() == "1"


def test_a_file_that_became_a_link_is_not_written_through(sync):
    sync.begin({"f": "1"})
    elsewhere = move_to_scratch(sync, "f")
    sync.write({"f": "22"})
    sync.run(status=3, apart=["f"])
    sync.run("--force")
    assert elsewhere.read_text() == "1"


def test_links_stay_links(sync):
    sync.write({"self": Link("self"), "ping": Link("pong"), "pong": Link("ping"), "d/up": Link("..")})
    sync.write({"dangling": Link("no/such"), "out": Link("../.."), "root": Link("/")})
    sync.write({"odd": Link("a\n-\udcff/"), "long": Link("x/" * 1000)})
    sync.run(says=["root -> / leads out"] if sync.way == "push" else [])
    sync.remove("self", "root")
    sync.write({"self": Link("selg"), "root": Link("/etc")})
    sync.run()


def make_special(folder, monkeypatch):
    os.mkfifo(folder / "fifo")
    monkeypatch.chdir(folder)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")


def test_special_files_are_skipped_with_a_note(sync, monkeypatch):
    sync.write({"f": "1"})
    make_special(sync.source, monkeypatch)
    sync.run(apart=["fifo", "socket"], says=["skipped +fifo", "skipped +socket"])
    sync.run("fifo", apart=["fifo", "socket"], says=["skipped +fifo"])


def test_a_special_file_in_the_way_is_a_conflict_and_is_never_opened(sync, monkeypatch):
    sync.write({"fifo": "", "socket": "1"})
    make_special(sync.target, monkeypatch)
    sync.run(status=3, apart=["fifo", "socket"])
    sync.run("--force")


@pytest.mark.root
def test_a_disk_without_hard_links_still_replaces_at_once(sync):
    sync.target_disk(plain=True)
    sync.begin({"f": "1", "l": Link("a"), "gone": "g"})
    sync.write_target({"f": "theirs"})
    sync.remove("l", "gone")
    sync.write({"l": Link("b")})
    sync.run("--force")
    assert sync.trash()["f"] == "theirs"


@pytest.mark.root
def test_what_is_on_another_disk_than_the_trash_goes_there_all_the_same(sync, tmpfs):
    tmpfs(sync.target / "d", size="8m")
    sync.begin({"d/f": "1", "d/gone": "g", "d/l": Link("f"), "d/dead": Link("x")})
    sync.write_target({"d/f": noise(1_000_000)})
    sync.remove("d/gone", "d/l", "d/dead")
    sync.write({"d/l": "a file"})
    sync.run("--force")
    assert sync.way == "pull" or sync.trash()["d/dead"] == Link("x")
    assert os.fsencode(sync.trash()["d/f"]) == noise(1_000_000)


@pytest.mark.root
def test_a_file_behind_a_link_to_another_disk_makes_way_for_a_folder(push, tmpfs):
    scratch = tmpfs(push.cluster.scratch)
    write_tree(scratch, {"x": "theirs", **{f"f{i}": f"theirs {i}" for i in range(20)}})
    push.write_target({"data": Link(str(scratch))})
    push.write({"data/x/inside": "1", **{f"data/f{i}": "ours" for i in range(20)}})
    push.laptop.run("push", "--force", "data")
    assert read_tree(scratch) == read_tree(push.source / "data")
    assert push.trash() == {"data/x": "theirs", **{f"data/f{i}": f"theirs {i}" for i in range(20)}}
