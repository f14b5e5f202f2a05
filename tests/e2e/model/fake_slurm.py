"""Stands in for Slurm, so that a story decides when each job starts, and a job costs milliseconds."""

from typing import Literal

from harness import Cluster, write_tree

State = Literal["PENDING", "RUNNING", "COMPLETED", "CANCELLED"]

# A job is a file: its state, what sbatch inherited, and the folder.
_PROGRAMS = {
    "sbatch": """
        id=1; while [ -e "$QUEUE/$id" ]; do id=$((id + 1)); done
        { echo PENDING; umask; echo "$LOGIN_VALUE"; pwd; } >"$QUEUE/$id"
        echo $id""",
    "squeue": """
        for word; do case $word in *:0@*) s=${word#*:0}; s=${s%%,*}; esac; done
        cd "$QUEUE"
        for id in *; do
            [ -e "$id" ] || continue
            { read -r state; read -r _; read -r _; read -r folder; } <"$id"
            host=node start=$BEGAN
            [ "$state" != PENDING ] || host=n/a start=N/A
            printf "%s$s" "$id" "$id" "$state" None 0 0 1 $host alice "$BEGAN" "$start" "$start" \\
                0:00 1:00:00 job.sh "$folder" /dev/null /dev/null "(null)" "$folder/job.sh" "(null)"
            echo
        done""",
    "scancel": """for id; do sed -i 1s/.*/CANCELLED/ "$QUEUE/$id"; done""",
    "sacct": "echo Slurm accounting storage is disabled; exit 1",
}


class Queue:
    def __init__(self, cluster: Cluster) -> None:
        self.folder = cluster.root / "queue"
        self.folder.mkdir()
        head = f"#!/bin/sh\nQUEUE={self.folder} BEGAN={int(self.folder.stat().st_mtime)}\n"
        write_tree(cluster.bin, {name: f"{head}{text}\n" for name, text in _PROGRAMS.items()})
        self._settings = cluster.home / "settings.sh"
        (cluster.home / ".bash_profile").write_text(f"PATH={cluster.bin}:$PATH\n. ~/settings.sh\n")
        self.reset()

    def reset(self) -> None:
        for job in self.folder.iterdir():
            job.unlink()
        self.set_login("0022", "first")

    def set_login(self, umask: str, value: str) -> None:
        """What a job would inherit if it were submitted by hand from now on."""
        self.login = [umask, value]
        self._settings.write_text(f"umask {umask}; export LOGIN_VALUE={value}\n")

    def inherited(self, job: str) -> list[str]:
        return self._read(job)[1:3]

    def jobs(self, state: State) -> list[str]:
        return sorted(job.name for job in self.folder.iterdir() if self._read(job.name)[0] == state)

    def set_state(self, job: str, state: State) -> None:
        (self.folder / job).write_text("\n".join([state, *self._read(job)[1:], ""]))

    def _read(self, job: str) -> list[str]:
        return (self.folder / job).read_text().splitlines()
