"""push --watch."""

import json
import os
import shutil
import signal
import struct
import time
from pathlib import Path

import pytest
from harness import Link, assert_same_tree, read_tree, wait_until, write_tree
from jobs_support import GATE, await_text, script, submit, wrap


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

    def rests(self):
        """True if it does not wake once in longer than the time between two rescans."""
        status = Path(f"/proc/{self.running.pid}/status")
        before = status.read_text().split("voluntary_ctxt_switches", 1)[1]
        time.sleep(0.6)
        return before == status.read_text().split("voluntary_ctxt_switches", 1)[1]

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


def test_a_checkout_of_thousands_of_files_arrives(project, watch):
    project.write({f"pkg{i % 20}/m{i}.py": f"one {i % 7}" for i in range(2000)})
    project.laptop.sh("git init -qb one && git add . && git commit -qm one && git checkout -qb two")
    project.write({f"pkg{i % 20}/m{i}.py": f"two {i % 11}" for i in range(500, 2500)})
    project.laptop.sh("rm pkg0/m?0.py && git add . && git commit -qm two && git checkout -q one")
    watching = watch()
    project.laptop.sh("git checkout -q two")
    expected = read_tree(project.local)
    watching.until(lambda: watching.rests() and read_tree(project.remote) == expected)


def test_a_data_set_removed_in_small_batches_is_held_whole(project, watch, via):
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

    project.run("push", "--delete")
    watching.save("notes", "settled")
    assert read_tree(project.remote) == {"data/": None, "notes": "settled"}


def test_it_rests_while_nothing_in_the_project_changes(project, relay, watch):
    project.write({".gitignore": "*.log\nout/\n", "out/": None})
    watching = watch()
    watching.until(watching.rests)
    pushes = len(watching.pushes())
    with relay.measure() as traffic:
        project.write({"train.log": "1", "out/result": "2"})
        watching.until(watching.rests)
    assert len(watching.pushes()) == pushes
    assert traffic.total < 500  # room for a keep-alive


def test_a_save_takes_few_round_trips_and_does_not_list_the_project(project, relay, watch, via):
    project.write({f"src/part{i % 30}/m{i}.py": str(i) for i in range(300)})
    watching = watch()
    path = "src/part1/m1.py"
    watching.save(path, "first")
    watching.until(lambda: "1 updated" in watching.said())

    pushes = watching.until(lambda: watching.rests() and len(watching.pushes()))
    with relay.measure() as traffic:
        project.write({path: "later"})
        watching.until(lambda: len(watching.pushes()) > pushes)
    assert (project.remote / path).read_text() == "later"
    assert traffic.round_trips <= {"helper": 2, "sftp": 4}[via]
    assert traffic.total < 8000


def test_a_save_is_found_although_the_kernel_dropped_its_event(project, watch):
    project.write({"a": "1", "b": "2", "quiet/c": "3"})
    watching = watch()
    watching.until(watching.rests)
    watching.running.signal(signal.SIGSTOP)
    for i in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 1):
        os.utime(project.local / "ab"[i % 2])
    project.write({"quiet/c": "unannounced"})
    watching.running.signal(signal.SIGCONT)
    watching.arrives("quiet/c", "unannounced")


def test_a_link_in_a_folders_place_waits_for_the_removals_and_is_no_conflict(project, watch):
    project.write({"data/deep/a": "1", "data/b": "2"})
    watching = watch()
    project.laptop.sh("rm -r data && ln -s elsewhere data")
    watching.until(lambda: read_tree(project.remote) == {"data": Link("elsewhere")})
    assert "conflict" not in watching.said()


def test_a_result_that_is_pulled_meanwhile_is_not_pushed_back(project, watch):
    watching = watch()
    project.write_remote({"out/model": "weights"})
    project.run("pull", "out")
    shutil.rmtree(project.remote / "out")
    (project.local / "out/model").touch()
    watching.save("a", "1")
    assert read_tree(project.remote) == {"a": "1"}


def test_what_is_saved_while_the_link_is_down_arrives_later(project, relay, watch, via):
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


def test_named_paths_are_watched_and_so_are_folders_that_were_named_before(project, watch):
    project.write({".gitignore": "data/\n", "data/a": "1", "other": "1"})
    watching = watch("data")
    project.write({"other": "2"})
    watching.save("data/b", "2")
    assert not (project.remote / "other").exists()
    watching.running.signal(signal.SIGTERM)
    watching.running.wait(-signal.SIGTERM)

    watching = watch()
    watching.save("data/a", "3")
    watching.save("data/c", "new in a named folder")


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


