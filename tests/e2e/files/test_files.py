"""ls, mkdir, mv and rm."""

import os
import stat

import pytest
from harness import Link, read_tree, write_tree

pytestmark = pytest.mark.quick


def test_ls_lists_folders_files_and_patterns(laptop, cluster, via):
    write_tree(cluster.home / "d", {"b.txt": "12345", "a\033[31m": "", ".dot": "", "sub/": None, "to": Link("sub")})
    os.utime(cluster.home / "d/b.txt", (0, 1_500_000_000))

    def ls(*words):
        return laptop.run("ls", *words).stdout.splitlines()

    assert ls("cluster:d") == ["a\\x1b[31m", "b.txt", "sub", "to"]
    assert ls("-atr", "cluster:d")[0] == "b.txt" and ".dot" in ls("-a", "cluster:d")
    assert ls("cluster:d/to") == []
    assert ls("cluster:d/*.txt", "cluster:d/sub") == ["d/b.txt", "cluster:d/sub:"]
    mode, owner, _, *rest = ls("-l", "cluster:d/b.txt")[0].split()
    assert (mode, rest) == ("-rw-r--r--", ["5", "2017-07-14", "02:40", "d/b.txt"])
    assert owner == ("alice" if via == "helper" else str(os.geteuid()))
    assert ls("-l", "cluster:d")[-1].endswith(" to -> sub")
    assert ls("-l", "cluster:d/t*")[0].endswith(" d/to -> sub")
    assert [line[0] for line in ls("-ld", "cluster:d/to", "cluster:d/to/", "cluster:")] == ["l", "d", "d"]
    entries = laptop.run("ls", "--json", "cluster:d").json()["entries"]
    assert [(e["path"], e["type"], e["link"]) for e in entries[2:]] == [("d/sub", "folder", None), ("d/to", "link", "sub")]

    (cluster.home / "d/sub").chmod(0)
    assert "denied" in laptop.run("ls", "cluster:d/sub", status=1).stderr
    assert "cluster:nothing" in laptop.run("ls", "cluster:nothing", status=1).stderr
    assert "HOST:PATH" in laptop.run("ls", "d", status=2).stderr
    assert "init" in laptop.run("ls", status=2).stderr


def test_mkdir_makes_parents_only_when_asked(laptop, cluster, via):
    assert "-p" in laptop.run("mkdir", "cluster:a/b", status=1).stderr
    laptop.run("mkdir", "-p", "cluster:a/b", "cluster:a/b", "cluster:projects/def-prof/x/y")
    laptop.run("mkdir", "cluster:a/$(c) 'd'")
    assert "exists" in laptop.run("mkdir", "cluster:a/b", status=1).stderr
    write_tree(cluster.home, {"file": ""})
    laptop.run("mkdir", "-p", "cluster:file", status=1)
    assert read_tree(cluster.home / "a") == {"b/": None, "$(c) 'd'/": None}
    assert (cluster.group_folder / "x/y").stat().st_mode & stat.S_ISGID


def test_rm_never_follows_a_link(laptop, cluster, via):
    kept = {"data/x": "1", "a1": "2"}
    write_tree(cluster.scratch, {**kept, "d/sub/to": Link("../../data"), "to": Link("data"), "a[1]": "", "1.o": "", "2.o": ""})

    assert "-r" in laptop.run("rm", "cluster:scratch/1.o", "cluster:scratch/d", status=1).stderr
    laptop.run("rm", "cluster:scratch/1.o", "cluster:scratch/nothing", status=1)
    assert (cluster.scratch / "1.o").exists()
    laptop.run("rm", "cluster:scratch/a1/", status=1)
    assert "-r" in laptop.run("rm", "-R", "cluster:scratch/d", "cluster:scratch/a1", status=2).stderr
    result = laptop.run("rm", "--json", "-f", "cluster:scratch/*.o", "cluster:scratch/a[1]", "cluster:no/such", "cluster:no")
    assert result.json()["removed"] == ["scratch/1.o", "scratch/2.o", "scratch/a[1]"]
    for through_a_link in ["cluster:scratch/t*/x", "cluster:scratch/d/*/*/*"]:
        laptop.run("rm", through_a_link, status=1)
        laptop.run("mv", through_a_link, "cluster:", status=1)
    laptop.run("rm", "-r", "cluster:scratch/d", "cluster:scratch/to/")

    assert read_tree(cluster.scratch) == kept


def test_homes_and_group_folders_are_neither_removed_nor_moved(laptop, cluster, via):
    write_tree(cluster.home, {"a": "1", "d/up": Link("../..")})
    write_tree(cluster.group_folder, {"bob/thesis": "2"})
    before = read_tree(cluster.home, [".cache"]), read_tree(cluster.group_folder)
    for path in ["", "~", "*", ".", "d/..", "../alice", "d/up/alice", cluster.home, cluster.home.parent,
                 "projects", "projects/def-prof", "projects/def-prof/", "projects/*", "scratch",
                 cluster.group_folder, cluster.scratch]:  # fmt: skip
        assert "will not remove" in laptop.run("rm", "-rf", f"cluster:{path}", status=1).stderr
    assert "will not move" in laptop.run("mv", f"cluster:{cluster.group_folder}", "cluster:d", status=1).stderr
    assert before == (read_tree(cluster.home, [".cache"]), read_tree(cluster.group_folder))


