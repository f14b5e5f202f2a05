"""What you see is what runs: pulled, ignored and named files, two checkouts, and every hint."""

import os
import re
import shutil

import pytest

from faults.sync import outcomes, trash
from harness import Link, noise, read_tree, write_tree

ODD = "-it's [a] $x\n\\é"


def pushed(project, *words, status=0):
    return outcomes(project.run("push", "--json", *words, status=status))


def hints(result):
    return re.findall(r"`(ccsync [^`]*)`", result.stderr)


def add_remote(project):
    project.run("init", "cluster", "--as", "second", "--dest", "second")
    return project.cluster.home / "second"


# ---- Pulled files ----


def test_an_edit_of_a_pulled_file_is_sent_and_makes_it_an_ordinary_file(project, via):
    project.write_remote({"R/a.R": "old", "R/b.R": "b", "run": "r"})
    project.run("pull", ".")
    before = (project.local / "R/a.R").stat()
    project.write({"R/a.R": "new"})
    os.utime(project.local / "R/a.R", ns=(before.st_atime_ns, before.st_mtime_ns))
    os.utime(project.local / "R/b.R", (1, 1))
    (project.local / "run").chmod(0o755)
    (project.remote / "R/b.R").unlink()
    assert outcomes(project.run("status", "--json")) == {"R/a.R": "updated", "run": "mode"}
    project.run("push")
    assert read_tree(project.remote) == {"R/a.R": "new", "run": "r"}
    assert trash(project.remote) == {"R/a.R": "old"}
    (project.remote / "R/a.R").unlink()
    assert pushed(project) == {"R/a.R": "restored"}
    (project.local / "R/a.R").unlink()
    assert pushed(project) == {"R/a.R": "removed"}


def test_a_pulled_file_that_changed_on_both_sides_is_a_conflict(project, via):
    project.write_remote({"a.R": "old"})
    project.run("pull", ".")
    project.write({"a.R": "mine"})
    project.write_remote({"a.R": "theirs"})
    assert pushed(project, status=3) == pushed(project, status=3) == {"a.R": "conflict"}


def test_an_edit_of_an_ignored_result_stays_here_and_holds_nothing(project, via):
    project.write({".gitignore": "out/\n"})
    project.write_remote({"out/loss": "1"})
    project.run("push")
    project.run("pull", "out")
    project.write({"out/loss": "22"})
    assert pushed(project) == {}


def test_an_edit_goes_only_to_the_remotes_that_gave_the_file(project):
    second = add_remote(project)
    project.write_remote({"own": "1", "common": "1", "metrics": "first"})
    write_tree(second, {"common": "1", "metrics": "second's"})
    project.run("pull", "-R", "cluster", ".")
    project.run("pull", "-R", "second", "--force", ".")
    project.write({"own": "22", "common": "22"})
    assert pushed(project, "-R", "cluster") == {"own": "updated", "common": "updated"}
    first = project.run("push", "-R", "second", "--json")
    assert outcomes(first) == {"common": "updated"} and first.json()["left_out"] == ["own (pulled)"]


def test_an_edit_goes_back_through_the_link_that_it_was_pulled_through(project, via):
    write_tree(project.cluster.scratch, {"code/a.R": "old"})
    project.write_remote({"code": Link(str(project.cluster.scratch / "code"))})
    project.run("pull", "code")
    project.write({"code/a.R": "newer"})
    project.run("push")
    assert (project.cluster.scratch / "code/a.R").read_text() == "newer"


def test_a_log_that_is_copied_over_a_pulled_file_is_no_edit(project, slurm):
    project.write({"job.sh": "#!/bin/sh\n#SBATCH -o train.log\necho new\n"})
    project.write_remote({"old/train.log": "an earlier run"})
    project.run("pull", "old")
    job = project.run("submit", "--wait", "job.sh").stdout.split()[0]
    (project.local / "old/train.log").unlink()
    project.run("pull-logs", job, "-o", "old")
    assert (project.local / "old/train.log").read_text() == "new\n"
    assert pushed(project) == {}


@pytest.mark.parametrize("damage", ["emptied", "cut", "flipped", "zeroed"])
def test_a_damaged_list_of_results_is_made_again(project, damage):
    second = add_remote(project)
    project.write_remote({"out/a": "1", "out/b": "2"})
    project.run("pull", "-R", "cluster", "out")
    file = project.local / ".ccsync/results"
    raw = file.read_bytes()
    forms = {"emptied": b"", "cut": raw[:-3], "zeroed": bytes(len(raw))}
    file.write_bytes(forms.get(damage, raw.replace(b"out/b", b"out/c")))
    assert "results was damaged" in project.run("push", "-R", "second").stderr
    assert read_tree(second) == {}
    assert "damaged" not in project.run("push", "-R", "second").stderr


