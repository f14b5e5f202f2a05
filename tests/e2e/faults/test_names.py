"""Names that shells, terminals and disks take for something else."""

import os
import re

import pytest

from harness import Link, read_tree

from . import checks
from .sync import conflicts, outcomes

NAMES = [
    " space ", "it's", 'say "x"', "$(touch made)", "`touch made`", "$HOME", "a;touch made", "[a]",
    "*", "?", "{a,b}", "-rf", "--force", "new\nline", "carriage\rreturn", "\x1b[31mred",
    "\x1b]0;title\a", "c1\x9b", "back\\slash", "trailing\\", "%s%n", "~", "#", "!", "host:path",
    "caf\udce9", "\udcff\udcfe", "\u202egpj.exe", "論文", "...", "n" * 255, ".ccsync-notes",
]  # fmt: skip
NFC, NFD = "caf\u00e9", "cafe\u0301"
CONTROL = re.compile(r"[\0-\t\v-\x1f\x7f-\x9f\u202e\udc80-\udcff]")


def test_awkward_names_arrive_as_exact_bytes(sync):
    sync.write({f"{name}/{name}": name for name in NAMES})
    sync.write({f"links/{name}": Link(name) for name in NAMES})
    sync.run("-v")
    sync.write_target({f"{name}/{name}": "theirs" for name in NAMES})
    sync.run("--force", "-v")
    assert sync.trash() == {f"{name}/{name}": "theirs" for name in NAMES}


def test_awkward_names_can_be_named_moved_removed_and_restored(push):
    push.write({name: name for name in NAMES})
    push.run("--", *(f"./{name}" for name in NAMES))
    push.write({"d/": None})
    for name in NAMES:
        (push.source / name).rename(push.source / "d" / name)
    assert set(outcomes(push.run("-v")).values()) == {"moved"}
    push.remove("d")
    push.run("--delete")
    push.laptop.run("restore", "d")
    assert read_tree(push.source / "d") == {name: name for name in NAMES}


def test_awkward_names_can_be_pulled_by_name(pull):
    pull.write({name: name for name in NAMES})
    pull.run("--", *(f"./{name}" for name in NAMES))


COMMANDS = [
    ["status"], ["diff"], ["push", "-n"], ["push", "-v"], ["pull", "-v", "."], ["ls", ":"],
    ["ls", "-l", ":"], ["push", "--force", "-v"], ["restore"], ["restore", "."],
]  # fmt: skip


def conflict_everywhere(push):
    push.write({name: "ours" for name in NAMES} | {"l": Link("/\x1b[2J")})
    push.write_target({name: "theirs" for name in NAMES} | {"l": Link("\x1b[2J")})


def test_names_stay_text_on_a_terminal(push):
    conflict_everywhere(push)
    for command in COMMANDS:
        shown = push.laptop.terminal(*command, env={"NO_COLOR": "1"}).wait(None).stdout
        shown = shown.replace("\r\n", "\n").replace("\r\x1b[K", "")
        shown = shown.replace("\t\n", "\n")  # A diff ends a name that has a space with a tab.
        assert "[31mred" in shown and "new\nline" not in shown, command
        assert not CONTROL.search(shown), command


def test_names_stay_text_in_json(push):
    conflict_everywhere(push)
    for command in COMMANDS:
        result = push.laptop.run(*command, "--json", status=None)
        assert result.json() and "u001B[31mred" in result.stdout.replace("u001b", "u001B"), command
        assert not re.search(r"[\0-\t\v-\x1f]", result.stdout), command


def test_a_tree_too_deep_is_refused_and_the_rest_arrives(sync):
    sync.write({"f": "1"})
    name = "d" * 200
    sync.laptop.sh(f"for i in {{1..25}}; do mkdir {name}; cd {name}; done; echo >f", cwd=sync.source)
    result = sync.laptop.run(sync.way, ".", status=1)
    checks.explained(result, ["too long"])
    assert (sync.target / "f").read_text() == "1"


def test_names_that_differ_only_in_case_or_form_are_kept_apart(sync):
    sync.write({"Out.csv": "1", "out.csv": "2", NFC: "3", NFD: "4", "Dir/a": "5", "dir/a": "6"})
    sync.run()


