"""A first day with ccsync, on the tests' throwaway laptop and cluster. scripts/demo runs this."""

import shutil
import sys
from collections.abc import Callable

import pytest

from harness import REPO, Cluster, Laptop, Slurm, assert_same_tree, noise, wait_until, write_tree
from harness.accounts import as_user
from harness.processes import living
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

    step("Give a job a snapshot, and change the code while Slurm holds that job in the queue")
    job = show(laptop, "ccsync submit --snapshot --hold train.sh")
    show(laptop, "sed -i 's/STEPS = 500/STEPS = 5/' train.py")
    show(laptop, "ccsync push")
    show(laptop, f"ccsync diff --job {job}")
    show(laptop, f"ccsync run scontrol release {job}")

    step("Type nothing: the log arrives by itself, and shows that the job ran its own code")
    log = f"slurm-logs/cluster/{job}/slurm-{job}.out"
    wait_until(lambda: (laptop.project / log).exists() and not laptop.followers())
    assert "step 500" in show(laptop, f"tail -1 {log}"), "the job did not run its snapshot"
    show(laptop, "ccsync status")
    show(laptop, "ccsync disconnect")
    step(f"Logins in sshd's log for all of that: {cluster.logins()}")


def on_a_throwaway_cluster(host: str, work: Callable[[Laptop, Cluster], None]) -> None:
    step("Starting a throwaway sshd and a one-node Slurm on loopback")
    with Workspace() as workspace, as_user(), Slurm(workspace) as slurm:
        sandbox = Sandbox(workspace, may_use_root=False)
        try:
            cluster = Cluster(sandbox, host)
            cluster.attach(slurm)
            laptop = Laptop(sandbox, "laptop")
            laptop.env["CCSYNC_POLL_SECONDS"] = "1"
            work(laptop, cluster)
        finally:
            sandbox.close()
    assert not living(), f"these still run: {living()}"
    step("Stopped the servers and removed their files")


if __name__ == "__main__":
    try:
        on_a_throwaway_cluster("cluster", tour)
    except pytest.fail.Exception as failure:
        sys.exit(f"demo: {failure}")
    except AssertionError as failure:
        sys.exit(f"demo: {failure}\n  CCSYNC_KEEP=1 scripts/demo keeps the logs in /tmp/cc-*")
    except KeyboardInterrupt:
        sys.exit(130)
