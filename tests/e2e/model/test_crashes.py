"""Kills the command, the keeper or the server, or cuts the stream, in a mixed push and a mixed pull.

Each path then holds its old or its new content. The next plain run converges with no conflict, no
litter and no lease, also if the source has changed again meanwhile.

    CCSYNC_SEEDS=500 scripts/test -- -k test_crashes    # that many points in each direction
"""

import random
import re
import signal

import pytest

from harness import Link, noise, processes, read_tree, wait_until, write_tree
from model import disk
from model.crash import Saboteur
from model.rules import is_folder, same
from model.seeds import for_each_seed

BIG, OTHER_BIG = noise(1_100_000, 1), noise(1_200_000, 2)
SYNCED = {
    "edited": "1", "adopted": "a", "lost": "l", "kept": "k", "tool": "t", "link": Link("edited"),
    "gone/file": "g", "old/1": "one", "old/2": "two", "retyped": "r", "data/set": "s", "big": BIG,
    "left": noise(5000, 3), "right": noise(5000, 4),
}  # fmt: skip
CHANGED = {
    "edited": "2", "adopted": "b", "big": BIG[:500_000] + b"inserted" + BIG[500_000:],
    "fresh/big": OTHER_BIG, "fresh/deep/small": "s", "fresh/copy": SYNCED["left"], "empty/": None,
    "left": SYNCED["right"], "right": SYNCED["left"], "retyped/file": "f", "link": Link("tool"),
}  # fmt: skip
CHANGED_AGAIN = ["edited", "adopted", "big", "left", "fresh/big", "fresh/deep/small", "new/1"]
RECORD = ".ccsync/remotes/cluster/record"
LITTER = re.compile(r"lease|.*\.(journal|part)|(record|results|.*\.journal|[0-9a-f]{32})\.\w{6}")


class Scene:
    def __init__(self, project, direction):
        self.project, self.pushing = project, direction == "push"
        self.words = ["push"] if self.pushing else ["pull", "."]
        self.source, self.target = (project.local, project.remote)[:: 1 if self.pushing else -1]

    def set_up(self):
        project, source, target = self.project, self.source, self.target
        disk.start_afresh(project.local, project.remote)
        project.write(SYNCED)
        project.write_remote({"adopted": SYNCED["adopted"]})
        project.run("push")
        for name in ("retyped", "link", "gone"):
            disk.remove(source / name)
        (project.write if self.pushing else project.write_remote)(CHANGED)
        (source / "old").rename(source / "new")
        (source / "tool").chmod(0o755)
        if self.pushing:
            (source / "data").rename(source / "moved")
            (source / "data").symlink_to("moved")
        (target / "lost").unlink()
        (target / "kept").write_text("the target's edit")
        (target / "own").write_text("only the target has it")
        self.before = disk.read(target)

    def check_old_or_new(self):
        now, new = disk.read(self.target), disk.read(self.source)
        for path in now.keys() | self.before.keys():
            old, found = self.before.get(path), now.get(path)
            may_be_missing = path not in new or is_folder(old) != is_folder(new[path])
            if not path.endswith(".part") and not (found is None and may_be_missing):
                assert same(found, old) or same(found, new.get(path)), f"{path} is neither"

    def change_again(self, chance):
        for name in chance.sample(CHANGED_AGAIN, chance.choice([0, 0, 2, 5])):
            path, how = self.source / name, chance.choice(["edit", "undo"])
            if how == "edit":
                path.write_bytes(b"!" + path.read_bytes()[1:])
            elif name in self.before:
                path.write_bytes(self.before[name].content.encode("latin-1"))
            elif self.pushing:
                path.unlink()

    def check_converges(self):
        self.project.run(*self.words)
        expected = ({} if self.pushing else self.before) | disk.read(self.source)
        expected |= {name: self.before[name] for name in ("kept", "own")}
        assert not (wrong := disk.differences(disk.read(self.target), expected)), wrong

        saved = {(path, node.content) for path, node in disk.read_trash(self.target)}
        for name in ("adopted", "gone/file") if self.pushing else ("adopted", "edited", "big"):
            old = self.before[name]
            assert same(expected.get(name), old) or (name, old.content) in saved, f"{name} is lost"
        state = [*self.project.local.glob(".ccsync/**/*"), *self.project.remote.glob(".ccsync/*")]
        assert not (litter := [path.name for path in state if LITTER.fullmatch(path.name)]), litter
        items = self.project.run(*self.words, "--json").json()["items"]
        assert [(item["path"], item["outcome"]) for item in items] == [("kept", "kept")]

    def check_results_stay_here(self):
        disk.remove(self.project.remote / "fresh")
        items = self.project.run("status", "--json").json()["items"]
        assert not [item for item in items if item["path"].startswith("fresh")]


