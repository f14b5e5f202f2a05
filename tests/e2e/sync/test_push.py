"""The table of what push does, row by row, and what it does with names, modes and times."""

import os
import stat
import subprocess
import time

import pytest

from faults.sync import outcomes, trash
from harness import Link, assert_same_tree, noise, read_tree

pytestmark = pytest.mark.quick


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_project_is_mirrored_and_a_second_push_sends_nothing(project, via):
    project.write({"a.py": "1", "run.sh": "#!/bin/sh\n", "src/deep/b": noise(3_000_000), "zero": ""})
    project.write({"empty/": None, "latest": Link("src"), "out": Link("/elsewhere")})
    first = project.run("push")
    assert_same_tree(project.local, project.remote)
    assert "6 new" in first.stderr and "out -> /elsewhere" in first.stderr
    assert "latest" not in first.stderr and first.stdout == ""
    assert project.run("push", "--json").json()["items"] == []


def test_each_side_is_compared_with_its_own_past(project, via):
    project.write({name: "old" for name in ("mine", "purged", "theirs", "both", "alike")})
    project.run("push")
    project.write({"mine": "new", "both": "here", "alike": "same", "twin": "t", "clash": "1"})
    project.write_remote({"theirs": "vim", "both": "there", "alike": "same", "twin": "t"})
    project.write_remote({"clash": "2", "results/r": "r"})
    (project.remote / "purged").unlink()
    expected = {"mine": "updated", "purged": "restored", "theirs": "kept", "both": "conflict"}
    expected |= {"alike": "adopted", "twin": "adopted", "clash": "conflict"}
    before = read_tree(project.remote)
    assert outcomes(project.run("status", "--json")) == expected
    assert outcomes(project.run("push", "-n", "--json", status=3)) == expected
    assert read_tree(project.remote) == before
    assert outcomes(project.run("push", "--json", status=3)) == expected
    assert read_tree(project.remote) == before | {"mine": "new", "purged": "old"}
    assert trash(project.remote) == {}

    project.run("push", "--force")
    assert_same_tree(project.local, project.remote, ignore=["results"])
    assert trash(project.remote) == {"theirs": "vim", "both": "there", "clash": "2"}


def test_only_what_push_sent_or_git_tracked_is_removed(project, via):
    project.write({"sent": "s", "gone/sent": "g", "edited": "e", "tracked": "t", "loose": "l"})
    project.write({"busy/sent": "b"})
    project.write_remote({"tracked": "t", "loose": "l", "busy/log": "log"})
    project.laptop.sh("git init -q; git add tracked")
    project.run("push")
    project.write_remote({"edited": "vim"})
    project.laptop.sh("rm -r sent gone edited tracked loose busy")
    result = project.run("push")
    assert read_tree(project.remote) == {"edited": "vim", "loose": "l", "busy/log": "log"}
    assert trash(project.remote) == {"sent": "s", "gone/sent": "g", "tracked": "t", "busy/sent": "b"}
    assert "edited" in result.stderr and "loose" not in result.stderr
    assert project.run("push", "--json").json()["items"] == []


def test_large_removals_are_held_until_delete_or_keep(project, via):
    project.write({f"{d}/{i}": f"{d}{i}" for d in "ab" for i in range(8)} | {"c": "c"})
    project.run("push")
    before = read_tree(project.remote)
    project.laptop.sh("rm -r a b")
    assert "--delete" in project.run("push", status=3).stderr
    project.write({f"many/{i}": f"m{i}" for i in range(40)})
    project.run("push", "--force", status=3)
    project.run("push", status=3)
    assert read_tree(project.remote, [".ccsync", "many"]) == before
    project.run("push", "--keep", "a")
    project.run("push", "--delete", "b")
    project.run("push")
    assert sorted(os.listdir(project.remote)) == [".ccsync", "a", "c", "many"]
    assert len(trash(project.remote)) == 8 and len(os.listdir(project.remote / "a")) == 8


def test_a_days_removals_add_up(project, via):
    project.write({f"f{i}": str(i) for i in range(20)})
    project.run("push")
    project.laptop.sh("rm f?")
    project.run("push")
    project.laptop.sh("rm f10")
    project.run("push", status=3)
    assert (project.remote / "f10").exists()


def test_a_removal_of_over_100_mb_is_held(project):
    with open(project.local / "data", "wb") as data:
        data.truncate(101_000_000)
    project.run("push")
    (project.local / "data").unlink()
    project.run("push", status=3)
    assert (project.remote / "data").stat().st_size == 101_000_000


def test_a_move_is_never_held_and_carries_its_arrival_time(project, via):
    project.write({f"old/{i}": f"text {i % 15}" for i in range(30)})
    project.run("push")
    os.utime(project.remote / "old/3", (1, 1))
    project.run("push")
    project.laptop.sh("mv old new")
    report = project.run("push", "--json").json()
    assert report["totals"]["moved"] == 30 and report["content_bytes"] == 0
    assert_same_tree(project.local, project.remote)
    assert trash(project.remote) == {}
    assert all(abs(path.stat().st_mtime - time.time()) < 600 for path in project.remote.glob("new/*"))


