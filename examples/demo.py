"""A first day with ccsync, on the tests' throwaway laptop and cluster. scripts/demo runs this."""

import shutil
import sys

import pytest

from harness import REPO, Cluster, Laptop, Slurm, assert_same_tree, noise, write_tree
from harness.accounts import as_user
from harness.sandbox import Sandbox, Workspace


def step(title: str) -> None:
    print(f"\n# {title}", flush=True)


def show(laptop: Laptop, line: str) -> str:
    """Runs a line as the user would type it, and returns the last line that it prints."""
    print(f"$ {line}", flush=True)
    output = laptop.sh(f"exec 2>&1; {line}").stdout
    print(output, end="", flush=True)
    return output.rstrip().rpartition("\n")[2]


def tour(laptop: Laptop, cluster: Cluster) -> None:
    shutil.copytree(REPO / "examples/thesis", laptop.project, dirs_exist_ok=True)
    write_tree(laptop.project, {"data/images.bin": noise(32 << 20), "checkpoints/old.pt": "0"})
    remote = cluster.group_folder / cluster.user / laptop.project.name

    step("Tie the project to the cluster, and push it")
    show(laptop, "ccsync init cluster --group def-prof")
    show(laptop, "ccsync push")

    step("Edit a script, and a few bytes of a 32 MiB file; only the changes travel")
    show(laptop, "sed -i 's/STEPS = 10/STEPS = 500/' train.py")
    show(laptop, "echo relabelled | dd of=data/images.bin bs=1M seek=20 conv=notrunc status=none")
    show(laptop, "ccsync status")
    show(laptop, "ccsync push")
    assert_same_tree(laptop.project, remote, ignore=["checkpoints"])

    step("Run a job, and fetch its log and its result")
    job = show(laptop, "ccsync submit train.sh")
    log = show(laptop, f"ccsync pull-logs {job} --wait")
    assert "step 500" in show(laptop, f"cat {log}"), "the job did not run the edited script"
    show(laptop, "ccsync pull model.txt")
    show(laptop, "cat model.txt")
    step(f"Logins in sshd's log for all of that: {cluster.logins()}")


def main() -> None:
    step("Starting a throwaway sshd and a one-node Slurm on loopback")
    with Workspace() as workspace, as_user(), Slurm(workspace) as slurm:
        sandbox = Sandbox(workspace, may_use_root=False)
        try:
            cluster = Cluster(sandbox, "cluster")
            cluster.attach(slurm)
            tour(Laptop(sandbox, "laptop"), cluster)
        finally:
            sandbox.close()
    step("Stopped the servers and removed their files")


if __name__ == "__main__":
    try:
        main()
    except pytest.fail.Exception as failure:
        sys.exit(f"demo: {failure}")
    except AssertionError as failure:
        sys.exit(f"demo: {failure}\n  CCSYNC_KEEP=1 scripts/demo keeps the logs in /tmp/cc-*")
    except KeyboardInterrupt:
        sys.exit(130)
