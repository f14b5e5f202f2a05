"""`push --scratch`: data that lives on scratch, behind a link in the destination."""

import os
import re
import shutil
import time

import pytest
from harness import REPO, Link, Project, assert_same_tree, noise, read_tree, write_tree
from jobs_support import sbatch

DATA = {".gitignore": "data\nruns\n", "code": "1", "data/a": "a", "data/sub/b": "b"}


def place(project, name="data"):
    assert (project.remote / name).is_symlink()
    target = (project.remote / name).readlink()
    assert target.is_relative_to(project.cluster.scratch)
    return target


def sparse(path, size):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size)


def paste(project, result, start):
    project.laptop.sh(re.search(f"`({start}.*?)`", result.stderr)[1])


def test_a_folder_goes_to_a_private_place_and_later_pushes_keep_it_up_to_date(project, via):
    project.write(DATA)
    said = project.run("push", "data", "--scratch").stderr

    assert str(place(project)) in said and said.count("is on scratch") == 1
    assert place(project).parent.stat().st_mode & 0o777 == 0o700
    project.write({"data/a": "edited", "data/new": "n"})
    project.run("push")
    assert_same_tree(project.local / "data", place(project))
    assert (project.remote / "code").exists()
    assert "up to date" in project.run("push", "data", "--scratch").stderr + project.run("push").stderr


def test_two_destinations_of_one_name_have_places_of_their_own(laptop, cluster):
    write_tree(laptop.project, DATA)
    for name in ("one", "two"):
        laptop.run("init", "cluster", "--as", name, "--dest", f"{name}/thesis")
        laptop.run("push", "-R", name, "data", "--scratch")

    assert len({(cluster.home / name / "thesis/data").readlink() for name in ("one", "two")}) == 2


@pytest.mark.parametrize("lost", ["file", "place", "link", "destination"])
def test_what_was_purged_is_sent_again_to_scratch(project, via, lost):
    project.write(DATA)
    project.run("push", "data", "runs", "--scratch")
    project.run("push")
    target = place(project)
    if lost in ("file", "link"):
        {"file": target / "sub/b", "link": project.remote / "data"}[lost].unlink()
    else:
        shutil.rmtree(target.parent if lost == "place" else project.remote)
    before = read_tree(project.cluster.scratch)

    assert "conflict" not in project.run("status").stdout
    assert read_tree(project.cluster.scratch) == before
    project.run("push")
    assert place(project) == target and place(project, "runs").is_dir()
    assert_same_tree(project.local / "data", target)


def test_over_a_gigabyte_of_purged_files_is_held_until_the_folder_is_named(project):
    project.write(DATA)
    sparse(project.local / "data/big", 1_001_000_000)
    project.run("push", "data", "--scratch")
    shutil.rmtree(place(project))
    project.write({"code": "2", "data/new": "n"})

    held = project.run("push", "--force", ".", status=3)
    assert "data/big (gone from scratch)" in held.stderr
    assert (project.remote / "code").read_text() == "2"
    assert read_tree(place(project)) == {"new": "n", "sub/": None}
    paste(project, held, "ccsync push")
    assert (place(project) / "big").stat().st_size == 1_001_000_000
    project.run("push")


def test_a_push_touches_nothing_there_and_takes_no_more_round_trips(project, relay):
    project.write(DATA)
    project.run("push", "data", "--scratch")
    files = [place(project) / "a", place(project) / "sub/b"]

    def times():
        return [(file.stat().st_atime_ns, file.stat().st_mtime_ns, file.stat().st_ctime_ns) for file in files]

    # The first push after a file has settled reads it for the last time.
    time.sleep(0.1)
    project.run("push")
    before = times()
    with relay.measure() as traffic:
        project.run("push")
    assert times() == before and traffic.round_trips == 1


