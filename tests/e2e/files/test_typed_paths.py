"""Patterns, variables and mistakes in typed paths, and the next steps that the messages give."""

import os
import re
import shlex

import pytest
from harness import Link, read_tree, write_tree

RUNS = {
    "runs/c0.npz": "0",
    "runs/a/c1.npz": "1",
    "runs/a/deep/c2.npz": "2",
    "runs/a/log.csv": "3",
    "runs/b/log.json": "4",
    "runs/.hidden/c3.npz": "5",
    "run1": "6",
    "run[1]": "7",
    "run2": "8",
    "sweep/x/l=[1,2]/m1": "9",
    "sweep/x/l=1/m2": "10",
    "sweep/y/l=2/m3": "11",
    "cfg={a,b}": "12",
    "cfg=a": "13",
}
PATTERNS = {
    "runs/**/c*.npz": {"0", "1", "2"},
    "runs/*/log.{csv,json,none}": {"3", "4"},
    "runs/{a/{c1.npz,deep/*},b/log.json}": {"1", "2", "4"},
    "run{1..2}": {"6", "8"},
    "run[1]": {"7"},
    "run\\[1\\]": {"7"},
    "sweep/*/l=[1,2]/m*": {"9", "11"},
    "cfg={a,b}": {"12"},
}


def follow_hint(laptop, result, **options):
    """Pastes the first command that the message gives into a shell."""
    return laptop.sh(re.search(r"`((ccsync|mkdir) [^`]*)`", result.stderr)[1], **options)


def contents(folder):
    return set(read_tree(folder).values()) - {None}


@pytest.mark.parametrize("command", ["ls", "cp", "pull", "mv", "rm"])
def test_every_command_has_the_same_patterns(project, cluster, via, command):
    def taken(pattern):
        project.write_remote(RUNS)
        if command == "ls":
            entries = project.run("ls", "--json", f":{pattern}").json()["entries"]
            return {(cluster.home / entry["path"]).read_text() for entry in entries}
        if command in ("cp", "pull"):
            project.laptop.sh("rm -rf ./*")
            project.run(command, *([f":{pattern}", "."] if command == "cp" else ["--force", pattern]))
            return contents(project.local)
        project.run(command, f":{pattern}", *(["-f", "cluster:"] if command == "mv" else []))
        return set(RUNS.values()) - contents(project.remote)

    assert {pattern: taken(pattern) for pattern in PATTERNS} == PATTERNS


def test_a_pattern_reaches_no_further_than_it_says(project, cluster, via):
    tree = {"d/a": "1", "d/data": Link("../e"), "e/a": "2"}
    project.write_remote(tree)
    assert len(project.run("ls", ":d/**/a").stdout.splitlines()) == 1
    assert "typo" in project.run("rm", ":d/{a,typo}", status=1).stderr
    assert "typo" in project.run("pull", "d/{a,typo}", status=1).stderr
    for pattern, status in [(":{d,}", 1), (":d/{a,..}", 2), ("cluster:{/d,/e}", 2), (":{1..99999}", 2)]:
        project.run("rm", "-r", pattern, status=status)
    assert (read_tree(project.remote), read_tree(project.local)) == (tree, {})

    project.write_remote({"top": "3"})
    project.run("pull", "[et]*/")
    project.run("pull", "none*/", status=1)
    assert read_tree(project.local) == {"e/a": "2"}

    project.run("mkdir", "-p", "cluster:{scratch,d}/r{09..10}")
    assert sorted(os.listdir(cluster.scratch)) == ["r09", "r10"]
    project.run("rm", "-r", "cluster:{scratch,d}/r*")
    assert os.listdir(cluster.scratch) == os.listdir(cluster.home / "d") == []


def test_the_folder_of_all_ones_projects_is_not_removed(project, cluster, via):
    project.write_remote({"a": "1"})
    for path in ["projects/def-prof/alice/", cluster.group_folder / "alice", "projects/def-prof/*", "nearline/def-prof/alice"]:
        assert "will not" in project.run("rm", "-rf", f"cluster:{path}", status=1, cwd="..").stderr
    assert read_tree(project.remote) == {"a": "1"}

    write_tree(cluster.scratch, {"work/thesis/a": "1", "work/other/b": "2"})
    project.run("init", "cluster", "--dest", "scratch/work/thesis")
    project.run("rm", "-r", "cluster:scratch/work/", status=1)
    project.run("rm", "-r", "cluster:scratch/work/other")


