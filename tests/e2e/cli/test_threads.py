"""Work that keeps every kind of worker thread busy at once. CI repeats it under ThreadSanitizer."""

import os
import shutil

import pytest

from harness import Link, assert_same_tree, noise, read_tree, write_tree


def spread(version, count=240):
    """Small files in many folders, with one for each kind of delta."""
    tree = {f"src/d{n % 24}/e{n % 5}/f{n}": f"{n} {version}" for n in range(count)}
    edit = f"{version}".encode()
    return tree | {"mid": noise(300_000) + edit, "large": edit + noise(3_000_000)}


def test_pushes_that_add_edit_move_copy_and_remove(project, via):
    rules = {f"src/d{n}/.gitignore": "*.o\n" for n in range(24)}
    project.write(spread(1) | rules | {"link": Link("src"), "empty/": None})
    project.laptop.sh("git init -q; git add src/d1")
    project.write({f"src/d{n}/a.o": "" for n in range(24)})
    project.run("push")

    project.write(spread(2, count=100))
    project.write_remote({f"src/d{n}/e{n % 5}/f{n}": "edited there" for n in range(12)})
    (project.local / "src/d20").rename(project.local / "moved")
    shutil.copytree(project.local / "src/d21", project.local / "copied")
    shutil.rmtree(project.local / "src/d22")
    for path in project.local.glob("src/d23/*/*"):
        path.chmod(0o755)
    project.run("push", "--force")
    assert_same_tree(project.local, project.remote, ignore=["a.o"])

    project.run("restore", "src/d22")
    assert len(list(project.local.glob("src/d22/*/*"))) == 10


def test_pulls_that_replace_what_was_edited(project, via):
    project.write_remote(spread(1))
    project.run("pull", "*")
    project.write(spread("here", count=50))
    project.write_remote(spread(2, count=100))
    project.run("pull", "--force", "*")
    assert_same_tree(project.local, project.remote)


def test_copies_both_ways_and_over_equal_files(laptop, cluster, via):
    write_tree(laptop.project, spread(1) | {"src/loop": Link("."), "src/to": Link("d1")})
    laptop.run("cp", "-r", "src", "large", "cluster:scratch/", status=1)
    for name in ("loop", "to"):
        (laptop.project / "src" / name).unlink()
    for path in laptop.project.glob("src/*/*/*"):
        os.utime(path, (1e9, 1e9))
    laptop.run("cp", "-r", "src", "large", "cluster:scratch/")
    laptop.run("cp", "-rp", "cluster:scratch/src", laptop.home / "back")
    assert_same_tree(laptop.project / "src", laptop.home / "back", ignore=["to", "loop"])
    laptop.run("rm", "-r", "cluster:scratch/src")
    assert not (cluster.scratch / "src").exists()


def test_workers_that_meet_closed_folders_and_files(project):
    project.write(spread(1))
    project.run("push")
    project.write(spread(2))
    for n in range(0, 24, 3):
        (project.local / f"src/d{n}").chmod(0)
        (project.local / f"src/d{n + 1}/e{(n + 1) % 5}/f{n + 1}").chmod(0)
        (project.remote / f"src/d{n + 2}/e{(n + 2) % 5}").chmod(0o555)
    assert "denied" in project.run("push", status=1).stderr
    assert (project.remote / "src/d1/e0/f25").read_text() == "25 2"


@pytest.mark.root
@pytest.mark.parametrize("command", ["push", "pull"])
def test_workers_that_fill_the_disk(project, tmpfs, command):
    source, target = (project.local, project.remote)[:: 1 if command == "push" else -1]
    files = {f"d{n % 20}/f{n}": noise(20_000, seed=n) for n in range(200)}
    write_tree(source / "data", files)
    tmpfs(target / "data")
    assert "no space" in project.run(command, "data", status=1).stderr
    arrived = {name: text for name, text in read_tree(target / "data").items() if text is not None}
    assert arrived and all(os.fsencode(text) == files[name] for name, text in arrived.items())


def test_workers_whose_link_is_cut(project, relay):
    project.write({f"d{n % 20}/f{n}": noise(20_000, seed=n) for n in range(200)})
    relay.cut(after=2_000_000)
    project.run("push")
    assert relay.tripped.is_set()
    assert_same_tree(project.local, project.remote)


def test_signs_of_life_during_a_slow_program_do_not_disturb_its_output(laptop, cluster):
    row = "/project (group def-prof) 123GB/1000GB 1K/500K"
    write_tree(cluster.bin, {"diskusage_report": f"#!/bin/sh\necho '{row}'\n"})
    write_tree(cluster.home, {".profile": f"PATH={cluster.bin}:$PATH\n"})
    laptop.run("init", "cluster")
    write_tree(cluster.bin, {"diskusage_report": f"#!/bin/sh\nsleep 5.5\necho '{row}'\n"})
    assert "123 GB" in laptop.run("doctor", status=None).stdout
