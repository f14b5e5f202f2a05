"""`run --job` and `shell --job`."""

import os
import signal

from harness import processes, wait_until, write_tree
from jobs_support import GATE, script, submit

from .test_run import AWKWARD


def start_job(project, slurm, *options, body=GATE):
    project.write({"job.sh": script(body)})
    job = submit(project, *options, "job.sh")
    wait_until(lambda: "RUNNING" in slurm.queue().values())
    return job


def test_a_command_runs_in_the_job_beside_its_own_step(project, slurm):
    job = start_job(project, slurm, body=f"srun bash -c 'touch up; {GATE}'")
    wait_until((project.remote / "up").exists)

    line = "echo $SLURM_JOB_ID; pwd -P; cat; exit 7"
    result = project.run("run", "--job", "last", "sh", "-c", line, input=b"\0\xff", status=7)
    assert os.fsencode(result.stdout) == f"{job}\n{project.remote}\n".encode() + b"\0\xff"
    words = [*AWKWARD, ":", "end"]
    said = project.run("run", "--job", job, "printf", "%s\\0", *words)
    assert (said.stdout.split("\0")[:-1], said.stderr) == (list(map(os.fsdecode, words)), "")
    project.run("run", "--job", job, "no-such-program", status=127)


def test_ctrl_c_ends_the_command_and_not_the_job(project, slurm):
    job = start_job(project, slurm)
    command = project.laptop.start("run", "--job", job, "sh", "-c", "echo on; exec sleep 1000")
    command.process.stdout.readline()
    command.signal(signal.SIGINT)
    command.wait(-signal.SIGINT)
    wait_until(lambda: "srun" not in {process.name for process in processes.living()})
    assert slurm.queue() == {job: "RUNNING"}


def test_the_shell_has_a_terminal_in_the_job(laptop, transport, project, slurm):
    job = start_job(project, slurm)
    terminal = laptop.terminal("shell", "--job", job)
    terminal.expect(r"\$ ")
    terminal.send("echo in $SLURM_JOB_ID; stty size\r")
    terminal.expect(f"in {job}\r\n24 80\r\n")
    terminal.send("exit 9\r")
    terminal.wait(9)
    assert slurm.queue() == {job: "RUNNING"}


def test_an_array_needs_a_task_once_several_run(project, slurm):
    job = start_job(project, slurm, "--array=1-2%1")
    assert project.run("run", "--job", job, "true").stderr == ""
    slurm.command("scontrol", "update", f"job={job}", "ArrayTaskThrottle=2")
    wait_until(lambda: set(slurm.queue().values()) == {"RUNNING"})

    assert f"{job}_1" in project.run("run", "--job", job, "true", status=2).stderr
    for task in (f"{job}_1", f"{job}_2"):
        own = slurm.command("squeue", "-h", "-j", task, "-o", "%A")
        assert project.run("run", "--job", task, "printenv", "SLURM_JOB_ID").stdout == own


def test_nothing_runs_unless_the_job_does(project, slurm):
    write_tree(project.local, {"job.sh": script("true")})
    job = submit(project, "--hold", "job.sh")
    assert "PENDING" in project.run("run", "--job", job, "touch", "ran", status=1).stderr
    project.run("cancel", job)
    assert "CANCELLED" in project.run("shell", "--job", job, input="touch ran", status=1).stderr
    assert "no job" in project.run("run", "--job", "999999", "touch", "ran", status=1).stderr
    assert "not a job id" in project.run("run", "--job", "x", "touch", "ran", status=2).stderr
    assert not (project.remote / "ran").exists()
