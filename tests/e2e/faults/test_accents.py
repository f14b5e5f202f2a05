"""Names that a Mac stores with their accents as separate characters."""

import os

import pytest

from harness import read_tree
from harness.processes import wait_until

COMPOSED, DECOMPOSED = "\u00e9", "e\u0301"


@pytest.fixture
def mac(project, push):
    project.laptop.sh("git init -q && git config core.precomposeUnicode true")
    push.source_disk(fold=True)
    return push


@pytest.mark.parametrize("spelling", [COMPOSED, DECOMPOSED], ids=["composed", "decomposed"])
@pytest.mark.root
def test_names_are_ignored_and_sent_in_their_composed_form(project, mac, spelling):
    mac.write({".gitignore": f"donn{spelling}es/\n.gitignore\n", f"donn{DECOMPOSED}es/a": "1"})
    mac.write({f"r{DECOMPOSED}sum/caf{DECOMPOSED}": "2"})
    project.run("push")
    assert read_tree(project.remote) == {f"r{COMPOSED}sum/caf{COMPOSED}": "2"}
    project.run("push", f"donn{DECOMPOSED}es")
    assert {f"donn{COMPOSED}es", f"r{COMPOSED}sum"} == set(os.listdir(project.remote)) - {".ccsync"}


@pytest.mark.root
def test_a_watch_composes_the_names_of_saved_files(project, mac):
    project.write({f"r{DECOMPOSED}sum/a": "1"})
    project.laptop.start("push", "--watch")
    wait_until((project.remote / f"r{COMPOSED}sum/a").exists)
    project.write({f"caf{DECOMPOSED}": "2"})
    wait_until((project.remote / f"caf{COMPOSED}").exists)
    assert not (project.remote / f"caf{DECOMPOSED}").exists()


def test_a_disk_that_tells_the_two_spellings_apart_keeps_both(project):
    project.laptop.sh("git init -q && git config core.precomposeUnicode true")
    both = {COMPOSED: "1", DECOMPOSED: "2", f"only{DECOMPOSED}": "3"}
    project.write(both)
    project.run("push")
    assert read_tree(project.remote) == both
