"""`du` and `rm -n`: figures, and no change."""

import os

from harness import Link, read_tree, write_tree

TREE = {"runs/a/x": "1" * 100, "runs/a/deep/y": "22", "runs/b/z": "333", "runs/empty/": None, "top": "4444"}


def rows(project, *words, **options):
    entries = project.run("du", "--json", *words, **options).json()["entries"]
    return [(row["path"].partition("thesis")[2], row["bytes"], row["files"]) for row in entries]


def test_it_adds_up_bytes_and_files_by_folder_with_the_largest_last(project, via):
    project.write_remote(TREE)
    (project.local / "runs").mkdir()

    assert rows(project) == [("/runs", 105, 3), ("", 109, 4)]
    assert rows(project, ":runs") == [("/runs/empty", 0, 0), ("/runs/b", 3, 1), ("/runs/a", 102, 2), ("/runs", 105, 3)]
    assert rows(project, "-s", "a", "../top", cwd="runs") == [("/runs/a", 102, 2), ("/top", 4, 1)]
    assert ("/runs/a/deep", 2, 1) in rows(project, "-d", "3")
    assert rows(project, "-s", ":**") == [("/top", 4, 1), ("/runs", 105, 3)]
    assert [line.split() for line in project.run("du", "-sh", "runs/[ab]").stdout.splitlines()] == [
        ["3", "B", "1", "file", ":runs/b"],
        ["102", "B", "2", "files", ":runs/a"],
        ["105", "B", "3", "files", "in", "all"],
    ]


def test_only_a_named_link_is_followed(project, via):
    write_tree(project.cluster.scratch, {"far/big": "1" * 5000})
    project.write_remote({"data": Link(str(project.cluster.scratch / "far"))})

    assert rows(project, "data") == [("/data", 5000, 1)]
    assert rows(project)[-1][1] < 5000 and rows(project, "d*")[-1][1] < 5000


def test_a_file_with_several_names_counts_once(project):
    project.write_remote({f"a/{number}": "1" for number in range(2000)})
    for file in list(project.remote.glob("a/*")):
        os.link(file, project.remote / file.name)

    assert rows(project, "-s") == [("", 2000, 2000)]


def test_what_is_missing_or_unreadable_is_named_and_the_rest_is_counted(project, via):
    project.write_remote(TREE)
    (project.remote / "runs/a").chmod(0)

    result = project.run("du", "--json", "runs", status=1)
    assert "runs/a" in result.stderr and not result.json()["complete"]
    assert result.json()["total"] == {"bytes": 3, "files": 1, "folders": 4}
    result = project.run("du", "nothing", "no*", "top", status=1)
    assert "nothing" in result.stderr and "no*" in result.stderr and ":top" in result.stdout
    project.run("du", "-d", "x", status=2)
    (project.remote / "runs/a").chmod(0o700)


def test_it_takes_one_round_trip_and_three_for_a_pattern(project, relay):
    project.write_remote({f"runs/{number}/x": "1" for number in range(50)})
    project.run("du")
    for words, trips in ((":runs", 1), (":runs/*", 3)):
        with relay.measure() as traffic:
            project.run("du", words)
        assert traffic.round_trips <= trips


def test_a_dry_run_of_rm_lists_adds_up_and_refuses_as_rm_would(project, via):
    project.write_remote(TREE)
    before = read_tree(project.remote)

    result = project.run("rm", "-rn", ":runs/[ab]", ":top")
    assert [line.partition("thesis/")[2] for line in result.stdout.splitlines()] == ["runs/a", "runs/b", "top"]
    assert "4 files in 3 folders, 109 B" in result.stderr
    assert "folder" in project.run("rm", "-n", ":runs", status=1).stderr
    project.run("rm", "-rn", "cluster:scratch", status=1)
    assert "Remove" not in project.laptop.terminal("rm", "-rn", ":runs").wait().stdout
    assert read_tree(project.remote) == before