def test_on_a_terminal_rm_r_shows_what_would_go_and_asks(laptop, cluster, via):
    write_tree(cluster.home, {"d/a": "x" * 3000, "d/sub/b": "x" * 1000, "e/c": "", "f": ""})
    for answer, status in [("\n", 3), ("y\n", 0)]:
        assert (cluster.home / "d/sub/b").exists()
        asking = laptop.terminal("rm", "-r", "cluster:d")
        asking.expect(r"2 files in 2 folders, 4\.0 kB")
        asking.send(answer)
        asking.wait(status)
    laptop.terminal("rm", "-rf", "cluster:e").wait()
    laptop.terminal("rm", "-r", "cluster:f").wait()
    assert not {"d", "e", "f"} & set(os.listdir(cluster.home))


def test_a_path_that_could_start_here_or_at_the_top_is_refused(project, via):
    tree = {"outputs/top": "1", "exp1/outputs/inner": "2", "a.out": "3", "exp1/b.out": "4", "only": "5", "conf": "6"}
    project.write_remote(tree)
    project.write({"exp1/conf": "mine"})
    for words in ["rm :*.out", "mv :outputs :old", "mv :only :outputs/new", "cp -r :outputs .", "cp conf :outputs/",
                  "cp conf :conf", "rm -r :outputs"]:  # fmt: skip
        said = project.run(*words.split(), cwd="exp1", status=2).stderr
    assert read_tree(project.remote) == tree

    top, inner = re.findall(r"cluster:\S+", said)
    project.run("rm", "-r", inner, ":only", cwd="exp1")
    assert contents(project.remote) == {"1", "3", "4", "6"}
    project.run("rm", "-r", top, cwd="exp1")
    assert contents(project.remote) == {"3", "4", "6"}


def test_a_link_is_not_moved_onto_what_it_leads_to(project, via):
    tree = {"best": "weights", "latest": Link("best"), "far": Link("latest")}
    project.write_remote(tree)
    project.run("mv", "-f", ":far", ":best", status=1)
    refused = project.run("mv", "-f", ":latest", ":best", status=1)
    assert read_tree(project.remote) == tree
    follow_hint(project.laptop, refused)
    assert read_tree(project.remote) == {"best": "weights", "far": Link("latest")}


@pytest.mark.root
def test_hard_links_move_between_disks(laptop, cluster, tmpfs):
    disk = tmpfs(cluster.home / "disk", size="1m")
    cluster.sh("mkdir d; echo -n 1 >d/a; for name in d/b d/c e f; do ln d/a $name; done", cwd="scratch")
    laptop.run("mv", "cluster:scratch/*", "cluster:disk")
    assert read_tree(disk) == dict.fromkeys(["d/a", "d/b", "d/c", "e", "f"], "1")
    assert os.listdir(cluster.scratch) == []


@pytest.mark.root
@pytest.mark.cluster(access="sftp")
def test_over_sftp_the_hint_moves_between_disks(laptop, cluster, tmpfs):
    disk = tmpfs(cluster.home / "disk", size="1m")
    write_tree(cluster.scratch, {"my d/a": "1"})
    follow_hint(laptop, laptop.run("mv", "cluster:scratch/my d", "cluster:disk", status=1))
    assert (read_tree(disk), os.listdir(cluster.scratch)) == ({"my d/a": "1"}, [])


def test_two_sources_for_one_path_stop_a_copy_before_it_writes(project, cluster, via):
    project.write_remote({"a": "0", "r1/best.pt": "1", "r2/best.pt": "2", "r1/logs/x": "3", "r2/logs/y": "4"})
    write_tree(cluster.home, {"best.pt": "5"})
    for words in ["-r :r1/. :r2/.", f":a :r1/best.pt cluster:{cluster.home}/best.pt", ":a :r?/best.pt"]:
        refused = project.run("cp", *words.split(), ".", status=1)
        assert read_tree(project.local) == {}
    follow_hint(project.laptop, refused)
    project.run("cp", "-r", ":r?/logs", ":a", ":a", ".")
    assert read_tree(project.local) == {"2-best.pt": "2", "logs/x": "3", "logs/y": "4", "a": "0"}


