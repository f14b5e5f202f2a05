"""Accounts with another login shell, or one that prints as it starts."""

import pytest

from harness import write_tree

SHELLS = {"/bin/bash": ".bashrc", "/bin/zsh": ".zshenv", "/bin/tcsh": ".tcshrc", "/bin/dash": ".profile"}
FILES = {"it's a $name!": "1", "d/b": "2"}


@pytest.mark.parametrize(
    "start_up",
    [pytest.param(file, marks=pytest.mark.cluster(shell=shell), id=shell) for shell, file in SHELLS.items()],
)
def test_any_login_shell_gives_the_same_trees(sync, start_up, via):
    sync.begin(FILES)
    if via == "helper":
        write_tree(sync.cluster.home, {start_up: "echo Welcome\n"})
    sync.laptop.run("disconnect")
    sync.write({"d/b": "22"})
    assert sync.run().json()["totals"]["updated"] == 1
    assert bool(sync.cluster.helpers()) == (via == "helper")