# ---- Files that became ignored ----


@pytest.fixture
def ignored(project, via):
    """One was sent, and one was on the cluster already."""
    project.write({"config.yaml": "1", "conf/adopted": "1", "code": "1"})
    project.write_remote({"conf/adopted": "1"})
    project.run("push")
    project.write({".gitignore": "config.yaml\nconf/\n"})
    assert pushed(project) == {".gitignore": "new"}
    project.write({"config.yaml": "2", "conf/adopted": "2"})
    return ["config.yaml", "conf/adopted"]


def test_an_edit_of_a_newly_ignored_file_is_held_until_it_is_named(project, ignored):
    for words in ([], ["--force"], ["--delete"], ["--keep"], ["--delete", "."]):
        assert pushed(project, *words, status=3) == dict.fromkeys(ignored, "held")
    assert "-1\n" in project.run("diff").stdout and "+2\n" in project.run("diff").stdout
    project.write({"job.sh": "#!/bin/sh\n"})
    assert "not submitted" in project.run("submit", "job.sh", status=3).stderr
    project.run("push", *ignored)
    project.write({"config.yaml": "33"})
    assert pushed(project) == {"config.yaml": "updated"}


def test_keep_leaves_an_ignored_file_to_the_cluster(project, ignored):
    project.run("push", "--keep", "config.yaml", "conf")
    project.write({"config.yaml": "33", "conf/adopted": "33"})
    assert pushed(project) == {}
    assert [(project.remote / path).read_text() for path in ignored] == ["1", "1"]
    assert pushed(project, "config.yaml") == {"config.yaml": "updated"}


def test_delete_removes_an_ignored_path_that_it_names(project, ignored):
    project.write_remote({"conf/result": "r"})
    project.run("push", "--delete", "config.yaml", "conf")
    assert trash(project.remote) == dict.fromkeys(ignored, "1")
    assert pushed(project) == {} and read_tree(project.remote / "conf") == {"result": "r"}
    assert (project.local / "config.yaml").read_text() == "2"


@pytest.mark.parametrize("rules", [".gitignore", ".ccsyncignore"])
def test_a_leaked_file_is_removed_by_name_and_never_sent_by_delete(project, via, rules):
    project.write({"src/token": "leaked"})
    project.run("push")
    project.write({rules: "token\n", "token": "never sent"})
    project.run("push", "--delete", "src")
    assert (project.remote / "src/token").exists()
    assert pushed(project, "--delete", "src/token", "token") == {"src/token": "removed", "token": "skipped"}
    assert not list(project.remote.glob("token"))


def test_litter_and_ccsyncignore_hold_nothing(project, via):
    project.write({"paper": "1", ".DS_Store": "1", ".ccsyncignore": "!.DS_Store\n"})
    project.run("push")
    project.write({".ccsyncignore": "paper\n", ".gitignore": "paper\n", "paper": "22", ".DS_Store": "22"})
    assert pushed(project) == {".ccsyncignore": "updated", ".gitignore": "new"}


# ---- Named folders ----


@pytest.fixture(params=["ignored", "partly tracked", "link"])
def data(project, via, request):
    project.write({".gitignore": "data/\n*.tmp\n"})
    if request.param == "link":
        (project.laptop.home / "disk").mkdir()
        project.write({"data": Link("../disk")})
    project.write({"data/a": "a", "data/b": noise(5000)})
    if request.param == "partly tracked":
        project.laptop.sh("git init -q; git add -f data/a")
    project.run("push", "data")
    project.run("push")
    return project.local / "data"


def test_a_named_folder_joins_the_project_and_its_removals_are_held(project, data):
    project.write({"data/sub/c": "c", "data/x.tmp": "x"})
    (data / "b").rename(project.local / "moved")
    assert pushed(project, status=3) == {"data/sub/c": "new", "data/b": "held", "moved": "new"}
    assert pushed(project, "--keep", "data/b") == {"data/b": "left"}
    project.write({"data/d": "d"})
    shutil.rmtree(data / "sub")
    assert pushed(project, "--force", status=3) == {"data/d": "new", "data/sub/c": "held"}
    assert pushed(project, "--delete", "data") == {"data/sub/c": "removed"}
    assert sorted(os.listdir(project.remote / "data")) == ["a", "b", "d"]


