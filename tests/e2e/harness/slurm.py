"""A real one-node Slurm on loopback, run by tests/lab/slurm-lab as the cluster's account."""

import subprocess
from typing import Any

from . import linux, processes
from .accounts import (
    MAX_GROUPS, account_environment, account_prefix, as_root, write_accounts,
)  # fmt: skip
from .sandbox import SYSTEM_PATH, Workspace

# Stays as the ancestor of the daemons and their jobs, runs what it is told, and stops them all at
# the end of its input, which also comes if pytest is killed.
_SUPERVISOR = """
"$0" up "$1" >/dev/null || exit
echo ready
while read -r verb daemon; do "$0" "$verb" "$1" "$daemon" </dev/null >&2 && echo ready || echo failed; done
"$0" down "$1"
"""


class Slurm:
    """`settings` are slurm-lab's, in lower case: accounting=0, min_job_age=2, extra_conf="...".

    Submit with `cluster.sh("sbatch ...")` or with ccsync. `conf` is its slurm.conf.
    """

    def __init__(self, workspace: Workspace, **settings: object) -> None:
        self._script = workspace.bin / "slurm-lab"
        self._root = workspace.new_path("slurm")
        self._etc = self._root / "etc"
        self.conf = self._root / "cluster/slurm.conf"
        self._env = {"PATH": SYSTEM_PATH, **account_environment(self._etc)}
        self._settings = {name.upper(): str(value) for name, value in settings.items()}
        self._stopped: list[str] = []

    def __enter__(self) -> "Slurm":
        self._root.mkdir()
        groups = ["def-prof", *(f"project{number}" for number in range(1, MAX_GROUPS))]
        write_accounts(self._etc, "alice", self._root, groups=groups)
        argv = ["/bin/bash", "-c", _SUPERVISOR, self._script, self.conf.parent]
        self._supervisor = self._start(
            argv, self._settings, stdin=subprocess.PIPE, preexec_fn=linux.adopt_orphans
        )
        processes.long_lived.add(self._supervisor.pid)
        self._await_supervisor()
        return self

    def __exit__(self, *_: object) -> None:
        # Nothing here is worth the seconds that an orderly stop takes.
        processes.wait_until(self._end_daemons)
        self._supervisor.kill()
        self._supervisor.communicate()
        processes.long_lived.discard(self._supervisor.pid)

    def _end_daemons(self) -> bool:
        left = processes.living(self._supervisor.pid)
        processes.kill(left)
        return not left

    def _start(self, argv: list[Any], env: dict[str, str], **more: Any) -> "subprocess.Popen[str]":
        with as_root():
            return subprocess.Popen(
                [*account_prefix(self._etc), *argv],
                env=self._env | env,
                cwd=self._root,
                stdout=subprocess.PIPE,
                text=True,
                start_new_session=True,
                **more,
            )

    def _await_supervisor(self) -> None:
        assert self._supervisor.stdout.readline() == "ready\n", "slurm-lab failed"

    def command(self, *argv: object) -> str:
        """Runs one of Slurm's commands, as its administrator, and returns the output."""
        process = self._start(list(map(str, argv)), {"SLURM_CONF": str(self.conf)})
        output = process.communicate(timeout=processes.PATIENCE)[0]
        assert process.returncode == 0, f"{argv} failed: {output}"
        return output

    def version(self) -> tuple[int, ...]:
        """Such as (22, 5)."""
        return tuple(map(int, self.command("sinfo", "--version").split()[-1].split(".")[:2]))

    def stop(self, daemon: str = "slurmctld") -> None:
        """Begins an outage."""
        print("stop", daemon, file=self._supervisor.stdin, flush=True)
        self._await_supervisor()
        self._stopped.append(daemon)

    def start(self, daemon: str = "slurmctld") -> None:
        """Ends an outage."""
        print("start", daemon, file=self._supervisor.stdin, flush=True)
        self._await_supervisor()
        self._stopped.remove(daemon)

    def queue(self) -> dict[str, str]:
        """The state of each job or array task that has not ended, by its id."""
        lines = self.command("squeue", "-h", "-a", "-r", "-o", "%i %T").splitlines()
        return dict(line.split() for line in lines)

    def wait(self, job: int | str) -> None:
        """Waits until a job, or all of an array, has left the queue."""
        job = str(job).strip()
        processes.wait_until(lambda: all(job not in (i, i.split("_")[0]) for i in self.queue()))

    def reset(self) -> None:
        """Ends outages and empties the queue."""
        while self._stopped:
            self.start(self._stopped[-1])
        if self.queue():
            self.command("scancel", "--quiet", "--me")
            processes.wait_until(lambda: not self.queue())
