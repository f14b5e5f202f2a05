"""Choosing what to pull, and where to: filters, --into, and a pull that names nothing."""

import pytest

from faults.sync import outcomes
from harness import Link, read_tree, write_tree

pytestmark = pytest.mark.quick

RUNS = {
    "runs/1/m.csv": "1",
    "runs/1/last.pt": "l",
    "runs/1/best.pt": "b",
    "runs/1/ckpt/a.bin": "a",
    "runs/1/ckpt/z.csv": "z",
    "runs/2/last.pt": "2",
}


def set_results(project, value):
    config = project.local / ".ccsync/config"
    config.write_text(f"results = {value}\n{config.read_text()}")


def test_the_last_filter_that_matches_decides(project, via, tmp_path):
    project.write_remote(RUNS)
    cases = {
        "--exclude *.pt --exclude ckpt/": {"1/m.csv", "2/"},
        "--exclude *.pt --include best.pt --exclude runs/1/ckpt --exclude /runs/2": {"1/m.csv", "1/best.pt"},
        "--include *.csv": {"1/m.csv", "1/ckpt/z.csv"},
        "--include *.csv --exclude ckpt": {"1/m.csv"},
        "--include ckpt/ --exclude *.bin": {"1/ckpt/z.csv"},
        "--exclude [12] --include runs/*/ckpt/a.bin --include *.none": {"1/ckpt/a.bin"},
        "--exclude *.* --exclude !m.csv --exclude m.csv/": {"1/m.csv", "1/ckpt/", "2/"},
    }
    for n, (filters, expected) in enumerate(cases.items()):
        project.run("pull", "runs", "--into", tmp_path / f"pull{n}", *filters.split())
        assert set(read_tree(tmp_path / f"pull{n}/runs")) == expected, filters


def test_filters_start_at_the_current_folder_and_hold_for_matches_too(project, via):
    project.write({"runs/": None})
    project.write_remote(RUNS)
    project.run("pull", "*/*", "--exclude", "1/ckpt", "--exclude", "*.pt", cwd="runs")
    assert set(read_tree(project.local)) == {"runs/1/m.csv"}
    assert "no file passes" in project.run("pull", "runs", "--include", "*.none").stderr
    assert "--exclude" in project.run("pull", "runs", "--exclude", "", status=2).stderr


def test_an_excluded_folder_is_not_walked(project, relay, via):
    project.write_remote({"runs/m.csv": "1", "runs/locked/": None})
    project.write_remote({f"runs/ckpt/{n * 7919:x}{n**5}": "" for n in range(1000)})
    (project.remote / "runs/locked").chmod(0)
    project.run("ls", ":")
    for path in ("runs", "runs/**/*.csv"):
        with relay.measure() as traffic:
            project.run("pull", path, "--exclude", "ckpt/", "--exclude", "locked")
        assert traffic.total < 12_000
    assert read_tree(project.local) == {"runs/m.csv": "1"}


def test_a_filter_does_not_hide_that_a_folder_is_an_environment(project, via):
    project.write_remote({"a.json": "1", "env/pyvenv.cfg": "", "env/lib/b.json": "2"})
    project.run("pull", ".", "--include", "*.json")
    assert read_tree(project.local) == {"a.json": "1"}


def test_a_pattern_without_a_match_is_a_note_if_another_has_one(project, via):
    project.write_remote({"a.csv": "1"})
    project.run("pull", "*.png", "*.pdf", status=1)
    project.run("pull", "*.csv", "typo", status=1)
    assert read_tree(project.local) == {}
    assert "*.png" in project.run("pull", "*.png", "*.csv").stderr
    assert read_tree(project.local) == {"a.csv": "1"}


def test_dry_runs_show_sizes(project):
    project.write({"code": "x" * 2000})
    project.write_remote({"out/a": "x" * 3000, "out/b": "x" * 4000})
    status, pull = project.run("status"), project.run("pull", "-n", "out")
    assert "code  2.0 kB" in status.stdout and "2.0 kB to copy" in status.stderr
    assert "out/a  3.0 kB" in pull.stdout and "7.0 kB to copy" in pull.stderr


