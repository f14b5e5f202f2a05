"""Logs on NFS, where the login node remembers for a while that a name was missing."""

import pytest
from jobs_support import QUICK, script, set_hook, submit, use_helper

from .lab import Disk


@pytest.mark.root
@pytest.mark.parametrize("helper", ["yes", "no"])
def test_a_log_that_shows_late_arrives_before_the_hook_runs(project, slurm, sandbox, lab, helper):
    use_helper(project, helper)
    logs = project.cluster.home / "logs"
    logs.mkdir()
    disk = Disk(sandbox, lab, logs, miss_seconds=4)
    # The job's node is another client, so its log appears behind the back of this one.
    project.write({"j.sh": script(f"#SBATCH -o {logs}/%j.out", f"rm {logs}/*.out")})
    set_hook(project, script('cat $CCSYNC_LOGS </dev/null >>seen'))
    job = submit(project, "j.sh")
    slurm.wait(job)

    early = project.run("pull-logs", job, status=1)
    assert "--wait" in early.stderr and not (project.local / "seen").exists()
    (disk.backing / f"{job}.out").write_text("result\n")
    project.run("pull-logs", "--wait", env=QUICK)

    assert (project.local / "seen").read_text() == "result\n"
