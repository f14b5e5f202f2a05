"""The browser, in a tmux of its own."""

import os
import re
import shlex

import pytest
from harness import Link, noise, read_tree, wait_until, write_tree


class Screen:
    def __init__(self, laptop, *args, env=None):
        self.laptop = laptop
        line = shlex.join([str(laptop.program), "browse", *args]) + "; echo ended with $?; exec cat"
        self.tmux("new-session", "-d", "-x", 100, "-y", 24, line, env={"SHELL": "/bin/sh", **(env or {})})

    def tmux(self, *args, **options):
        socket = self.laptop.runtime / "tmux"
        return self.laptop.command("tmux", "-u", "-f", "/dev/null", "-S", socket, *args, **options).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def text(self):
        return self.tmux("capture-pane", "-p")

    def expect(self, pattern, present=True):
        try:
            wait_until(lambda: bool(re.search(pattern, self.text(), re.M)) == present)
        except (AssertionError, pytest.fail.Exception):
            pytest.fail(f"{'no' if present else 'still'} {pattern!r} in\n{self.text()}")

    def pick(self, name):
        self.press("/", name, "Enter")
        self.expect(rf"1 of 1, (loading, )?filter {re.escape(name[:5])}")

    def quit(self):
        self.expect("x stop", present=False)
        self.press("q")
        self.expect("ended with 0")


def test_copying_renaming_and_deleting(laptop, cluster, via):
    write_tree(laptop.project, {"src/a.py": "1", "same": "mine"})
    write_tree(cluster.scratch, {"1.out": "x", "2.out": "y", "same": "theirs"})
    screen = Screen(laptop, "cluster:")
    screen.expect(r"scratch@/")
    screen.pick("scratch")
    screen.press("Enter")
    screen.expect(r"cluster: ~/scratch.*\n.*1\.out")

    screen.press("Space", "Space", "c")
    screen.expect(r"2 files copied")
    screen.expect(r"^  2\.out")
    screen.press("c")
    screen.expect(r"Copy over same on this laptop\?")
    screen.press("n", "Tab", "Home", "c")
    screen.expect(r"src/.*src/")
    screen.press("Tab", "n", "made", "Enter")
    screen.expect(r"made/")
    screen.press("r", "C-u", "日本語", "Enter")
    screen.expect(r"日本語/")
    screen.pick("1.out")
    screen.press("r", "C-u", "same", "Enter")
    screen.expect(r"did not move")
    screen.press("d")
    screen.expect(r"Delete 1\.out from cluster for good\?")
    screen.press("y")
    screen.expect(r"0 of 0")
    screen.quit()

    assert read_tree(cluster.scratch) == {"2.out": "y", "same": "theirs", "src/a.py": "1", "日本語/": None}
    assert read_tree(laptop.project) == {"1.out": "x", "2.out": "y", "same": "mine", "src/a.py": "1"}
    assert cluster.logins() == 1


def test_nothing_is_copied_into_a_git_folder(laptop, cluster):
    write_tree(laptop.project, {".git/hooks/": None})
    write_tree(cluster.scratch, {"pre-commit": "#!x"})
    screen = Screen(laptop, "cluster:scratch")
    screen.expect(r"pre-commit")
    screen.press("Tab", "o", ".git/hooks", "Enter")
    screen.expect(r"this laptop: .*\.git/hooks")

    screen.press("Tab", "c")

    screen.expect(r"nothing was copied")
    screen.quit()
    assert os.listdir(laptop.project / ".git/hooks") == []


def test_an_edit_lets_nobody_new_read_the_file(laptop, cluster, via):
    write_tree(cluster.scratch, {"notes": "one\n"})
    write_tree(laptop.bin, {"edit": '#!/bin/sh\necho two >>"$1"\n'})
    cluster.sh("chmod 600 scratch/notes; setfacl -m u:12345:r scratch/notes")
    screen = Screen(laptop, "cluster:scratch", env={"EDITOR": "edit"})
    screen.expect(r"1 of 1")
    screen.press("e")
    screen.expect(r"saved|narrower")
    screen.quit()
    acl = laptop.command("getfacl", "-cn", cluster.scratch / "notes").stdout.split()
    assert "group::---" in acl and ("user:12345:r--" in acl) == (via == "helper")
    assert (cluster.scratch / "notes").read_text() == "one\ntwo\n"


