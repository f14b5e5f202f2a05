"""Edits travel with the first question, and arrive only if its answer would have allowed them."""

import os

import pytest

from harness import noise, read_tree, write_tree
from sync.wire import measure_push


@pytest.fixture
def pushed(project, relay):
    """Enough files for the helper to keep their list."""
    project.write({f"src/{n}.py": f"old {n}" for n in range(100)})
    project.run("push")
    return project


def test_edits_take_one_round_trip_and_keep_the_previous_version(pushed, relay):
    for text in ("new 1", "mid 1", "a longer one"):
        pushed.write({f"src/{n}.py": f"{text} {n}" for n in range(3)})
        assert measure_push(pushed, relay).round_trips == 1
    assert "old 1" in read_tree(pushed.remote / ".ccsync/previous").values()
    pushed.write({"src/1.py": "last"})
    assert "1 updated" in pushed.run("push").stderr
    assert "up to date" in pushed.run("push").stderr


def test_the_push_after_a_first_one_hears_of_no_file(pushed, relay):
    assert measure_push(pushed, relay).down < 1000


@pytest.mark.parametrize("pushes", [0, 2], ids=["dated", "in-doubt"])
def test_an_edit_on_the_cluster_is_not_replaced(pushed, pushes):
    for n in range(pushes):
        pushed.write({"src/1.py": f"two {n}"})
        pushed.run("push")
    (pushed.remote / "src/1.py").write_text("their")
    pushed.write({"src/1.py": "mine", "src/2.py": "mine too"})
    assert "src/1.py" in pushed.run("push", status=3).stderr
    assert (pushed.remote / "src/1.py").read_text() == "their"
    assert (pushed.remote / "src/2.py").read_text() == "mine too"


@pytest.mark.parametrize(
    ("link", "text", "status"), [("lease", "ccsync-1-other", 3), ("owner", "ccsync-9-other", 2)]
)
def test_nothing_is_written_after_a_stranger(pushed, link, text, status):
    (pushed.remote / ".ccsync" / link).unlink(missing_ok=True)
    (pushed.remote / ".ccsync" / link).symlink_to(text)
    pushed.write({"src/1.py": "mine"})
    pushed.run("push", status=status)
    assert (pushed.remote / "src/1.py").read_text() == "old 1"


def test_nothing_is_written_through_a_new_link_to_tape(pushed, cluster):
    tape = cluster.home / "nearline/def-prof/alice/moved"
    cluster.sh(f"mv {pushed.remote} {tape} && ln -s {tape} {pushed.remote}")
    pushed.write({"src/1.py": "mine"})
    assert "which is tape" in pushed.run("push", status=2).stderr
    assert (tape / "src/1.py").read_text() == "old 1"


def test_the_rest_of_the_answer_still_counts_when_the_helper_has_lost_its_list(pushed, relay):
    measure_push(pushed, relay)
    os.remove(pushed.remote / ".ccsync/expected")
    os.remove(pushed.remote / "src/7.py")
    write_tree(pushed.local, {"src/1.py": noise(600_000)})
    measure_push(pushed, relay)


def test_edits_of_larger_files_travel_as_deltas_in_that_round_trip(pushed, relay):
    files = {f"data{n}": noise(200_000, seed=n) for n in range(3)}
    pushed.write(files)
    pushed.run("push")
    for edit in (b"one", b"another"):
        pushed.write({name: data[:90_000] + edit + data[90_000:] for name, data in files.items()})
        traffic = measure_push(pushed, relay)
        assert traffic.round_trips == 1 and traffic.total < 50_000
