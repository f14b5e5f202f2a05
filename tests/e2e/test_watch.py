"""push --watch."""

import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest
from harness import assert_same_tree, read_tree, wait_until


class Watch:
    """A running `push --watch --json` whose first push is over."""

    def __init__(self, project, folder, *args, wrapper=()):
        self.project = project
        self._out, self._err = folder / "out", folder / "err"
        argv = [*wrapper, project.laptop.program, "push", "--watch", "--json", *args]
        with self._out.open("w") as out, self._err.open("w") as err:
            self.running = project.laptop.spawn(*argv, stdout=out, stderr=err)
        self.until(lambda: "watching" in self.said())

    def said(self):
        return self._err.read_text()

    def pushes(self):
        return [json.loads(line) for line in self._out.read_text().split("\n")[:-1]]

    def until(self, condition):
        def check():
            assert self.running.process.poll() is None, self.said()
            try:
                return condition()
            except (FileNotFoundError, NotADirectoryError):
                return False

        return wait_until(check)

    def arrives(self, path, text):
        self.until(lambda: (self.project.remote / path).read_text() == text)

    def save(self, path, text):
        self.project.write({path: text})
        self.arrives(path, text)


@pytest.fixture
def watch(project, tmp_path):
    return lambda *args, **options: Watch(project, tmp_path, *args, **options)


def test_saves_moves_and_removals_arrive_until_it_is_interrupted(project, watch, via):
    project.write({".gitignore": "*.log\n", "a.py": "1", "b.py": "b", "old.py": "old"})
    watching = watch()
    assert_same_tree(project.local, project.remote)

    project.laptop.sh("mv a.py a.py~; printf 2 >a.py; rm a.py~; touch .a.py.swp run.log")
    watching.arrives("a.py", "2")
    project.laptop.sh("printf 3 >new; mv new a.py; mkdir -p x/y; mv b.py x/y; rm old.py")
    expected = {".gitignore": "*.log\n", "a.py": "3", "x/y/b.py": "b"}
    watching.until(lambda: read_tree(project.remote) == expected)

    watching.running.signal(signal.SIGINT)
    watching.running.wait(-signal.SIGINT)
    assert len(watching.pushes()) >= 3
    assert project.cluster.logins() == 1


def test_a_checkout_of_more_files_than_are_followed_one_by_one_arrives(project, watch):
    project.write({f"pkg{i % 20}/m{i}.py": f"one {i}" for i in range(400)})
    project.laptop.sh("git init -qb one && git add . && git commit -qm one && git checkout -qb two")
    project.write({f"pkg{i % 30}/m{i}.py": f"two {i}" for i in range(400)})
    project.laptop.sh("git add . && git commit -qm two && git checkout -q one")
    watching = watch()
    project.laptop.sh("git checkout -q two")
    expected = read_tree(project.local)
    watching.until(lambda: read_tree(project.remote) == expected)


def test_a_data_set_removed_in_small_batches_is_held_whole(project, watch):
    data = {f"data/{i}": f"sample {i}" for i in range(40)}
    project.write(data)
    watching = watch()
    for batch in range(8):
        for i in range(5):
            (project.local / f"data/{batch * 5 + i}").unlink()
        time.sleep(0.05)
    watching.save("notes", "saved meanwhile")
    watching.until(lambda: "--delete" in watching.said())
    watching.save("notes", "saved later")
    assert read_tree(project.remote) == {**data, "notes": "saved later"}


def test_it_rests_while_nothing_in_the_project_changes(project, relay, watch):
    project.write({".gitignore": "*.log\nout/\n", "out/": None})
    watching = watch()
    status = Path(f"/proc/{watching.running.pid}/status")

    def sleeps_through(seconds):
        before = status.read_text().split("voluntary_ctxt_switches", 1)[1]
        time.sleep(seconds)
        return before == status.read_text().split("voluntary_ctxt_switches", 1)[1]

    watching.until(lambda: sleeps_through(0.6))
    pushes = len(watching.pushes())
    with relay.measure() as traffic:
        project.write({"train.log": "1", "out/result": "2"})
        watching.until(lambda: sleeps_through(0.6))
    assert len(watching.pushes()) == pushes
    assert traffic.total < 500  # room for a keep-alive


def test_a_save_does_not_list_the_whole_project(project, relay, watch):
    project.write({f"m{i}.py": str(i) for i in range(300)})
    watching = watch()
    watching.save("m1.py", "warm")
    with relay.measure() as traffic:
        watching.save("m2.py", "new")
    assert traffic.total < 4000


def test_what_is_saved_while_the_link_is_down_arrives_later(project, relay, watch):
    watching = watch()
    relay.cut(refuse=True)
    project.write({"a": "offline"})
    watching.until(lambda: "trying again" in watching.said())
    relay.mend()
    watching.arrives("a", "offline")


def test_a_refused_login_is_not_tried_again(project, watch):
    watching = watch()
    project.laptop.configure_ssh("", key=False)
    project.cluster.drop_connections()
    project.write({"a": "1"})
    watching.until(lambda: "ccsync connect" in watching.said())
    project.laptop.configure_ssh("")
    project.write({"b": "2"})
    time.sleep(1.5)
    assert project.cluster.logins() == 1

    project.run("connect")
    project.write({"c": "3"})
    watching.until(lambda: read_tree(project.remote) == {"a": "1", "b": "2", "c": "3"})


def test_a_conflict_is_reported_and_the_watch_goes_on(project, watch):
    project.write({"a": "1"})
    watching = watch()
    project.write_remote({"a": "fixed in vim"})
    project.write({"a": "22"})
    watching.until(lambda: "conflict" in watching.said())
    watching.save("b", "3")
    assert (project.remote / "a").read_text() == "fixed in vim"


def test_named_paths_are_watched_and_so_are_files_once_sent_by_name(project, watch):
    project.write({".gitignore": "data/\n", "data/a": "1", "other": "1"})
    watching = watch("data")
    project.write({"other": "2"})
    watching.save("data/b", "2")
    assert not (project.remote / "other").exists()
    watching.running.signal(signal.SIGTERM)
    watching.running.wait(-signal.SIGTERM)

    watching = watch()
    project.write({"data/c": "never named"})
    watching.save("data/a", "3")
    assert not (project.remote / "data/c").exists()


@pytest.mark.parametrize(
    "failure", ["inotify_add_watch:error=ENOSPC:when=2+", "inotify_init1:error=EMFILE"]
)
def test_it_rescans_where_it_gets_no_events(project, watch, failure):
    project.write({"deep/down/a": "1"})
    strace = ["strace", "-o", os.devnull, "-e", f"inject={failure}"]
    watching = watch(wrapper=strace)
    assert "rescanned" in watching.said()
    watching.save("deep/down/a", "2")
    watching.save("deep/new/b", "3")


def test_it_ends_when_the_project_is_gone_and_removes_nothing(project, watch):
    project.write({"a": "1"})
    watching = watch()
    shutil.rmtree(project.local)
    watching.running.wait(1)
    assert read_tree(project.remote) == {"a": "1"}