def test_keep_leaves_a_named_folder_to_the_cluster(project, data):
    project.write({"data/b": "edited", "data/c": "c"})
    assert "no longer updated" in project.run("push", "--keep", "data").stderr
    assert pushed(project) == {}
    assert pushed(project, "data") == {"data/b": "updated", "data/c": "new"}


def test_a_named_file_does_not_bring_its_neighbours(project, via):
    project.write({".gitignore": "data/\n", "data/a": "1", "data/b": "1"})
    project.run("push", "data/a")
    project.write({"data/a": "22"})
    assert pushed(project) == {".gitignore": "new", "data/a": "updated"}


def test_ccsyncignore_takes_a_named_folder_out_of_the_project(project, via):
    project.write({".gitignore": "data/\n", "data/a": "1", "data/b": "1"})
    project.run("push", "data")
    project.write({".ccsyncignore": "data/\n", "data/a": "22", "data/c": "c"})
    (project.local / "data/b").unlink()
    assert pushed(project) == {".gitignore": "new", ".ccsyncignore": "new"}


@pytest.mark.parametrize("flags", [["--keep"], []], ids=["kept", "held"])
def test_what_is_kept_or_held_is_copied_and_never_moved(project, via, flags):
    files = {f"data/{n}": f"{n}".ljust(5000) for n in range(12)}
    project.write(files)
    project.run("push")
    project.laptop.sh("cp data/3 sample; rm -r data")
    project.run("push", *flags, status=0 if flags else 3)
    assert read_tree(project.remote) == files | {"sample": files["data/3"]}


# ---- Two checkouts ----


def test_checkouts_that_take_turns_through_git_have_no_conflict(project, make_laptop, via):
    laptop, desktop = project.laptop, make_laptop("desktop")
    laptop.sh("git init -qb main; mkdir s; echo 1 >'s/[a] b'; echo 1 >b; git add s b; git commit -qm 1")
    project.run("push")
    desktop.sh(f"git clone -q {project.local} .")
    desktop.run("init", "cluster", "--group", project.cluster.group)
    for turn, (machine, other) in enumerate([(desktop, laptop), (laptop, desktop)] * 2):
        edit = f"echo {'x' * turn}y | tee 's/[a] b' >{'ab'[turn % 2]}"
        machine.sh(f"git pull -q --ff-only {other.project} main; {edit}; git add s ?; git commit -qm 2")
        machine.run("push")
        assert read_tree(project.remote) == read_tree(machine.project, ignore=[".git", ".ccsync"])
    desktop.sh(f"git fetch -q {project.local} main:theirs")
    assert outcomes(desktop.run("push", "--json", status=3)) == {"s/[a] b": "conflict", "b": "conflict"}


def test_a_file_that_came_through_git_after_the_last_push_is_no_conflict(project, via):
    project.run("push")
    project.write_remote({"new": "1\n", "other": "theirs\n"})
    project.laptop.sh("git init -q; echo 1 | tee new >other; git add new other; git commit -qm 1")
    project.write({"new": "edited", "other": "edited"})
    assert pushed(project, status=3) == {"new": "updated", "other": "conflict"}
    assert trash(project.remote) == {"new": "1\n"}


# ---- What is said ----


def test_the_clusters_edits_are_named_each_time_even_when_quiet(project, via):
    names = [f"file{n:02}" for n in range(12)]
    project.write(dict.fromkeys(names, "1"))
    project.run("push")
    project.write_remote(dict.fromkeys(names, "vim"))
    for _ in range(2):
        assert re.findall(r"file\d\d", project.run("push", "-q").stderr) == names


def test_up_to_date_is_not_said_of_a_part(project):
    project.write({"a": "1", "b": "1"})
    project.run("push")
    project.write({"b": "22"})
    assert "up to date" not in project.run("push", "a").stderr + project.run("status", "a").stderr


def test_an_unreadable_file_on_the_cluster_is_not_called_edited(project, via):
    project.write({"f": "1"})
    project.run("push")
    os.utime(project.remote / "f", (1, 1))
    (project.remote / "f").chmod(0)
    for command in ("status", "push"):
        result = project.run(command, status=1)
        assert "f: permission denied" in result.stdout + result.stderr and "edited" not in result.stderr
    project.run("push", "--force")
    assert (project.remote / "f").stat().st_mtime > 1