@pytest.mark.parametrize("direction", ["push", "pull"])
def test_the_next_run_converges(project, relay, via, direction):
    scene = Scene(project, direction)
    saboteur = Saboteur(project, relay, scene.words)
    scene.set_up()
    saboteur.rehearse()
    scene.check_converges()

    def crash(seed):
        chance, blow = random.Random(seed), None
        while blow is None:
            scene.set_up()
            blow = saboteur.strike(chance)
        try:
            assert blow[1].returncode != 3, "a false conflict"
            wait_until(processes.all_asleep)
            scene.check_old_or_new()
            scene.change_again(chance)
            scene.check_converges()
            if not scene.pushing:
                scene.check_results_stay_here()
        except (AssertionError, pytest.fail.Exception) as failure:
            raise AssertionError(f"{blow[0]}\n{blow[1]}\n{failure}") from None

    for_each_seed(16, crash, via)


def kill_at_rename(project, number, file, *words):
    """Kills the command at its `number`th rename, which was to replace `file` of its own state."""
    inject = f"inject=/^rename(at)?$:signal=KILL:when={number}"
    trace = ["strace", "-o", "/dev/null", "-e", inject]
    project.laptop.command(*trace, project.laptop.program, *words, status=-signal.SIGKILL)
    assert list(project.local.glob(f"{file}.??????"))


def test_a_killed_push_of_a_named_link_does_not_make_a_plain_one_send_the_link(project, via):
    project.run("push")
    write_tree(project.laptop.home, {"big/set": "1"})
    project.write({"data": Link("../big")})
    kill_at_rename(project, 2, RECORD, "push", "data")
    assert project.run("push", "--json").json()["items"] == []
    project.run("push", "data")
    assert read_tree(project.remote) == {"data/set": "1"}


def test_the_clusters_fix_is_not_dropped_after_a_killed_move(project, via):
    project.write({"old": "mine"})
    project.run("push")
    project.write_remote({"old": "their fix"})
    project.run("pull", "old")
    (project.local / "old").rename(project.local / "new")
    kill_at_rename(project, 1, RECORD, "push")
    project.write({"new": "mine again"})
    project.run("push")
    assert [node.content for _, node in disk.read_trash(project.remote)] == ["their fix"]
    assert not list(project.local.glob(f"{RECORD}.*"))


def test_a_killed_push_does_not_forget_another_checkouts(project, make_laptop, via):
    project.write({"f": "1"})
    project.run("push")
    desktop = make_laptop("desktop")
    desktop.sh("printf 1 >f; git init -q; git add f")
    desktop.run("init", "cluster", "--group", project.cluster.group)
    desktop.run("push")
    desktop.sh("rm f")
    desktop.run("push")
    project.write({"new": "n"})
    kill_at_rename(project, 2, RECORD, "push")
    project.run("push", status=3)
    assert read_tree(project.remote) == {"new": "n"}


def test_the_unfinished_list_of_results_of_a_killed_pull_is_swept(project):
    project.write_remote({"result": "r"})
    kill_at_rename(project, 3, ".ccsync/results", "pull", "result")
    project.run("pull", "result")
    assert [path.name for path in project.local.glob(".ccsync/results.*")] == ["results.lock"]