def test_a_copy_reuses_what_the_cluster_has(project):
    project.write({"a": noise(100_000)})
    project.run("push")
    project.laptop.sh("cp a b")
    assert project.run("push", "--json").json()["content_bytes"] == 0
    assert_same_tree(project.local, project.remote)


def test_ignored_paths_are_left_out_until_named(project, via):
    project.write({".gitignore": "data/\n*.log\n", "data/a": "1", "data/x.log": "x", "code": "c"})
    project.write({"env/pyvenv.cfg": "", "__pycache__/x.pyc": ""})
    said = project.run("push").stderr
    assert "data/ (.gitignore)" in said and "env/ (" in said and "pycache" not in said
    project.run("push", ".")
    assert set(read_tree(project.remote)) == {".gitignore", "code"}
    project.run("push", "../data", "../env", cwd="data")
    assert set(read_tree(project.remote)) == {".gitignore", "code", "data/a"}
    project.write({"data/a": "2", "data/b": "b"})
    project.run("push")
    assert read_tree(project.remote / "data") == {"a": "2", "b": "b"}
    project.laptop.sh("rm -r data")
    project.run("push", status=3)
    project.run("push", "--keep")
    project.run("push", "--delete")
    assert read_tree(project.remote / "data") == {"a": "2", "b": "b"}


def test_a_push_of_some_paths_leaves_the_others(project, via):
    project.write({"a/x": "1", "a/gone": "g", "b/y": "1", "b/gone": "h"})
    project.run("push")
    project.write({"a/x": "2", "b/y": "2"})
    project.laptop.sh("rm ?/gone")
    project.run("push", "a")
    assert read_tree(project.remote) == {"a/x": "2", "b/y": "1", "b/gone": "h"}
    assert "typo" in project.run("push", "typo", status=1).stderr
    project.run("push", "../outside", status=2)
    project.run("push", "--delete", "--keep", status=2)


def test_a_named_link_is_followed_and_stays_so(project, via):
    elsewhere = project.laptop.home / "big"
    elsewhere.mkdir()
    (elsewhere / "set").write_text("1")
    project.write({"data": Link(str(elsewhere))})
    project.run("push", "data")
    (elsewhere / "set").write_text("22")
    project.run("push")
    assert read_tree(project.remote) == {"data/set": "22"}
    (elsewhere / "set").unlink()
    project.run("push", status=3)
    assert read_tree(project.remote) == {"data/set": "22"}


def test_modes_follow_the_side_that_changed_them(project, via):
    project.write({"secret": "s", "tool": "t", "shared": "1", "private/x": "x"})
    (project.local / "secret").chmod(0o600)
    (project.local / "private").chmod(0o700)
    project.run("push")
    assert mode(project.remote / "secret") == 0o600 and mode(project.remote / "private") == 0o2700
    (project.remote / "shared").chmod(0o664)
    (project.local / "tool").chmod(0o755)
    (project.local / "private").chmod(0o750)
    project.write({"shared": "22"})
    project.run("push")
    assert mode(project.remote / "shared") == 0o664 and mode(project.remote / "tool") & 0o100
    assert mode(project.remote / "private") == 0o2750
    assert {path.stat().st_gid for path in project.remote.rglob("*")} == {project.remote.parent.stat().st_gid}
    assert project.run("push", "--json").json()["items"] == []


def test_python_sees_each_of_several_quick_edits(project, via):
    for value in range(4):
        project.write({"m.py": f"x = {value}\n"})
        os.utime(project.local / "m.py", (1000, 1000))
        project.run("push")
        seen = subprocess.check_output(["/usr/bin/python3", "-E", "-c", "import m; print(m.x)"], cwd=project.remote)
        assert int(seen) == value


def test_after_another_checkouts_push_only_its_versions_are_conflicts(project, make_laptop, via):
    project.write({"a": "1", "b": "1", "c": "1"})
    project.run("push")
    desktop = make_laptop("desktop")
    desktop.sh("printf 1 >a; printf 1 >b; printf 1 >c")
    desktop.run("init", "cluster", "--group", project.cluster.group)
    desktop.run("push")
    desktop.sh("printf 22 >a")
    desktop.run("push")
    project.write({"b": "333"})
    assert outcomes(project.run("push", "--json", status=3)) == {"a": "conflict", "b": "updated"}
    assert outcomes(project.run("push", "--json", status=3)) == {"a": "conflict"}
    assert read_tree(project.remote) == {"a": "22", "b": "333", "c": "1"}
    project.run("pull", "a")
    project.write({"a": "4444", "c": "4444"})
    project.run("push")
    assert_same_tree(project.local, project.remote)