def test_hard_links_are_not_taken_for_a_clash(sync):
    sync.write({"Out.csv": "1", "out.csv": "1"})
    sync.write_target({"Out.csv": "1"})
    os.link(sync.target / "Out.csv", sync.target / "out.csv")
    sync.run()
    sync.write({"out.csv": "22"})
    sync.run()


def folded(root):
    return sorted((name.lower(), text) for name, text in read_tree(root).items())


@pytest.mark.root
def test_names_that_a_disk_folds_together_are_a_clash(sync):
    sync.target_disk(fold=True)
    sync.write({"Out.csv": "one", "out.csv": "another", "Same": "s", "same": "s", "rest": "r"})
    sync.write({NFC: "one", NFD: "another", f"{NFC}2": "s", f"{NFD}2": "s"})
    losers = conflicts(sync.run(status=3, apart=None, says=["same name"]))
    assert len(losers) == 4
    sync.write(dict.fromkeys(losers, "changed"))
    sync.run("--force", status=3, apart=losers)
    assert sync.trash() == {}


@pytest.mark.root
def test_a_later_name_does_not_replace_the_one_it_folds_to(sync):
    sync.target_disk(fold=True)
    sync.begin({"out.csv": "first"})
    sync.write({"Out.csv": "second"})
    sync.run("--force", status=3, apart=["Out.csv"], says=["Out.csv.*same name"])
    sync.run("--force", "Out.csv", status=3, apart=["Out.csv"], says=["Out.csv.*same name"])
    sync.laptop.sh(re.search("`(.*?)`", sync.run(status=3, apart=["Out.csv"]).stderr)[1])
    assert outcomes(sync.run()) == {"Out.csv.renamed": "new"}


@pytest.mark.root
def test_folders_that_a_disk_folds_together_are_not_merged(sync):
    sync.target_disk(fold=True)
    sync.write({"Run/a": "1", "run/a": "2", "run/b": "3"})
    sync.run(status=3, apart=["run", "run/a", "run/b"], says=["same name"])


@pytest.mark.root
def test_folders_that_differ_in_form_lose_no_file_and_are_reported(pull):
    pull.target_disk(fold=True)
    pull.write({f"{NFC}/a": "1", f"{NFD}/b": "2"})
    pull.laptop.run("pull", ".", status=None)
    assert sorted(read_tree(pull.target).values()) == ["1", "2"]
    pull.run("--force", status=3, apart=None, says=["same name"])


@pytest.mark.root
@pytest.mark.parametrize("side, edited", [("source", False), ("target", False), ("target", True)])
def test_a_rename_that_changes_only_case_leaves_one_file(sync, side, edited):
    getattr(sync, f"{side}_disk")(fold=True)
    sync.begin({"readme": "text", "src/a": "a", "src/b": "b"})
    (sync.source / "readme").rename(sync.source / "README")
    (sync.source / "src").rename(sync.source / "Src")
    if edited:
        sync.write({"README": "more text", "Src/a": "aa"})
    if side == "source":
        sync.run()
        return
    sync.laptop.run(sync.way, ".")
    checks.idle(sync.laptop.run(sync.way, "--json", "."))
    assert folded(sync.target) == folded(sync.source) and sync.trash() == {}


@pytest.mark.root
def test_another_spelling_does_not_lead_into_git_or_ccsync(pull):
    pull.target_disk(fold=True)
    pull.write_target({".git/config": "ours"})
    pull.write({".GIT/config": "theirs", ".CCSync/hooks/post-job": "#!/bin/sh\n", "f": "1"})
    pull.run("--force", apart=None)
    pull.laptop.run("pull", "--force", ".GIT/config", status=2)
    assert (pull.target / ".git/config").read_text() == "ours"
    assert not (pull.target / ".ccsync/hooks/post-job").exists()


@pytest.mark.root
def test_a_link_is_not_written_through_under_another_spelling(pull):
    pull.target_disk(fold=True)
    pull.write({"d/Out": Link(str(pull.laptop.bin))})
    pull.run()
    pull.write({"d/out/ls": "#!/bin/sh\n"})
    pull.run(status=3, apart=["d/out", "d/out/ls"])
    pull.run("d/out/ls", status=3, apart=["d/out", "d/out/ls"])
