"""`doctor`: each check's finding, and the repair of groups."""

import stat

import pytest
from harness import write_tree


def checks(laptop, *words, status=0):
    answer = laptop.run("doctor", "--json", *words, status=status).json()
    assert answer["ok"] == (status == 0)
    return {check["name"]: check for check in answer["checks"]}


def results(found):
    return {name: check["result"] for name, check in found.items()}


def test_a_healthy_account_passes_every_check(project, laptop, slurm):
    names = ["login", "shell", "helper", "destination", "group", "quota", "trash", "slurm"]
    assert results(checks(laptop)) == dict.fromkeys(names, "ok")


@pytest.mark.parametrize("access", ["sftp", "restricted"])
def test_a_limited_account_skips_what_it_may_not_do(laptop, make_cluster, access):
    make_cluster(access=access, allowed=["/usr/lib/openssh/sftp-server", "echo"])
    laptop.run("init", "cluster")

    found = checks(laptop)
    assert "SFTP alone" in found["helper"]["finding"]
    assert [name for name in found if found[name]["result"] != "ok"] == ["shell", "slurm"]
    assert found["slurm"]["result"] == "skipped"


def test_a_destination_that_cannot_be_made_is_pointed_out(laptop, cluster, via):
    assert "cannot write in /usr" in laptop.run("init", "cluster", "--dest", "/usr/typo/t").stderr
    found = laptop.run("doctor", "--json", status=None).json()["checks"][3]
    assert (found["name"], found["result"]) == ("destination", "warning")


def test_a_failed_login_exits_4_and_skips_the_rest(laptop):
    found = checks(laptop, "-R", "nowhere", status=4)
    assert found.pop("login")["result"] == "failed"
    assert set(results(found).values()) == {"skipped"}


def test_each_problem_comes_with_a_next_step(project, laptop, cluster):
    programs = {
        "squeue": "#!/bin/sh\necho 'Unable to contact slurm controller' >&2; exit 1\n",
        "diskusage_report": "#!/bin/sh\necho '/project (project def-prof) 1GB/1000GB -> 497K/500K'\n",
    }
    write_tree(cluster.bin, programs)
    cluster.sh(f"chmod +x {cluster.bin}/*; chmod g-s projects/def-prof/alice")
    write_tree(cluster.home, {".bashrc": "echo Welcome back\n", ".profile": f"PATH={cluster.bin}:$PATH\n"})

    found = checks(laptop, status=1)
    for name, result, words in (
        ("shell", "warning", "Welcome back"),
        ("group", "failed", "would not pass"),
        ("quota", "warning", "497000 of 500000 files"),
        ("slurm", "failed", "Unable to contact"),
    ):
        assert found[name]["result"] == result and words in found[name]["finding"]
        assert found[name]["next"]
    assert "next: " + found["group"]["next"] in laptop.run("doctor", status=1).stdout


def test_fix_repairs_what_rsync_damaged_and_nothing_else(project, laptop, cluster, slurm, via):
    source = cluster.home / "source"
    write_tree(source, {"sub/deep/a": "1", "private": "2"})
    write_tree(cluster.home, {"outside/b": "3"})
    (source / "private").chmod(0o600)
    (source / "link").symlink_to(cluster.home / "outside")
    cluster.sh(f"chgrp -hR $(id -g) source outside; rsync -a source/ {project.remote}")
    paths = [project.remote, *(project.remote / path for path in "sub sub/deep sub/deep/a private link".split())]
    before = [path.lstat() for path in paths]
    outside = (cluster.home / "outside").stat()

    found = checks(laptop, status=1)["group"]
    assert "3 folders without setgid" in found["finding"] and "--fix" in found["next"]
    assert [path.lstat().st_ctime_ns for path in paths] == [old.st_ctime_ns for old in before]

    assert "repaired" in checks(laptop, "--fix")["group"]["finding"]
    for path, old in zip(paths, before):
        new = path.lstat()
        setgid = stat.S_ISGID if stat.S_ISDIR(old.st_mode) else 0
        assert (new.st_gid, new.st_mode, new.st_mtime_ns) == (cluster.gid, old.st_mode | setgid, old.st_mtime_ns)
    assert (cluster.home / "outside").stat().st_ctime_ns == outside.st_ctime_ns
