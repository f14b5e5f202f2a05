"""Large transfers over a long link, where one channel's window is the limit."""

import signal

import pytest

from harness import Project, assert_same_tree, noise, wait_until
from long_link import LongLink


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