def test_without_a_chosen_editor_the_systems_default_opens(laptop, cluster):
    write_tree(cluster.scratch, {"notes": "one\n"})
    write_tree(laptop.bin, {name: f'#!/bin/sh\necho {name} >>"$1"\n' for name in ("sensible-editor", "nano", "vi")})
    screen = Screen(laptop, "cluster:scratch", env={"EDITOR": None, "VISUAL": None})
    screen.expect(r"1 of 1")
    screen.press("e")
    screen.expect(r"saved")
    screen.quit()
    assert (cluster.scratch / "notes").read_text() == "one\nsensible-editor\n"


def test_following_and_editing(laptop, cluster, via):
    write_tree(cluster.scratch, {"log": "".join(f"line {n}\n" for n in range(99999)), "run.sh": "#!one\n", "to": Link("run.sh")})
    meanwhile = laptop.home / "meanwhile"
    write_tree(laptop.bin, {"edit": f'#!/bin/sh\necho "$1" >>"$2"\n! test -e {meanwhile} || . {meanwhile}\n'})
    screen = Screen(laptop, "cluster:scratch", env={"EDITOR": "edit two"})
    screen.expect(r"1 of 3")

    screen.press("Enter")
    screen.expect(r"^line 0$")
    screen.press("f")
    screen.expect(r"^line 99998$")
    with (cluster.scratch / "log").open("a") as log:
        log.write("\033]0;title\a done\n")
    screen.expect(r"^\\x1b\]0;title\\x07 done$")

    screen.press("q", "End", "e")
    screen.expect(r"saved to")
    script = cluster.scratch / "run.sh"
    assert script.read_text() == "#!one\ntwo\n" and os.access(script, os.X_OK)

    meanwhile.write_text(f"cp -p {script} {laptop.home}/was; echo '#!ONE' 1<>{script}; touch -r {laptop.home}/was {script}")
    screen.press("e")
    screen.expect(r"changed on cluster while you edited")
    screen.quit()
    assert script.read_text() == "#!ONE\ntwo\n"
    assert list(read_tree(laptop.home / ".local/state/ccsync/drafts").values()) == ["#!one\ntwo\ntwo\n"]


def test_a_project_is_marked(project, laptop):
    project.write({"changed": "1", "deep/both": "1", "edited": "1", "same": "1"})
    project.run("push")
    project.write({"changed": "22", "deep/both": "22"})
    project.write_remote({"deep/both": "333", "edited": "333", "result": ""})
    screen = Screen(laptop)
    for row in [r"^! deep/.*! deep/", r"^M changed.*M changed", r"^E edited.*E edited", r"> result", r"^  same"]:
        screen.expect(row)
    screen.quit()
    assert (project.remote / "changed").read_text() == "1"


def test_the_panes_stay_usable_while_a_copy_is_stalled(laptop, cluster, relay):
    write_tree(laptop.project, {"d/inner": "", "big": noise(16_000_000)})
    screen = Screen(laptop, "cluster:scratch")
    screen.expect(r"1 of 2.*0 of 0$")
    relay.freeze(after=4_000_000)
    screen.press("Tab", "End", "c")
    screen.expect(r"MB of 16\.0 MB")
    screen.press("Home", "Enter")
    screen.expect(r"inner")
    screen.press("q")
    screen.expect(r"Stop it and quit\?")
    screen.press("n", "x", "Left")
    screen.expect(r"^  big")
    relay.mend()
    screen.expect(r"cancelled")
    screen.quit()
    assert not (cluster.scratch / "big").exists()


