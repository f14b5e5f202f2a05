"""The parts of an end-to-end test. conftest.py turns them into fixtures, and shows their use."""

from .accounts import as_root
from .cluster import Cluster
from .commands import Result, Running, Terminal
from .laptop import Laptop, Project
from .processes import wait_until
from .relay import Relay, Traffic
from .sandbox import REPO
from .slurm import Slurm
from .trees import Link, assert_same_tree, noise, read_tree, write_tree

__all__ = [
    "REPO", "Cluster", "Laptop", "Link", "Project", "Relay", "Result", "Running", "Slurm",
    "Terminal", "Traffic", "as_root", "assert_same_tree", "noise", "read_tree", "wait_until",
    "write_tree",
]  # fmt: skip
