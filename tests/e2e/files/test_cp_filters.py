"""cp with --exclude and --include, and with patterns that match nothing."""

import pytest

from harness import read_tree, write_tree

pytestmark = pytest.mark.quick

RUNS = {"runs/1/m.csv": "1", "runs/1/last.pt": "l", "runs/1/ckpt/z.csv": "z", "runs/2/last.pt": "2"}


def test_filters_hold_in_both_directions(laptop, cluster, via):
    write_tree(cluster.home / "a/b", RUNS)
    write_tree(laptop.project / "a/b", RUNS)
    cases = {
        "--exclude *.pt --exclude runs/1/ckpt": {"1/m.csv", "2/"},
        "--include *.csv --exclude b": {"1/m.csv", "1/ckpt/z.csv"},
        "--exclude *.* --include 2/last.pt --include /runs/1/last.pt": {"1/last.pt", "1/ckpt/", "2/"},
    }
    for n, (filters, expected) in enumerate(cases.items()):
        laptop.run("cp", "-r", "cluster:a/b/runs", f"down{n}", *filters.split())
        laptop.run("cp", "-r", "a/b/runs", f"cluster:up{n}", *filters.split())
        assert set(read_tree(laptop.project / f"down{n}")) == expected, filters
        assert set(read_tree(cluster.home / f"up{n}")) == expected, filters


def test_sources_and_matches_are_filtered_and_excluded_folders_are_not_walked(laptop, cluster, via):
    write_tree(cluster.home, RUNS)
    (cluster.home / "runs/1/ckpt").chmod(0)
    laptop.run("cp", "cluster:runs/**/*.csv", "cluster:runs/1/*", ".", "--exclude=ckpt/", "--exclude=*.pt")
    assert read_tree(laptop.project) == {"m.csv": "1"}
    assert "no file passes" in laptop.run("cp", "-r", "cluster:runs/2", ".", "--include=*.csv").stderr
    assert read_tree(laptop.project) == {"m.csv": "1"}


def test_a_pattern_without_a_match_is_a_note_if_another_has_one(laptop, cluster, via):
    write_tree(cluster.home, RUNS)
    laptop.run("cp", "cluster:runs/*/*.png", "cluster:*.pdf", ".", status=1)
    laptop.run("cp", "cluster:runs/*/*.png", "cluster:runs/*/*.csv", "missing", status=1)
    assert "*.png" in laptop.run("cp", "cluster:runs/*/*.png", "cluster:runs/*/*.csv", ".").stderr
    assert read_tree(laptop.project) == {"m.csv": "1"}
