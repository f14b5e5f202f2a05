"""What the file commands cost on the wire, with a warm keeper."""

import os

import pytest
from harness import assert_same_tree, noise, write_tree

MB = 1_000_000

# In order: the most round trips through the helper, and through SFTP alone.
BUDGETS = [
    ("cp a cluster:scratch/", 2, 4),
    ("cp a cluster:scratch/", 2, 5),
    ("cp cluster:scratch/a b", 2, 4),
    ("cp -r tree cluster:scratch/", 2, 6),
    ("cp -r tree cluster:scratch/", 2, 5),
    ("cp -r cluster:scratch/tree back", 2, 8),
    ("cp cluster:old cluster:second", 3, 6),
    ("ls cluster:scratch", 1, 3),
    ("ls -l cluster:scratch", 2, 3),
    ("ls cluster:scratch/a", 1, 1),
    ("ls cluster:scratch/a*", 1, 3),
    ("mkdir cluster:scratch/new", 1, 2),
    ("mv cluster:scratch/a cluster:scratch/new", 3, 5),
    ("rm cluster:scratch/new/a", 2, 3),
    ("rm -r cluster:scratch/tree", 3, 8),
]


def test_round_trips_do_not_follow_the_number_of_files(laptop, cluster, relay, via):
    write_tree(laptop.project, {"a": "1", **{f"tree/{n % 9}/{n}": f"{n}" for n in range(358)}})
    laptop.run("cp", "a", "cluster:")
    write_tree(cluster.home, {"old": "1"})
    os.utime(cluster.home / "old", (0, 1_500_000_000))
    laptop.run("cp", "cluster:old", "cluster:warm")
    over = []
    for words, helper, sftp in BUDGETS:
        with relay.measure() as traffic:
            laptop.run(*words.split())
        if traffic.round_trips > (helper if via == "helper" else sftp):
            over.append((words, traffic.round_trips))
    assert not over
    assert_same_tree(laptop.project / "tree", laptop.project / "back")


def test_the_check_for_room_costs_a_large_copy_no_round_trip(laptop, cluster, relay):
    write_tree(cluster.home, {"large": bytes(60 * MB)})
    laptop.run("cp", "cluster:large", "cluster:warm")
    with relay.measure() as traffic:
        laptop.run("cp", "cluster:large", "cluster:second")
    assert traffic.round_trips <= 3


@pytest.mark.parametrize("direction", ["up", "down"])
def test_only_what_changed_crosses_the_link(laptop, cluster, relay, direction):
    source, target = (laptop.project, cluster.home)[:: 1 if direction == "up" else -1]
    words = ["d", "cluster:"] if direction == "up" else ["cluster:d", "."]
    big, text = noise(10 * MB), "".join(f"step {n} of the same run\n" for n in range(40_000))
    write_tree(source, {"d/big": big, "d/same": noise(MB, seed=1), "d/a.log": text})
    assert laptop.run("cp", "--json", "-r", *words).json()["wire_bytes"] < 11.3 * MB

    write_tree(source, {"d/big": big[:MB] + b"more" + big[MB:]})
    os.utime(source / "d/same")
    before = relay.up + relay.down
    laptop.run("cp", "-r", *words)

    assert relay.up + relay.down - before < MB / 4
    assert_same_tree(source / "d", target / "d")
