"""Large transfers over a long link, where one channel's window is the limit."""

import queue
import signal
import socket
import threading
import time
from contextlib import suppress

import pytest

from harness import Project, assert_same_tree, noise, wait_until


class LongLink:
    """Serves one connection to the cluster, and holds each answer back for `delay` seconds."""

    def __init__(self, sandbox, cluster):
        self.delay = 0.0
        self._keep = sandbox.cleanup.enter_context
        listener = self._keep(socket.create_server(("127.0.0.1", 0)))
        cluster.add_alias(cluster.host, listener.getsockname()[1])
        self._start(self._serve, listener, cluster.port)

    @staticmethod
    def _start(work, *args):
        def run():
            with suppress(OSError):
                work(*args)

        threading.Thread(target=run, daemon=True).start()

    def _serve(self, listener, port):
        near = self._keep(listener.accept()[0])
        far = self._keep(socket.create_connection(("127.0.0.1", port)))
        answers = queue.SimpleQueue()
        self._start(self._hold, far, answers)
        self._start(self._deliver, answers, near)
        while data := near.recv(1 << 20):
            far.sendall(data)

    def _hold(self, far, answers):
        try:
            while data := far.recv(1 << 20):
                answers.put((time.monotonic() + self.delay, data))
        finally:
            answers.put(None)

    @staticmethod
    def _deliver(answers, near):
        for due, data in iter(answers.get, None):
            time.sleep(max(0, due - time.monotonic()))
            near.sendall(data)


def push_until(project, link, words):
    """Pushes a large file. The link is long until ccsync has said `words`."""
    project.write({"big": noise(96 << 20)})
    link.delay = 0.5
    push = project.laptop.start("push", "-v")
    assert any(words in line for line in push.process.stderr)
    link.delay = 0.0
    push.wait()
    assert_same_tree(project.local, project.remote)


def test_a_large_upload_spreads_over_channels_that_stay_warm(sandbox, laptop, cluster, transport):
    link = LongLink(sandbox, cluster)
    project = Project(laptop, cluster)
    push_until(project, link, b"sending over 2 channels")
    sessions = cluster.log().count("Starting session")
    project.write({"small": "1"})
    project.run("push")
    assert_same_tree(project.local, project.remote)
    assert len(cluster.helpers()) >= 2 and cluster.log().count("Starting session") == sessions


def pull_until(project, link, words):
    """Starts to pull a large file, and returns once ccsync has said `words`."""
    project.remote.mkdir(parents=True, exist_ok=True)
    (project.remote / "big").write_bytes(noise(96 << 20))
    link.delay = 0.5
    pull = project.laptop.start("pull", "-v", "big")
    assert any(words in line for line in pull.process.stderr)
    link.delay = 0.0
    return pull


def test_a_large_download_spreads_over_channels_that_stay_warm(sandbox, laptop, cluster, transport):
    link = LongLink(sandbox, cluster)
    project = Project(laptop, cluster)
    pull_until(project, link, b"receiving over 2 channels").wait()
    assert_same_tree(project.local, project.remote)
    helpers = set(cluster.helpers())
    assert len(helpers) >= 2
    (project.local / "big").unlink()
    pull_until(project, link, b"receiving over 2 channels").wait()
    assert_same_tree(project.local, project.remote)
    assert helpers <= set(cluster.helpers())


def test_a_spread_download_that_is_killed_leaves_no_helper_and_resumes(sandbox, laptop, cluster):
    link = LongLink(sandbox, cluster)
    project = Project(laptop, cluster)
    pull = pull_until(project, link, b"receiving over 2 channels")
    pull.signal(signal.SIGKILL)
    pull.wait(None)
    wait_until(lambda: not cluster.helpers())
    project.run("pull", "big")
    assert_same_tree(project.local, project.remote)


@pytest.mark.cluster(sshd_config="MaxSessions 1")
def test_it_goes_on_over_one_channel_where_no_more_are_allowed(sandbox, laptop, cluster):
    link = LongLink(sandbox, cluster)
    push_until(Project(laptop, cluster), link, b"no further channel")
    assert cluster.logins() == 1
