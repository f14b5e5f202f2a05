"""Getting the helper onto the cluster, and doing without it."""

import os
import shutil
from pathlib import Path

import pytest
from logins import set_up

from harness import write_tree


def copies(cluster):
    return sorted((cluster.home / ".cache/ccsync").iterdir())


def assert_falls_back(laptop, words):
    """To SFTP, with one line of explanation, once."""
    first, second = laptop.run("ls", "cluster:"), laptop.run("ls", "cluster:")
    assert "projects" in first.stdout and second.stdout == first.stdout
    assert (len(first.stderr.splitlines()), second.stderr) == (1, "")
    assert "SFTP" in first.stderr and words in first.stderr


def test_it_is_sent_once_and_privately_and_old_ones_are_pruned(laptop, cluster, relay):
    folder = cluster.home / ".cache/ccsync"
    write_tree(folder, {"ccsync-helper-old": "", "ccsync-helper-recent": "", "notes": ""})
    for name in "ccsync-helper-old", "notes":
        os.utime(folder / name, (0, 0))
    laptop.run("ls", "cluster:")
    helper, *others = copies(cluster)
    assert [path.name for path in others] == ["ccsync-helper-recent", "notes"]
    assert helper.read_bytes() == laptop.program.with_name("ccsync-helper").read_bytes()
    assert helper.stat().st_mode & 0o777 == 0o700
    laptop.run("disconnect")
    before = relay.up
    laptop.run("ls", "cluster:")
    assert relay.up - before < 20_000


@pytest.mark.parametrize("damage", ["truncated", "zeroed", "another version", "not executable"])
def test_a_damaged_copy_is_replaced(laptop, cluster, damage):
    laptop.run("ls", "cluster:")
    laptop.run("disconnect")
    [helper] = copies(cluster)
    whole = helper.read_bytes()
    other = b"#!/bin/sh\nprintf '\\nccsync-helper 0 ready\\n'; exec cat\n"
    content = {
        "truncated": whole[:-1],
        "zeroed": whole[:4] + bytes(len(whole) - 4),
        "another version": other.ljust(len(whole), b"#"),
    }
    helper.unlink()
    helper.write_bytes(content.get(damage, whole))
    helper.chmod(0o700 if damage in content else 0o600)
    assert laptop.run("ls", "cluster:").stderr == ""
    assert copies(cluster) == [helper] and helper.read_bytes() == whole and cluster.helpers()


def test_an_upload_that_is_cut_leaves_no_part_behind(laptop, cluster, relay):
    relay.cut(after=100_000)
    write_tree(cluster.home, {"a": "1"})
    laptop.run("cp", "cluster:a", ".")
    assert "sending the helper" not in laptop.run("ls", "cluster:", "-v").stderr
    assert len(copies(cluster)) == 1


def test_commands_that_send_it_together_leave_one_copy(laptop, cluster):
    commands = [laptop.start("ls", "cluster:") for _ in range(4)]
    assert [command.wait().stderr for command in commands] == [""] * 4
    assert len(copies(cluster)) == 1


def test_without_a_helper_in_the_build(laptop, cluster):
    laptop.env["CCSYNC_HELPER"] = laptop.home / "none"
    assert_falls_back(laptop, "no helper")


def test_on_another_processor_nothing_is_sent(laptop, cluster):
    write_tree(cluster.bin, {"uname": "#!/bin/sh\necho Linux riscv64\n"})
    assert_falls_back(laptop, "riscv64")


@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_the_helper_for_the_clusters_processor_is_sent(laptop, cluster, processor):
    """Both are this machine's helper, told apart by what follows its end."""
    helper = (laptop.program.parent / "ccsync-helper").read_bytes()
    laptop.program = Path(shutil.copy(laptop.program, laptop.bin))
    for name in ("x86_64", "aarch64"):
        write_tree(laptop.bin.parent, {f"libexec/ccsync/ccsync-helper-{name}": helper + name.encode()})
    write_tree(cluster.bin, {"uname": f"#!/bin/sh\necho Linux {processor}\n"})

    assert laptop.run("ls", "cluster:").stderr == "" and cluster.helpers()
    assert [copy.read_bytes()[len(helper) :] for copy in copies(cluster)] == [processor.encode()]


def test_a_helper_that_cannot_start(laptop, cluster):
    write_tree(laptop.bin, {"broken": "#!/bin/sh\necho kernel too old >&2; exit 1\n"})
    laptop.env["CCSYNC_HELPER"] = laptop.bin / "broken"
    assert_falls_back(laptop, "kernel too old")


@pytest.mark.root
@pytest.mark.parametrize(
    "disk, words",
    [({"size": "64k"}, "No space"), ({"size": "64m", "options": "noexec"}, "no program may run")],
    ids=["full", "noexec"],
)
def test_a_home_that_cannot_hold_it(laptop, cluster, tmpfs, disk, words):
    (cluster.home / ".cache").mkdir()
    tmpfs(cluster.home / ".cache", **disk)
    assert_falls_back(laptop, words)
    assert copies(cluster) == []


def test_the_setting_turns_it_off_without_a_word(laptop, cluster):
    set_up(laptop, helper="no")
    assert laptop.run("ls", "cluster:").stderr == ""
    assert not (cluster.home / ".cache").exists()


@pytest.mark.cluster(sshd_config="Subsystem other /bin/false")
def test_a_server_without_sftp_needs_the_helper(laptop, cluster):
    assert "projects" in laptop.run("ls", "cluster:").stdout
    set_up(laptop, helper="no")
    assert "does not offer SFTP" in laptop.run("ls", "cluster:", status=1).stderr