def test_copies_in_another_folder_are_never_pushed(project, via):
    project.write({"code": "c"})
    project.run("push")
    project.write_remote({"out/a": "1", "out/l": Link("a")})
    project.run("pull", "-n", "out", "--into", "by/one")
    assert not (project.local / "by").exists()
    project.run("pull", "out", "--into", "by/one")
    assert read_tree(project.local) == {"code": "c", "by/one/out/a": "1", "by/one/out/l": Link("a")}
    project.write({"by/one/out/a": "edited"})
    project.run("push", "--force")
    project.laptop.sh("git init -q; git add by")
    project.run("push")
    (project.local / ".ccsync/results").write_text("damaged")
    project.run("push")
    assert not (project.remote / "by/one").exists()
    assert outcomes(project.run("pull", "out/a", "--json")) == {"out/a": "new"}


@pytest.mark.parametrize("inside", [True, False])
def test_another_folder_has_its_own_conflicts_and_the_projects_trash(project, tmp_path, inside):
    into = project.local / "my copies" if inside else tmp_path / "far"
    project.write_remote({"a": "1", "b": "1"})
    project.run("pull", "a", "b", "--into", into)
    project.write_remote({"a": "2", "b": "2"})
    write_tree(into, {"b": "mine"})
    said = project.run("pull", "a", "b", "--into", into, status=3).stderr
    assert read_tree(into) == {"a": "2", "b": "mine"} and "push" not in said
    project.laptop.sh(said.split("`")[1])
    assert read_tree(into) == {"a": "2", "b": "2"} and not (into / ".ccsync").exists()

    kept = "my copies" if inside else f"elsewhere{into}"
    project.run("restore", kept)
    assert read_tree(project.local / kept) == {"a": "1", "b": "mine"}


def test_into_refuses_what_is_no_place_for_results(project):
    project.write({"file": "", "way": Link(".ccsync")})
    project.write_remote({"a": "1"})
    for into in ("file", ".git/hooks", "way/hooks", ""):
        project.run("pull", "a", "--into", into, status=2)


def test_a_bare_pull_takes_the_setting_from_any_folder(project, via):
    project.write({"src/": None})
    project.write_remote({"out/a": "1", "m.csv": "2", "m.txt": "3", "my plots/p": "4", "other": "5"})
    set_results(project, r"out/, *.{csv,txt} my\ plots later")
    assert "later" in project.run("pull", cwd="src").stderr
    assert set(read_tree(project.local)) == {"src/", "out/a", "m.csv", "m.txt", "my plots/p"}


@pytest.mark.parametrize("value", ["../up", "/scratch/runs", "~/runs", "out .git"])
def test_results_must_lie_in_the_project(project, value):
    set_results(project, value)
    assert "line 1" in project.run("pull", status=2).stderr


def test_a_bare_pull_lists_what_only_the_cluster_has_and_asks(project, via):
    project.write({"src/code": "c", "removed": "r"})
    project.run("push")
    (project.local / "removed").unlink()
    results = {"runs/1/a": "x" * 1000, "runs/2/b": "x" * 2000, "src/plot[1]": "p"}
    project.write_remote(results | {"src/code": "fixed", "slurm-runs/7/code": "c"})

    listed = project.run("pull")
    assert [line.split() for line in listed.stdout.splitlines()] == [
        ["3.0", "kB", "2", "files", "runs/"],
        ["1", "B", "1", "file", "src/plot[1]"],
    ]
    for answer, expected in (("n", {}), ("y", results)):
        terminal = project.laptop.terminal("pull")
        terminal.expect(r"3 files \(3.0 kB\)")
        terminal.send(f"{answer}\n")
        terminal.wait()
        assert read_tree(project.local) == {"src/code": "c"} | expected
    assert "no new results" in project.run("pull").stderr


def test_a_bare_pull_names_a_few_files_of_the_top_folder(project):
    project.write_remote(dict.fromkeys(["a", "b/inner", "c", "d", "e"], "x"))
    assert "4 files  ./ (a, c, d and 1 more)" in project.run("pull").stdout