def test_a_folder_for_results_gets_a_place_and_every_pull_follows_it(project, via):
    assert project.run("push", "out/runs", "--scratch", "--json").json()["items"] == []
    write_tree(place(project, "out/runs"), {"1/loss": "0.1"})
    project.run("pull", ".")
    assert read_tree(project.local) == {"out/runs/1/loss": "0.1"}

    write_tree(place(project, "out/runs"), {"2/loss": "0.2"})
    project.run("pull", "**/loss")
    project.run("pull", "out")
    assert (project.local / "out/runs/2/loss").exists()
    shutil.rmtree(place(project, "out/runs"))
    project.run("pull", ".")
    project.run("push")
    assert read_tree(place(project, "out/runs")) == {} and len(read_tree(project.local)) == 2


def test_a_folder_that_was_pushed_is_moved_and_not_sent_again(project, via):
    project.write(DATA | {"data/big": noise(300_000)})
    project.run("push", "data")
    assert "would be a symlink" in project.run("push", "-n", "data", "--scratch").stderr
    assert not (project.remote / "data").is_symlink() and read_tree(project.cluster.scratch) == {}

    assert project.run("push", "data", "--scratch", "--json").json()["content_bytes"] == 0
    assert_same_tree(project.local / "data", place(project))


@pytest.mark.root
def test_it_moves_between_disks_and_is_measured_against_scratch(laptop, cluster, tmpfs, via):
    tmpfs(cluster.group_folder / cluster.user, size="10m")
    project = Project(laptop, cluster)
    project.write(DATA)
    project.run("push", "data")
    sparse(project.local / "data/big", 60_000_000)

    assert "will not fit" in project.run("push", status=1).stderr
    project.run("push", "data", "--scratch")
    assert_same_tree(project.local / "data", place(project))


@pytest.mark.parametrize(
    ("theirs", "way_out"),
    [("data/result", "ccsync pull"), ("data/a", "ccsync pull"), ("data/.git/HEAD", "ccsync mv")],
)
def test_what_only_the_cluster_has_is_not_moved_to_where_it_is_purged(project, via, theirs, way_out):
    project.write(DATA)
    project.run("push", "data")
    project.write_remote({theirs: "theirs"})

    refused = project.run("push", "runs", "data", "--scratch", status=3)
    assert read_tree(project.cluster.scratch) == {} and not (project.remote / "runs").is_symlink()
    paste(project, refused, way_out)
    project.run("push", "runs", "data", "--scratch")
    assert_same_tree(project.local / "data", place(project))


def test_it_is_moved_where_nothing_is_purged(laptop, cluster):
    laptop.run("init", "cluster", "--site", "nibi", "--dest", "t")
    write_tree(cluster.home, {"t/runs/result": "1"})
    laptop.run("push", "runs", "--scratch")

    assert read_tree((cluster.home / "t/runs").readlink()) == {"result": "1"}


def test_a_folder_is_not_moved_under_a_job(project, slurm):
    project.write(DATA)
    project.run("push", "data")
    sbatch(project, "--hold --wrap=true")

    assert "unfinished jobs" in project.run("push", "data", "--scratch", status=3).stderr
    assert not (project.remote / "data").is_symlink()


def test_a_folder_that_is_moved_back_is_ordinary_again(project):
    project.write(DATA)
    project.run("push", "data", "--scratch")
    target = place(project)
    project.run("rm", ":data")
    project.run("mv", f"cluster:{target}", ":data")

    assert "no longer a symlink" in project.run("push").stderr
    assert "no longer" not in project.run("push").stderr and not target.exists()


def test_wrong_requests_change_nothing(project):
    project.write(DATA | {"env/pyvenv.cfg": ""})
    for words in ("", ".", "code", ".git", "env", "run*", "data --keep"):
        project.run("push", "--scratch", *words.split(), status=2)
    assert not project.remote.exists()

    project.write_remote({"data": "a file"})
    paste(project, project.run("push", "data", "--scratch", status=3), "ccsync mv")
    assert read_tree(project.cluster.scratch) == {}
    project.run("push", "data", "--scratch")


