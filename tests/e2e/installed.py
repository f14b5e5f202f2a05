"""What scripts/test-install has installed below $CCSYNC_INSTALLS. Only that script runs these."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest
from harness import Project, assert_same_tree

TOP = Path(os.environ["CCSYNC_INSTALLS"])


@pytest.mark.parametrize("way", ["clone", "deb", "archive", "no helper"])
def test_it_pushes_and_fetches_a_log(way, laptop, cluster, slurm):
    # Through a link, as Homebrew installs it.
    laptop.program = laptop.bin / "ccsync"
    laptop.program.symlink_to(TOP / way / "usr/bin/ccsync")
    project = Project(laptop, cluster)
    project.write({"job.sh": "#!/bin/sh\ncat src/greeting\n", "src/greeting": "hello\n"})

    project.run("push")
    assert_same_tree(project.local, project.remote)
    assert bool(cluster.helpers()) == (way != "no helper")

    job = project.run("submit", "job.sh").stdout.strip()
    log = project.run("pull-logs", job, "--wait").stdout.strip()
    assert (project.local / log).read_text() == "hello\n"


def test_without_a_helper_it_says_how_to_add_one_and_that_works(laptop, cluster):
    laptop.program = Path(shutil.copy(TOP / "no helper/usr/bin/ccsync", laptop.bin))
    assert "prebuilt/ccsync-helper" in laptop.run("ls", "cluster:").stderr

    (archive,) = TOP.glob("dist/*.tar.xz")
    laptop.sh(f"tar -xf {archive} && cp ccsync-*/prebuilt/ccsync-helper {laptop.bin}")
    assert laptop.run("ls", "cluster:").stderr == ""
    assert cluster.helpers()


@pytest.mark.parametrize("way", ["clone", "deb", "archive"])
def test_it_has_a_static_helper_the_manual_completion_and_notices(way, laptop):
    prefix = TOP / way / "usr"
    helper = prefix / "libexec/ccsync/ccsync-helper"

    assert "INTERP" not in laptop.command("readelf", "--segments", helper).stdout
    assert helper.stat().st_size < 3_000_000
    assert "AArch64" in laptop.command("readelf", "--file-header", f"{helper}-aarch64").stdout
    for pattern in ("man/man1/ccsync.1*", "bash-completion/completions/ccsync", "zsh/*/_ccsync"):
        assert list(prefix.glob(f"share/{pattern}")), pattern
    assert (prefix / "share/doc/ccsync/licences/LGPL-2.1").exists()
    if way != "clone":
        assert "librsync=" in (prefix / "share/doc/ccsync/licences/BUILT-WITH").read_text()


@pytest.mark.parametrize("way", ["clone", "deb", "archive"])
def test_it_has_a_one_word_name_for_ssh(way, laptop, cluster):
    assert laptop.command(TOP / way / "usr/bin/ccsync-ssh", "cluster", "id -un").stdout == "alice\n"


def test_the_formula_names_the_archive_and_its_checksum():
    (archive,) = TOP.glob("dist/*.tar.xz")
    formula = (TOP / "dist/ccsync.rb").read_text()

    assert f'url "file://{archive}"' in formula
    assert f'sha256 "{hashlib.sha256(archive.read_bytes()).hexdigest()}"' in formula
    assert "@" not in formula
