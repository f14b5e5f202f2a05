"""What the tests of jobs share."""

import shutil
from pathlib import Path

from harness import Cluster, Project, wait_until

QUICK = {"CCSYNC_POLL_SECONDS": "1"}
# Goes on until the test creates the file "go" in the job's folder.
GATE = "until [ -e go ]; do sleep 0.1; done"


def script(*lines: str) -> str:
    return "\n".join(["#!/bin/bash", *lines, ""])


def use_helper(project: Project, setting: str) -> None:
    with (project.local / ".ccsync/config").open("a") as config:
        config.write(f"helper = {setting}\n")


def submit(project: Project, *args: str, **options: object) -> str:
    return project.run("submit", *args, **options).stdout.strip()


def sbatch(project: Project, words: str, folder: Path | None = None) -> str:
    """Submits by hand, behind ccsync's back."""
    return project.cluster.sh(f"sbatch --parsable {words}", folder or project.remote).stdout.strip()


def fetch(project: Project, *args: str, **options: object) -> dict[str, str]:
    """Runs pull-logs, and returns the text of each file that it names."""
    paths = project.run("pull-logs", *args, **options).stdout.splitlines()
    return {Path(path).name: (project.local / path).read_text() for path in paths}


def await_text(path: Path, text: str) -> None:
    wait_until(lambda: path.exists() and text in path.read_text())


def set_hook(project: Project, text: str) -> Path:
    hook = project.local / ".ccsync/hooks/post-job"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(text)
    hook.chmod(0o755)
    return hook


def wrap(cluster: Cluster, program: str, *lines: str) -> Path:
    """Puts a script before one of Slurm's commands, which is "$real". Returns the log of calls."""
    calls = cluster.root / f"{program}.calls"
    calls.touch()
    body = lines or ('exec "$real" "$@"',)
    path = cluster.bin / program
    path.write_text(script(f"real={shutil.which(program)}", f'echo "$*" >>{calls}', *body))
    path.chmod(0o755)
    # A login shell sets its own PATH.
    profile = cluster.home / ".bash_profile"
    if not profile.exists():
        profile.write_text(f"PATH={cluster.bin}:$PATH\n")
    return calls
