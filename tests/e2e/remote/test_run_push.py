"""`run` and the edits that the cluster lacks."""

import os

import pytest
from harness import Link, write_tree


@pytest.fixture
def pushed(project):
    project.write({".gitignore": "data\nlog\n", "a": "1", "b": "1", "link": Link("a"), "data/x": "1"})
    project.run("push", ".", "data")
    return project


def test_push_first_sends_the_edits_and_keeps_the_output_clean(pushed):
    pushed.write({"a": "2"})
    result = pushed.run("run", "--push", "cat", "a")
    assert result.stdout == "2" and "1 updated" in result.stderr and "unsent" not in result.stderr

    pushed.write({"a": "3"})
    assert pushed.run("run", "--push", "--json", "cat", "a").json()["stdout"] == "3"


def test_the_setting_pushes_in_a_project_unless_told_not_to(pushed):
    write_tree(pushed.laptop.home, {".config/ccsync/config": "run_pushes = yes\n"})
    pushed.write({"a": "2"})

    assert "unsent" in pushed.run("run", "--no-push", "true").stderr
    pushed.run("run", "-R", "alice@cluster", "true")
    pushed.run("run", "-R", "cluster", "true", cwd="..")
    pushed.run("run", "--push", "-R", "cluster", "true", cwd="..", status=2)
    pushed.run("run", "--push", "--no-push", "true", status=2)
    pushed.run("shell", input="exit")
    assert (pushed.remote / "a").read_text() == "1"
    assert pushed.run("run", "cat", "a").stdout == "2"


def test_the_command_does_not_run_unless_the_push_succeeds(pushed):
    pushed.write({"a": "here"})
    pushed.write_remote({"a": "there"})

    assert pushed.run("run", "--push", "--json", "touch", "ran", status=3).json()["error"]["status"] == 3
    assert not (pushed.remote / "ran").exists()


def test_a_push_that_jobs_hold_says_how_to_go_on(pushed, slurm):
    pushed.run("submit", "--hold", "--", "true")
    pushed.write({"a": "2"})

    assert "`ccsync push --update-jobs`" in pushed.run("run", "--push", "true", status=3).stderr


@pytest.mark.cluster(sshd_config="MaxSessions 1")
def test_one_session_serves_both(pushed):
    pushed.write({"a": "2"})
    assert pushed.run("run", "--push", "cat", "a").stdout == "2"


def test_each_kind_of_unsent_edit_is_named_and_nothing_else(pushed):
    pushed.write_remote({"result": "1"})
    pushed.run("pull", "result")
    pushed.write({"log": "ignored"})
    os.utime(pushed.local / "a", (1e9, 1e9))
    assert pushed.run("run", "true").stderr == ""

    for line, path in [
        ("printf 2 >a", "a"),
        ("chmod +x a", "a"),
        ("rm b", "b"),
        ("touch new", "new"),
        ("ln -sf new link", "link"),
        ("touch data/y", "data/y"),
        ("echo >result", "result"),
    ]:
        pushed.laptop.sh(line)
        assert f"1 edit is unsent ({path}); `ccsync run --push`" in pushed.run("run", "true").stderr
        assert pushed.run("run", "-q", "true").stderr == ""
        pushed.run("push")
        assert pushed.run("run", "true").stderr == ""


def test_saying_so_costs_no_round_trip(project, relay):
    project.run("push")
    project.write({"a": "1"})
    trips = []
    for remote, folder in (("cluster", "."), ("cluster", "..")) * 2:
        with relay.measure() as traffic:
            said = project.run("run", "-R", remote, "true", cwd=folder).stderr
        assert ("unsent" in said) == (folder == ".")
        trips.append(traffic.round_trips)
    assert min(trips[::2]) <= max(trips[1::2])
