"""Random changes on both sides, between pushes, pulls and restores, against a model of the rules.

After each command both trees, both trashes, the exit status and what was left alone are as the model
says. Apart from the model, a version is gone from both trees and both trashes only if the side that
made it replaced or removed it.

    CCSYNC_SEEDS=10000 scripts/test -- -k test_model
"""

from model.seeds import for_each_seed
from model.sequence import Sequence


def test_random_sequences_follow_the_rules_and_lose_nothing(project, via):
    for_each_seed(60, lambda seed: Sequence(project, via, seed).play(), via)