def conflict(project, there):
    project.write({ODD: "mine"})
    write_tree(there, {ODD: "theirs"})


def edit_there(project, there):
    write_tree(there, {ODD: "theirs"})


def edit_here(project, there):
    project.write({ODD: "mine"})


def removal(project, there):
    project.write({f"old/{n}": f"{n}" for n in range(12)})
    project.run("push", "-R", "second")
    shutil.rmtree(project.local / "old")


def removal_in_a_named_folder(project, there):
    (project.local / "data/a").unlink()


def newly_ignored(project, there):
    project.write({".gitignore": "data\n-*\n", ODD: "mine"})


def linked_there(project, there):
    shutil.move(there / "data", project.cluster.scratch)
    (there / "data").symlink_to(project.cluster.scratch / "data")


def linked_here(project, there):
    shutil.move(project.local / "data", project.laptop.home)
    (project.local / "data").symlink_to(project.laptop.home / "data")


def removed_by_another_checkout(project, there):
    (there / ODD).unlink()
    (there / ".ccsync/owner").unlink()
    (there / ".ccsync/owner").symlink_to("ccsync-1-other")


STOPS = [
    (conflict, "push", 2), (conflict, "status", 2), (conflict, "pull ..", 2), (edit_there, "push", 2),
    (edit_here, "pull ..", 2), (removal, "push", 2), (removal_in_a_named_folder, "push", 2),
    (newly_ignored, "push", 3), (linked_there, "push", 2), (linked_here, "push", 1),
    (removed_by_another_checkout, "push", 1),
]  # fmt: skip


@pytest.mark.parametrize(
    "cause, command, count, choice",
    [(*stop, choice) for stop in STOPS for choice in range(stop[2])],
)
def test_each_hint_can_be_pasted_and_ends_the_stop(project, cause, command, count, choice):
    there = add_remote(project)
    project.write({ODD: "old", ".gitignore": "data/\n", "data/a": "a", "data/b": "b", "sub/f": "f"})
    project.run("push", "-R", "second", ".", "data")
    cause(project, there)
    words = [*command.split(), "-R", "second"]
    offered = hints(project.run(*words, cwd="sub", status=None))
    for look in (hint for hint in offered if hint.startswith("ccsync diff")):
        assert project.laptop.sh(look, cwd="sub").stdout
    for copy in (hint for hint in offered if hint.startswith("ccsync pull --into")):
        project.laptop.sh(copy, cwd="sub")
        assert read_tree(project.local / "sub/from-second") == {ODD: (there / ODD).read_text()}
    settling = [hint for hint in offered if not hint.startswith(("ccsync diff", "ccsync pull --into"))]
    assert len(settling) == count
    project.laptop.sh(settling[choice], cwd="sub")
    assert hints(project.run(*words, cwd="sub")) == []
    project.write({"data/b": "edited"})
    project.run("push", "-R", "second")
    assert (there / "data/b").read_text() == "edited"


@pytest.mark.parametrize("leads, choice", [("to scratch", 0), ("to scratch", 1), ("nowhere", 1)])
def test_a_folder_that_was_moved_to_scratch_and_linked_back_can_be_settled(project, via, leads, choice):
    project.write({".gitignore": "data/\n", "data/deep/a": "a"})
    project.run("push", ".", "data")
    linked_there(project, project.remote)
    if leads == "nowhere":
        shutil.rmtree(project.cluster.scratch / "data")
    project.laptop.sh(hints(project.run("push", status=3))[choice])
    project.write({"data/deep/a": "edited"})
    assert pushed(project) == {"data/deep/a": "updated"}
    assert (project.remote / "data").is_symlink() == (leads == "to scratch")


@pytest.mark.parametrize("way", ["push", "pull"])
def test_force_in_either_direction_settles_a_folder_that_was_linked_back(project, via, way):
    project.write({".gitignore": "data/\n", "data/deep/a": "a"})
    project.run("push", ".", "data")
    linked_there(project, project.remote)
    project.run("push", status=3)
    project.run(way, "--force", "data")
    assert pushed(project) == pushed(project) == {}


def test_the_hint_for_what_was_left_out_sends_it_and_names_no_environment(project):
    project.write({"pyvenv.cfg": "", "bin/activate": "", ".gitignore": "z*\n", "z data/a": "1", "sub/": None})
    (hint,) = hints(project.run("push", cwd="sub"))
    project.laptop.sh(hint, cwd="sub")
    assert (project.remote / "z data/a").exists() and not (project.remote / "bin/activate").exists()
