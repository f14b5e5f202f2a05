"""What is missing on one side is not always meant to go on the other."""

import errno
import os
import shutil

import pytest

from harness import read_tree

from .sync import age_trash, outcomes

DAY = 24 * 3600


def test_an_emptied_project_holds_its_removals(push):
    files = {f"d{i % 5}/f{i}": str(i) for i in range(100)}
    push.begin(files)
    folders = [f"d{i}" for i in range(5)]
    push.remove(*folders)
    held = push.run(status=3, apart=[*files, *folders], says=["100 removals", "--delete"])
    assert set(outcomes(held).values()) == {"held"}
    push.write(files)
    assert push.run().json()["items"] == []


def test_a_pull_from_an_emptied_cluster_removes_nothing(pull):
    files = {f"d/f{i}": str(i) for i in range(20)}
    pull.begin(files)
    pull.remove("d")
    pull.run()
    assert read_tree(pull.target) == files


@pytest.mark.parametrize("mode", [0o000, 0o400], ids=["closed", "unsearchable"])
def test_an_unreadable_folder_is_an_error_and_nothing_is_removed(sync, mode):
    sync.begin({"locked/a": "a", "locked/deep/b": "b", "gone": "g", "open/c": "1"})
    sync.write({"open/c": "22", "new": "n"})
    sync.remove("gone")
    (sync.source / "locked").chmod(mode)
    stays = ["gone"] if sync.way == "push" else []
    sync.run(status=1, apart=stays, says=["locked.*permission denied"])
    (sync.source / "locked").chmod(0o755)
    sync.run()


def test_an_unreadable_file_is_an_error_and_the_rest_arrives(sync):
    sync.begin({"a": "1", "b": "1", "c": "1"})
    sync.write({"a": "2", "b": "2", "c": "2"})
    (sync.source / "b").chmod(0)
    sync.run(status=1, apart=["b"], says=["/b: permission denied"])


def test_a_folder_that_cannot_be_written_is_an_error_and_the_rest_arrives(sync):
    sync.begin({"locked/a": "1", "z": "1"})
    sync.write({"locked/a": "22", "locked/new": "n", "z": "22"})
    (sync.target / "locked").chmod(0o555)
    sync.run(status=1, apart=["locked/a", "locked/new"], says=["locked/a: permission denied"])


@pytest.mark.root
@pytest.mark.parametrize("call, glob", [("list", "data"), ("stat", "data/a"), ("stat", "data")])
def test_a_disk_error_during_the_scan_removes_nothing(push, call, glob):
    disk = push.source_disk()
    push.begin({"data/a": "a", "data/b": "b", "code": "1"})
    push.write({"code": "22"})
    with disk.trap(call, glob, errno.EIO):
        push.run(status=1, says=[f"{glob}: the disk reported an error"])
    assert push.trash() == {}


@pytest.mark.parametrize("rules", [".gitignore", ".ccsyncignore"])
def test_a_newly_ignored_path_stays_on_the_cluster(push, rules):
    push.begin({"data/a": "1", "big.bin": "1", "code": "1"})
    push.write({rules: "data/\n*.bin\n", "data/a": "22"})
    push.run(status=3 if rules == ".gitignore" else 0, apart=["data/a"])
    push.remove("data", "big.bin")
    push.run("--delete", apart=["data", "data/a", "big.bin"])


@pytest.mark.parametrize("damage", ["lost", "truncated", "flipped", "zeroed"])
def test_a_damaged_record_adopts_what_is_equal_and_removes_nothing(sync, damage):
    sync.begin({"same": "s", "differs": "1", "gone": "g", "d/same": "d"})
    folder = sync.project.local / ".ccsync/remotes/cluster"
    raw = (folder / "record").read_bytes()
    if damage == "lost":
        shutil.rmtree(folder)
    else:
        flipped = raw[:-9] + bytes([raw[-9] ^ 1]) + raw[-8:]
        forms = {"truncated": raw[: len(raw) // 2], "flipped": flipped, "zeroed": bytes(len(raw))}
        (folder / "record").write_bytes(forms[damage])
    sync.write({"differs": "2"})
    sync.remove("gone")
    stays = ["gone"] if sync.way == "push" else []
    result = sync.run(status=3, apart=["differs", *stays])
    assert outcomes(result) == {"same": "adopted", "d/same": "adopted", "differs": "conflict"}


def test_a_checkpoint_removed_on_the_cluster_is_not_sent_back(push):
    push.begin({"train.py": "1"})
    push.write_target({"out/last.ckpt": "weights"})
    push.back.run("out")
    push.back.remove("out")
    push.run(apart=["out", "out/last.ckpt"])
    push.run("--force", apart=["out", "out/last.ckpt"])
    push.run(".", apart=["out", "out/last.ckpt"])


def test_a_result_that_is_pushed_over_goes_to_the_trash(push):
    push.write_target({"metrics.csv": "three weeks"})
    push.back.run()
    push.write({"metrics.csv": "a local test"})
    push.run()
    assert push.trash() == {"metrics.csv": "three weeks"}


def test_purged_files_are_restored(sync):
    files = {"a": "a", "src/b": "b", "src/deep/c": "c", "kept": "k"}
    sync.begin(files)
    purged = ["a", "src/b", "src/deep/c"]
    sync.back.remove(*purged)
    assert outcomes(sync.run()).keys() == set(purged)


def test_a_purged_destination_is_made_again(push):
    push.begin({"a": "a", "src/b": "b"})
    shutil.rmtree(push.target)
    assert outcomes(push.run()) == {"a": "restored", "src/b": "restored"}


def test_the_trash_is_emptied_after_thirty_days_and_no_sooner(sync, lab):
    def replace(name):
        sync.write({name: "ours"})
        sync.write_target({name: "theirs"})
        sync.run("--force")

    replace("d/old")
    sync.write_target({".ccsync/trash/by-hand/notes": "mine"})
    lab.warp(sync.laptop, 29 * DAY)
    age_trash(sync.project.remote, 29 * DAY)
    replace("young")
    assert sync.trash().keys() == {"d/old", "young", "notes"}
    lab.warp(sync.laptop, 31 * DAY)
    age_trash(sync.project.remote, 2 * DAY)
    sync.run()
    assert sync.trash().keys() == {"young", "notes"}
    lab.warp(sync.laptop, 60 * DAY)
    age_trash(sync.project.remote, 29 * DAY)
    sync.back.run()
    assert sync.trash().keys() == {"notes"}


def test_emptying_the_trash_follows_no_link_and_needs_no_write_permission(push, lab):
    push.begin({"x": "a file"})
    (push.cluster.scratch / "results").write_text("weeks")
    (push.target / "x").unlink()
    push.write_target({"x/frozen/data": "d"})
    os.symlink(push.cluster.scratch, push.target / "x/scratch")
    (push.target / "x/frozen").chmod(0o555)
    push.run("--force")
    lab.warp(push.laptop, 31 * DAY)
    age_trash(push.target, 31 * DAY)
    push.run()
    assert os.listdir(push.target / ".ccsync/trash") == []
