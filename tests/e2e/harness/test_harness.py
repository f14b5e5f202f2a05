"""The harness keeps its own promises, shown with OpenSSH's client so that ccsync plays no part."""

import errno
import os

import pytest

from harness import Link, assert_same_tree, noise, read_tree, write_tree


def ssh(laptop, *args, **options):
    return laptop.command("ssh", "-F", laptop.ssh_config, *args, **options)


def test_commands_run_unprivileged_in_the_clusters_home(laptop, cluster):
    reply = ssh(laptop, "cluster", "pwd; id -un; id -u; touch projects/def-prof/alice/x")
    assert reply.stdout.split() == [str(cluster.home), "alice", str(os.getuid())]
    assert os.getuid() != 0
    assert cluster.sh("stat -c %G projects/def-prof/alice/x").stdout == "def-prof\n"
    assert cluster.logins() == 1


def test_sftp_starts_at_home_and_may_be_all_there_is(laptop, cluster, via):
    reply = laptop.command("sftp", "-F", laptop.ssh_config, "-b-", "cluster", input="pwd\n")
    assert str(cluster.home) in reply.stdout
    assert (ssh(laptop, "cluster", "echo hi", status=None).stdout == "hi\n") == (via == "helper")


@pytest.mark.cluster(access="restricted")
def test_the_wrapper_refuses_with_exit_0(laptop, cluster):
    assert ssh(laptop, "cluster", "id -un").stdout == "alice\n"
    assert ssh(laptop, "cluster", "sh -c true").stdout.startswith("Command rejected by")


@pytest.mark.root
@pytest.mark.cluster(
    password="secret",
    pam="auth required pam_unix.so\n{code}",
    sshd_config="AuthenticationMethods keyboard-interactive",
)
def test_pam_asks_for_a_password_and_a_code(laptop, cluster):
    script = f"#!/bin/sh\ncase $1 in *OATH*) echo {cluster.code(0)};; *) echo secret;; esac\n"
    write_tree(laptop.bin, {"askpass": script})
    ssh(laptop, "cluster", "true", env={"SSH_ASKPASS": "askpass", "SSH_ASKPASS_REQUIRE": "force"})
    assert "Accepted keyboard-interactive/pam" in cluster.log()


@pytest.mark.root
def test_a_small_disk_fills_on_both_sides(laptop, cluster, tmpfs):
    disk = tmpfs(cluster.group_folder, size="64k")
    with pytest.raises(OSError) as raised:
        (disk / "big").write_bytes(bytes(1 << 20))
    assert raised.value.errno == errno.ENOSPC
    assert "No space" in ssh(laptop, "cluster", f"echo 1 >{disk}/more", status=1).stderr


def test_the_relay_counts_round_trips_and_cuts(laptop, cluster, relay):
    laptop.configure_ssh(f"ControlMaster auto\nControlPersist 60\nControlPath {laptop.runtime}/mux")
    ssh(laptop, "cluster", "true")
    script = """coproc ssh -F $CCSYNC_SSH_CONFIG cluster cat
        for _ in $(seq %d); do echo ping >&${COPROC[1]}; read -u ${COPROC[0]}; done; kill $!"""
    with relay.measure() as one:
        laptop.sh(script % 1)
    with relay.measure() as six:
        laptop.sh(script % 6)
    assert (one.round_trips, six.round_trips) == (3, 8)  # two of them open the channel

    before = relay.up
    relay.cut(after=50_000, refuse=True)
    ssh(laptop, "cluster", "cat >/dev/null", input=noise(60_000), status=255)
    assert relay.up == before + 50_000


def test_slurm_runs_a_job_in_the_group_folder(laptop, cluster, slurm):
    folder = cluster.group_folder / "alice"
    slurm.wait(ssh(laptop, "cluster", f"sbatch --parsable -D {folder} -o log --wrap whoami").stdout)
    assert read_tree(folder) == {"log": "alice\n"}


@pytest.mark.parametrize(
    "fault", ["return *(volatile char *)malloc(0) + *((char *)malloc(1) + 9);", "return n << 40;"]
)
def test_a_sanitizer_report_on_the_cluster_fails_the_test(laptop, cluster, fault):
    source = f"#include <stdlib.h>\nint main(int n, char **v) {{ {fault} }}"
    program = cluster.bin / "faulty"
    laptop.command("cc", "-fsanitize=address,undefined", "-xc", "-", "-o", program, input=source)
    with pytest.raises(pytest.fail.Exception, match="Sanitizer|runtime error"):
        ssh(laptop, "cluster", "faulty 2>/dev/null; true")


def test_trees_that_differ_are_told_apart(tmp_path):
    tree = {"a/b": "text", "empty/": None, "link": Link("a")}
    for side in "lr":
        write_tree(tmp_path / side, tree)
    assert read_tree(tmp_path / "l") == tree
    assert_same_tree(tmp_path / "l", tmp_path / "r")
    (tmp_path / "r/a/b").chmod(0o755)
    with pytest.raises(AssertionError, match="a/b"):
        assert_same_tree(tmp_path / "l", tmp_path / "r")
