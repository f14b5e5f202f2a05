"""Runs a check for many seeds in one test, so that they share a server and a login."""

import os
from collections.abc import Callable

import pytest

FAILURES_SHOWN = 3


def for_each_seed(default: int, check: Callable[[int], None], via: str) -> None:
    """$CCSYNC_SEEDS, as COUNT or FIRST:END, replaces `default`. The odd seeds go through SFTP."""
    seeds = range(*map(int, os.environ.get("CCSYNC_SEEDS", str(default)).split(":")))
    failures: list[str] = []
    for seed in seeds:
        if seed % 2 == (via == "sftp") and len(failures) < FAILURES_SHOWN:
            try:
                check(seed)
            except (AssertionError, pytest.fail.Exception) as failure:
                failures.append(f"CCSYNC_SEEDS={seed}:{seed + 1}\n{failure}")
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)