def test_a_live_lease_stops_a_push_and_an_expired_one_does_not(project, via):
    project.write({"a": "1"})
    project.write_remote({".ccsync/lease": Link("ccsync-1-other")})
    assert "another copy of the project" in project.run("push", status=3).stderr
    assert not (project.remote / "a").exists()
    os.utime(project.remote / ".ccsync/lease", (1000, 1000), follow_symlinks=False)
    project.run("push")
    assert (project.remote / "a").exists() and not (project.remote / ".ccsync/lease").is_symlink()


def test_diff_shows_the_clusters_side_against_ours(project, via):
    project.write({"a": "one\ntwo\n", "gone": "bye\n", "bin": b"\0a", "l": Link("a"), "m": "moved"})
    project.run("push")
    project.write({"a": "one\n2\n", "new": "hi\n", "bin": b"\0b"})
    project.laptop.sh("rm gone; ln -sfn new l; mv m n")
    text = project.run("diff").stdout
    for piece in ("--- cluster/a\n+++ laptop/a\n", "-two\n+2\n", "-bye\n", "+hi\n", "Binary", "link to new", "m to n"):
        assert piece in text
    assert [file["path"] for file in project.run("diff", "--json", "a").json()["files"]] == ["a"]
    assert "updated  a  " in project.run("status").stdout


def test_files_that_move_out_of_a_replaced_folder_are_moves(project, via):
    project.write({f"data/{i}": str(i) for i in range(12)})
    project.run("push")
    project.laptop.sh("mv data data.old; ln -s data.old data")
    assert project.run("status", "--json").json()["totals"]["moved"] == 12
    assert project.run("push", "--json").json()["totals"]["moved"] == 12
    assert_same_tree(project.local, project.remote)
    assert trash(project.remote) == {}


def test_status_knows_that_a_folder_with_results_will_not_make_way(project, via):
    project.write({"d/deep/code": "c"})
    project.run("push")
    project.write_remote({"d/deep/result": "r"})
    project.laptop.sh("rm -r d; echo file >d")
    expected = {"d": "conflict", "d/deep/code": "removed"}
    assert outcomes(project.run("status", "--json")) == expected
    assert outcomes(project.run("push", "--json", status=3)) == expected
    project.run("push", "--force")
    assert trash(project.remote) == {"d/deep/code": "c", "d/deep/result": "r"}


def test_force_does_not_release_removals_by_replacing_their_folder(project, via):
    project.write({f"data/{i}": str(i) for i in range(12)})
    project.run("push")
    project.laptop.sh("rm -r data; ln -s nowhere data")
    project.run("push", "--force", status=3)
    assert len(os.listdir(project.remote / "data")) == 12
    project.run("push", "--delete")
    assert_same_tree(project.local, project.remote)


def test_the_parent_of_a_named_path_is_not_removed_or_replaced(project, via):
    project.write({"gone/a": "1", "gone/b": "2", "retyped/a": "3", "retyped/b": "4"})
    project.run("push")
    project.laptop.sh("rm -r gone retyped; echo file >retyped")
    project.run("push", "--force", "gone/a", "retyped/a")
    assert read_tree(project.remote) == {"gone/b": "2", "retyped/b": "4"}
    project.run("push")
    assert_same_tree(project.local, project.remote)


def test_diff_does_not_look_behind_a_link_that_replaced_a_folder(project, via):
    project.write({"d/f": "old\n", "e/f": "other\n", "g": "file"})
    project.run("push")
    project.laptop.sh("rm -r d g; ln -s e d; mkdir g")
    text = project.run("diff").stdout
    assert "--- cluster/d/f\n+++ /dev/null\n" in text and "other" not in text and "Path g differs" in text


def test_naming_a_path_inside_an_environment_says_that_it_is_not_sent(project):
    project.write({"env/pyvenv.cfg": "", "env/bin/tool": "t"})
    assert outcomes(project.run("push", "--json", "env/bin/tool")) == {"env": "skipped"}


def test_status_says_how_to_settle_a_conflict(project):
    project.write({"f": "1"})
    project.write_remote({"f": "2"})
    assert "`ccsync push --force f`" in project.run("status").stderr


def test_two_pushes_of_another_checkout_in_one_second_are_both_noticed(project, make_laptop, via):
    project.write({"f": "1"})
    project.run("push")
    desktop = make_laptop("desktop")
    desktop.sh("printf 1 >f")
    desktop.run("init", "cluster", "--group", project.cluster.group)

    def push_from_desktop():
        desktop.run("push")
        os.utime(project.remote / ".ccsync/owner", (1000, 1000), follow_symlinks=False)

    push_from_desktop()
    project.run("push")
    push_from_desktop()
    (project.remote / "f").unlink()
    assert outcomes(project.run("push", "--json", status=3)) == {"f": "conflict"}
