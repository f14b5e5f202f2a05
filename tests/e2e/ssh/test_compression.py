"""SSH's own compression: for an account without a shell, once its link has proved slow."""

import os
import time

import pytest

from harness import assert_same_tree

TEXT = "".join(f"def step_{n}(model):\n    return model.loss({n})\n" for n in range(20_000))

sftp_only = pytest.mark.cluster(access="sftp")


def push_slowly(project, laptop, relay, *flags):
    project.write({"slow.bin": os.urandom(1_000_000)})
    start = relay.up
    relay.freeze(after=500_000)
    running = laptop.start("push", *flags, cwd=project.local)
    deadline = time.monotonic() + 20
    while relay.up < start + 500_000:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    time.sleep(1.2)
    relay.mend()
    running.wait()


def next_login_compresses(project, relay, name):
    project.run("disconnect")
    project.write({name: name + TEXT})
    before = relay.up
    project.run("push")
    assert_same_tree(project.local, project.remote)
    return relay.up - before < len(TEXT) / 3


@sftp_only
def test_a_slow_link_is_compressed_from_the_next_login(transport, project, laptop, cluster, relay):
    assert not next_login_compresses(project, relay, "first.py")
    logins = cluster.logins()
    push_slowly(project, laptop, relay)
    assert next_login_compresses(project, relay, "second.py")
    assert cluster.logins() == logins + 1


@pytest.mark.cluster(access="sftp", sshd_config="RekeyLimit 1M")
def test_noise_passes_a_compressed_login_both_ways(libssh2_leaks, transport, project, laptop, relay):
    push_slowly(project, laptop, relay)
    assert next_login_compresses(project, relay, "first.py")
    project.write({"up.bin": os.urandom(3_000_000)})
    project.run("push")
    project.write_remote({"down.bin": os.urandom(3_000_000) + TEXT.encode() * 3})
    project.run("pull", "down.bin")
    assert_same_tree(project.local, project.remote)


@pytest.mark.cluster(access="sftp", sshd_config="Compression no")
def test_a_server_may_refuse_it(transport, project, laptop, relay):
    push_slowly(project, laptop, relay)
    assert not next_login_compresses(project, relay, "first.py")


def test_an_account_with_a_shell_is_not_compressed(project, laptop, relay):
    push_slowly(project, laptop, relay)
    assert not list(laptop.home.rglob("compress/*"))