def test_a_wrong_push_pull_or_submit_does_nothing(project, cluster, via):
    project.write({"data/a": "1"})
    project.write_remote({"out/b": "2", "10:30/c": "3"})
    for words in ["push data typo", "push . typo", "pull out typo", "submit typo.sh"]:
        assert "typo" in project.run(*words.split(), status=1).stderr
    project.run("push", "--watch", "data", "other:scratch/", status=2)
    push = project.run("push", "data", "cluster:scratch/", status=2)
    pull = project.run("pull", ":out", ".", status=2)
    assert (contents(project.local), contents(project.remote)) == ({"1"}, {"2", "3"})

    follow_hint(project.laptop, push)
    follow_hint(project.laptop, pull)
    project.run("pull", "10:30")
    assert (read_tree(cluster.scratch), contents(project.local)) == ({"data/a": "1"}, {"1", "2", "3"})


def test_a_leading_variable_is_the_clusters(project, cluster):
    write_tree(cluster.home, {".bash_profile": f"export SCRATCH={cluster.scratch} RELATIVE=d\n"})
    project.write({"data/a": "1"})
    project.run("cp", "-r", "data", "cluster:$SCRATCH/")
    project.run("mkdir", "cluster:${SCRATCH}/$USER")
    project.run("mv", "cluster:$SCRATCH/data/*", ":$SCRATCH/$USER/")
    assert "scratch/alice holds" in project.run("scratch", "$SCRATCH/$USER").stdout
    project.run("rm", "-r", "cluster:$SCRATCH/data")
    project.run("rm", "-r", "cluster:$SCRATCH/", status=1)
    for name in ("$UNSET", "$RELATIVE"):
        assert name in project.run("cp", "-r", "data", f"cluster:{name}/", status=2).stderr
    assert read_tree(cluster.scratch) == {"alice/a": "1"} and not list(cluster.home.glob("$*"))

    project.run("cp", "-r", "data", "cluster:./$SCRATCH")
    refused = project.run("ls", "cluster:$SCRATCH", status=2)
    assert project.run("ls", "cluster:~/$SCRATCH").stdout == "a\n"
    follow_hint(project.laptop, refused)
    assert project.run("ls", "cluster:$SCRATCH").stdout == "alice\n"

    project.run("init", "cluster", "--dest", "$SCRATCH/thesis")
    project.run("push")
    assert read_tree(cluster.scratch / "thesis") == {"data/a": "1"}


@pytest.mark.cluster(access="sftp")
def test_without_a_shell_only_home_and_user_are_known(laptop, cluster):
    write_tree(laptop.project, {"data/a": "1"})
    assert "shell" in laptop.run("cp", "-r", "data", "cluster:$SCRATCH/", status=2).stderr
    laptop.run("cp", "-r", "data", "cluster:$HOME/$USER")
    assert read_tree(cluster.home / "alice") == {"a": "1"} and not list(cluster.home.glob("$*"))


def test_the_hints_of_the_file_commands_can_be_pasted(project, via):
    laptop = project.laptop
    project.write({"my d/a": "1"})
    project.write_remote({"old": "2", "new": "3", "x/y": "", "z/y": "", "w/y": ""})
    for line, status in [
        ("cp 'my d' :", 1), ("mkdir ':p q/r'", 1), ("mv :new :old", 3), ("rm :x", 1), ("rm -R :z", 2), ("rm -Rf :w", 2),
    ]:  # fmt: skip
        follow_hint(laptop, project.run(*shlex.split(line), status=status))
    for line in ["cp 'my d/a' :s/t/", "mv :old :u/v", "cp :u/v down/v"]:
        follow_hint(laptop, project.run(*shlex.split(line), status=1))
        project.run(*shlex.split(line))
    assert read_tree(project.remote) == {"my d/a": "1", "p q/r/": None, "s/t/a": "1", "u/v": "3"}

    for line in ["ls -R :s", "ls -lR :s/", "ls -Rl :s", "ls -R -l :s", "ls -R"]:
        assert "s/t/a\n" in follow_hint(laptop, project.run(*line.split(), status=2)).stdout
    word = re.search("write (.*) for", project.run("ls", "a", cwd="my d", status=2).stderr)[1]
    assert laptop.sh(f"ccsync ls {word}", cwd="my d").stdout.endswith("my d/a\n")


def test_the_hints_of_the_parser_can_be_pasted(laptop):
    for line in ["frobnicate", "-n push", "rm", "cp a", "mv --force=1", "ls --remote"]:
        assert "ccsync" in follow_hint(laptop, laptop.run(*line.split(), status=2)).stdout
    for wrong, line in [("psuh", "{}"), ("watch", "{}"), ("scp", "{}"), ("-force", "rm {}"), ("--parent", "mkdir {}")]:
        meant = re.search("did you mean `(.*)`", laptop.run(*line.format(wrong).split(), status=2).stderr)[1]
        laptop.run(*line.format(meant).split(), "--help")