def test_mv_replaces_nothing_unasked(laptop, cluster, via):
    root = cluster.scratch
    write_tree(root, {"a": "1", "b": "2", "1.o": "3", "2.o": "4", "d/x": "5", "e/x": "6", "to": Link("d")})
    os.utime(root / "a", (0, 1_500_000_000))

    def mv(*words, status=0):
        laptop.run("mv", *(w if w == "-f" else f"cluster:scratch/{w}" for w in words), status=status)

    mv("a", "b", status=3)
    mv("a", "missing/", status=1)
    mv("a", "b", "missing", status=1)
    mv("d", "to/inside", status=1)
    mv("-f", "d/x", "e/x", ".", status=1)
    mv("-f", "a", "b")
    mv("*.o", "to")
    mv("to", "link")
    mv("e", "f/")

    assert read_tree(root) == {"b": "1", "d/1.o": "3", "d/2.o": "4", "d/x": "5", "f/x": "6", "link": Link("d")}
    assert (root / "b").stat().st_mtime == 1_500_000_000
    assert "same host" in laptop.run("mv", "cluster:a", "other:a", status=2).stderr


def test_the_destination_and_its_remotes_name_are_one_host(project, cluster, via):
    project.write_remote({"a": "1"})
    write_tree(cluster.home, {"b": "2"})

    project.run("mv", ":a", "cluster:")
    project.run("mv", "cluster:b", ":")

    assert read_tree(project.remote) == {"b": "2"} and (cluster.home / "a").read_text() == "1"
    assert "same host" in project.run("mv", ":b", "other:", status=2).stderr


@pytest.mark.root
@pytest.mark.cluster(groups=["def-prof", "rrg-prof"])
def test_mv_into_a_group_folder_takes_its_group(laptop, cluster, via):
    write_tree(cluster.group_folders["def-prof"], {"d/sub/a": "1", "d/to": Link("sub")})
    laptop.run("mv", "cluster:projects/def-prof/d", "cluster:projects/rrg-prof")
    top = cluster.group_folders["rrg-prof"] / "d"
    assert {path.lstat().st_gid for path in (top, *top.rglob("*"))} == {cluster.gids["rrg-prof"]}
    assert (top / "sub").stat().st_mode & stat.S_ISGID


@pytest.mark.root
def test_mv_between_disks_removes_the_original_only_after_a_whole_copy(laptop, cluster, via, tmpfs):
    disk = tmpfs(cluster.home / "disk", size="1m")
    tree = {"sub/run": "#!x", "to": Link("sub"), "empty/": None}
    write_tree(cluster.scratch / "d", tree)
    write_tree(cluster.scratch, {"big": "x" * 2_000_000})
    os.utime(cluster.scratch / "d/sub/run", (0, 1_500_000_000))

    laptop.run("mv", "cluster:scratch/big", "cluster:disk", status=1)
    assert (cluster.scratch / "big").stat().st_size == 2_000_000
    result = laptop.run("mv", "cluster:scratch/d", "cluster:disk", status=0 if via == "helper" else 1)

    home = disk if via == "helper" else cluster.scratch
    assert read_tree(home / "d") == tree
    moved = (home / "d/sub/run").stat()
    assert (moved.st_mtime, moved.st_mode & 0o777) == (1_500_000_000, 0o755)
    assert via == "helper" and os.listdir(cluster.scratch) == ["big"] or "cp -rp" in result.stderr


def test_odd_names_stay_names(laptop, cluster, via):
    names = ["\033]0;title\a", "-rf", "a\nb", "\udcff", "a\\b", "$(touch x)", "~", "x:y", "\u202etxt", "n" * 255]
    tree = {name: f"{number}" for number, name in enumerate(names)}
    write_tree(cluster.home, {f"d/{name}": text for name, text in tree.items()} | {"e/": None})

    results = [laptop.run(*words.split()) for words in [
        "ls -l cluster:d", "cp -rv cluster:d whole", "cp -v cluster:d/* .", "mv -v cluster:d/* cluster:e",
    ]]  # fmt: skip
    assert read_tree(laptop.project, ignore=["whole"]) == read_tree(laptop.project / "whole") == tree
    assert read_tree(cluster.home / "e") == tree
    assert len(laptop.run("ls", "--json", "cluster:e").json()["entries"]) == len(names)
    results.append(laptop.run("rm", "-v", "cluster:e/*"))

    assert os.listdir(cluster.home / "e") == []
    assert len(results[0].stdout.splitlines()) == len(names)
    for result in results:
        assert (result.stdout + result.stderr).replace("\n", "").isprintable()


def test_mv_warns_of_scratch_and_keeps_a_tree_off_nearline(laptop, cluster, via):
    write_tree(cluster.home, {"a": "1", "d/b": "2"})
    assert "on scratch" in laptop.run("mv", "cluster:a", "cluster:scratch").stderr
    assert "tape" in laptop.run("mv", "cluster:d", "cluster:nearline/def-prof/alice", status=2).stderr
    assert (cluster.scratch / "a").exists() and (cluster.home / "d/b").exists()


def test_colon_paths_lie_in_the_destination(project):
    project.write({"sub/a": "1"})
    project.run("push")
    project.run("mv", ":sub/a", ":b", cwd="sub")
    assert project.run("ls").stdout == "b\nsub\n"
    project.run("rm", ":b")
    project.run("rm", "-r", ":", status=1)
    project.run("rm", "-r", ":../thesis", status=2)
    assert read_tree(project.remote) == {"sub/": None}