def test_without_a_scratch_apart_nothing_is_linked(laptop, cluster, make_cluster):
    write_tree(laptop.project, DATA)
    laptop.run("init", "cluster", "--dest", "scratch/t")
    assert "whole destination is on scratch" in laptop.run("push", "data", "--scratch").stderr
    assert read_tree(cluster.scratch) == {"t/data/a": "a", "t/data/sub/b": "b"}

    make_cluster("bare", layout="bare")
    laptop.run("init", "bare", "--dest", "t")
    assert "no scratch folder" in laptop.run("push", "-R", "bare", "data", "--scratch", status=1).stderr


def test_the_first_push_suggests_it_for_a_large_ignored_folder(project):
    project.write(DATA | {"runs/small": "1"})
    sparse(project.local / "data/big", 100_000_000)
    first = project.run("push")

    assert first.stderr.count("--scratch") == 1 and "--scratch" not in project.run("push").stderr
    paste(project, first, "ccsync push --scratch")
    assert (place(project) / "big").exists()


def test_the_report_on_scratch_knows_which_files_have_a_copy(laptop, cluster):
    write_tree(laptop.home, {".config/ccsync/sites/brief.ini": "purge = mtime\npurge_days = 10\n"})
    laptop.run("init", "cluster", "--site", "brief", "--dest", "t")
    write_tree(laptop.project, DATA)
    for file in laptop.project.glob("data/**/[ab]"):
        os.utime(file, (1e9, 1e9))
    laptop.run("push", "data", "runs", "--scratch")
    write_tree(cluster.home, {"t/runs/result": "42"})

    (entry,) = laptop.run("scratch", "--json").json()["entries"]
    assert entry["no_copy"] == {"files": 1, "bytes": 2}
    laptop.sh(entry["rescue"])
    assert (laptop.project / "runs/result").read_text() == "42"


def test_the_stored_list_is_read_and_a_newer_one_refused(laptop, cluster):
    laptop.run("init", "cluster", "--dest", "thesis")
    sample = (REPO / "tests/fixtures/project/scratch-v1").read_bytes()
    stored = ".ccsync/remotes/cluster/scratch"
    write_tree(laptop.project, {"data/a": "1", stored: sample.replace(b"/scratch/alice", bytes(cluster.scratch))})
    laptop.run("push")
    assert read_tree(cluster.scratch) == {"ccsync-thesis-0a1b2c3d/data/a": "1"}

    write_tree(laptop.project, {stored: sample.replace(b"scratch 1", b"scratch 2")})
    assert "upgrade" in laptop.run("push", status=2).stderr


@pytest.mark.parametrize("linked_by", ["scratch", "push", "pull"])
def test_a_file_in_place_of_a_followed_link_is_a_conflict_that_force_ends(project, via, linked_by):
    if linked_by == "scratch":
        project.write({"data/a": "a"})
        project.run("push", "data", "--scratch")
    else:
        write_tree(project.cluster.scratch, {"out/loss": "0.1"})
        project.write_remote({"data": Link(str(project.cluster.scratch / "out"))})
        project.write({"data/a": "a"})
        project.run(linked_by, "data")
    before = read_tree(project.cluster.scratch)
    shutil.rmtree(project.local / "data")
    project.write({"data": "file"})

    paste(project, project.run("push", status=3), "ccsync push --force")
    assert "up to date" in project.run("push").stderr
    assert read_tree(project.remote) == {"data": "file"}
    assert read_tree(project.cluster.scratch) == before


@pytest.mark.root
def test_a_removal_from_scratch_does_not_fill_the_destination(laptop, cluster, tmpfs, via):
    tmpfs(cluster.group_folder / cluster.user, size="10m")
    project = Project(laptop, cluster)
    project.write(DATA)
    sparse(project.local / "data/big", 60_000_000)
    project.run("push", "data", "--scratch")
    (project.local / "data/big").unlink()

    said = project.run("push", "--delete", status=1).stderr
    assert "will not fit" in said and "ccsync rm" in said and (place(project) / "big").exists()
    project.run("rm", ":data/big")
    project.run("push")