def test_it_rescans_a_windows_drive_whose_watches_stay_silent(project, watch):
    project.write({"deep/a": "1"})
    as_9p = f"inject=statfs:poke_exit=@arg2={struct.pack('I', 0x01021997).hex()}"
    silent = "inject=inotify_add_watch:retval=1"
    watching = watch(wrapper=["strace", "-o", os.devnull, "-e", as_9p, "-e", silent])
    watching.save("deep/a", "2")
    watching.save("deep/a", "3")


def test_it_ends_when_the_project_is_gone_and_removes_nothing(project, watch):
    project.write({"a": "1"})
    watching = watch()
    shutil.rmtree(project.local)
    watching.running.wait(1)
    assert read_tree(project.remote) == {"a": "1"}


def test_behind_a_link_only_what_was_named_is_watched(project, watch):
    disk = project.laptop.home / "disk"
    write_tree(disk, {"one": "1", "secret": "key"})
    project.write({"far": Link(str(disk))})
    project.run("push", "far/one")
    watching = watch()
    write_tree(disk, {"secret": "another key"})
    watching.save("far/one", "22")
    watching.save("far/one", "333")
    assert read_tree(project.remote) == {"far/one": "333"}


@pytest.mark.parametrize("edited_first", [False, True])
def test_it_waits_until_five_minutes_after_a_job_has_started(project, slurm, watch, edited_first):
    def three_more_questions():
        count = calls.read_text().count("\n")
        watching.until(lambda: calls.read_text().count("\n") >= count + 3)

    calls = wrap(project.cluster, "squeue")
    project.write({"j.sh": script("echo up >started", GATE), "a.py": "1"})
    job = submit(project, "-H", "j.sh")
    project.write({"a.py": "2"} if edited_first else {})
    watching = watch(wrapper=("env", "CCSYNC_POLL_SECONDS=1"))
    project.write({"a.py": "3"})
    watching.until(lambda: job in watching.said())
    project.write({"new.py": "n"})
    slurm.command("scontrol", "release", job)
    await_text(project.remote / "started", "up")
    three_more_questions()
    assert (project.remote / "a.py").read_text() == "1"
    assert watching.said().count("yet to start") == 1

    wrap(project.cluster, "date", 'echo $(($("$real" +%s) + 300))')
    watching.arrives("a.py", "3")
    watching.arrives("new.py", "n")


def test_saves_under_a_running_job_ask_slurm_once_a_minute(project, slurm, watch):
    calls = wrap(project.cluster, "squeue")
    project.write({"j.sh": script("echo up >started", GATE), "a.py": "0"})
    job = submit(project, "j.sh")
    await_text(project.remote / "started", "up")
    calls.write_text("")
    watching = watch()
    for text in "123":
        watching.save("a.py", text)
    assert calls.read_text().count("\n") == 1 and f"job {job} is running" in watching.said()


def test_saves_go_to_the_destination_that_init_has_given_since(project, watch, via):
    project.write({"a.py": "1", "b.py": "b"})
    watching = watch()
    project.run("init", project.cluster.host, "--dest", "other")
    project.write({"a.py": "2"})
    watching.until(lambda: read_tree(project.cluster.home / "other") == {"a.py": "2", "b.py": "b"})
    assert (project.remote / "a.py").read_text() == "1" and project.cluster.logins() == 1


def test_a_removal_that_failed_is_made_with_the_next_save(project, watch, via):
    project.write({"a.py": "1", "lib/old.py": "old", "lib/b.py": "b"})
    watching = watch()
    (project.remote / "lib").chmod(0o555)
    (project.local / "lib/old.py").unlink()
    watching.until(lambda: "old.py" in watching.said())
    (project.remote / "lib").chmod(0o755)
    watching.save("a.py", "2")
    watching.until(lambda: not (project.remote / "lib/old.py").exists())


def test_a_removal_outlasts_a_push_that_failed_as_a_whole(project, watch):
    project.write({"a.py": "1", "old.py": "old"})
    watching = watch()
    (project.remote / ".ccsync").chmod(0o555)
    (project.local / "old.py").unlink()
    watching.until(lambda: "ccsync:" in watching.said())
    (project.remote / ".ccsync").chmod(0o755)
    watching.save("a.py", "2")
    watching.until(lambda: not (project.remote / "old.py").exists())


def test_nothing_is_sent_while_the_settings_cannot_be_read(project, watch):
    project.write({"a.py": "1"})
    watching = watch()
    config = project.local / ".ccsync/config"
    good = config.read_text()
    config.write_text(good + "[unclosed\n")
    project.write({"a.py": "2"})
    watching.until(lambda: "config" in watching.said())
    assert (project.remote / "a.py").read_text() == "1"
    config.write_text(good)
    watching.save("a.py", "3")