def test_a_huge_folder_wide_names_and_a_resize(laptop, cluster):
    first = cluster.scratch / ("日本語のとても長い名前" * 3 + ".txt")
    first.touch()
    for number in range(100_000):
        if number % 50_000 == 0:  # Names for one file are the quickest to make, up to a limit.
            seed = cluster.scratch / f".{number}"
            seed.touch()
        os.link(seed, f"{cluster.scratch}/f{number:06}")
    screen = Screen(laptop, "cluster:scratch", env={"COLUMNS": "100", "LINES": "24"})
    screen.expect(r"1 of 100001")
    screen.press("End")
    screen.expect(r"日本語.*….*名前\.txt +0 B")
    for columns, rows in [(5, 2), (1, 1), (40, 10)]:
        screen.tmux("resize-window", "-x", columns, "-y", rows)
    screen.expect(r"\Acluster: ~/scratch\n(.*\n){6}.*\.txt +0 B\n100001 of 100001")
    screen.pick("f054321")
    screen.quit()


def test_odd_names_guards_and_a_lost_link(laptop, cluster, relay, via):
    write_tree(laptop.project, {"d/a": "1"})
    write_tree(cluster.home, {"z\033[2J\n\udcff": ""})
    screen = Screen(laptop, "cluster:")
    screen.expect(re.escape(r"z\x1b[2J\x0a\xff"))
    screen.pick("projects")
    screen.press("d", "y")
    screen.expect(r"will not remove")

    relay.cut()
    screen.press("o", "scratch", "Enter")
    screen.expect(r"cluster: ~/scratch")
    screen.press("Tab", "c")
    screen.expect(r"on scratch")
    screen.press("Tab", "o", "~/nearline/def-prof/alice", "Enter")
    screen.expect(r"cluster: ~/nearline")
    screen.press("Tab", "c")
    screen.expect(r"tape")
    screen.quit()
    assert read_tree(cluster.scratch) == {"d/a": "1"}
    assert read_tree(cluster.home / "nearline/def-prof/alice") == {}


@pytest.mark.cluster(sshd_config="MaxSessions 1")
def test_one_session_is_enough(project, laptop, via):
    project.write({"a": "1"})
    screen = Screen(laptop)
    screen.expect(r"`ccsync\s+push`\s+makes\s+it")
    project.run("push")
    project.write_remote({"result": "2"})
    screen.press("R")
    screen.expect(r"> result")
    screen.press("End", "c")
    screen.expect(r"^  result")
    screen.quit()


def test_it_needs_a_terminal(laptop, cluster):
    assert "terminal" in laptop.run("browse", "cluster:", status=2).stderr
    assert cluster.logins() == 0


def test_what_is_copied_over_edited_or_deleted_in_a_project_can_be_restored(project, laptop, via):
    project.write({"d/both": "1", "d/edit": "old", "d/gone/inner": "g"})
    project.run("push")
    project.write({"d/both": "mine"})
    project.write_remote({"d/both": "theirs", "d/gone/result": "weeks"})
    write_tree(laptop.bin, {"edit": '#!/bin/sh\necho new >"$1"\n'})
    screen = Screen(laptop, env={"EDITOR": "edit"})
    screen.expect(r"! d/.*! d/")
    screen.press("Enter", "Tab", "Enter")
    screen.expect(r"! both.*! both")
    screen.pick("both")
    screen.press("c")
    screen.expect(r"edited there; the edit goes to the trash")
    screen.press("y")
    screen.expect(r"1 file copied")
    screen.press("Tab")
    screen.pick("edit")
    screen.press("e")
    screen.expect(r"saved edit")
    screen.pick("gone")
    screen.press("d")
    screen.expect(r"Move gone to the trash")
    screen.press("y")
    screen.expect(r"0 of 0")
    screen.quit()
    assert read_tree(project.remote) == {"d/both": "mine", "d/edit": "new\n"}
    project.run("restore", "d")
    expected = {"both": "theirs", "edit": "old", "gone/inner": "g", "gone/result": "weeks"}
    assert read_tree(project.local / "d") == expected
