"""Kills the follower, its child or the hook at a system call, while a job's logs come home.

The next command starts another, which finishes the work. The hook never runs twice, and if it was
cut short, the user is told.

    CCSYNC_SEEDS=500 scripts/test -- -k test_follower_crashes
"""

import random
import shutil

import pytest

from harness import noise, processes, wait_until
from jobs_support import QUICK, script, set_hook, submit, use_helper
from model.crash import CALLS, calls_in, kill
from model.seeds import for_each_seed

RESULTS = {"out/small": b"42\n", "out/big": noise(1_100_000)}
STATE = [".ccsync/jobs", ".ccsync/remotes"]


class Scene:
    """A job that has ended, of which the laptop has yet to learn."""

    def __init__(self, project, slurm):
        self.project, self.laptop, self.local = project, project.laptop, project.local
        self.trace, self.ran = self.laptop.home / "trace", self.laptop.home / "ran"
        project.write({"j.sh": script("echo hi")})
        set_hook(project, script(f"echo $(cat $CCSYNC_LOGS out/small) >>{self.ran}"))
        self.job = submit(project, "-H", "--pull", "out", "j.sh")
        project.write_remote(RESULTS)
        slurm.command("scontrol", "update", f"job={self.job}", "starttime=now+3600")
        slurm.command("scontrol", "release", self.job)
        project.run("jobs")
        self.end_followers()
        slurm.command("scontrol", "update", f"job={self.job}", "starttime=now")
        slurm.wait(self.job)
        self.log = f"slurm-logs/cluster/{self.job}/slurm-{self.job}.out"
        for name in STATE:
            shutil.copytree(self.local / name, self.laptop.home / "saved" / name)
        self.laptop.env |= QUICK

    def end_followers(self):
        wait_until(lambda: kill(left := self.laptop.followers()) or not left)

    def start_follower(self, *options):
        for name in [*STATE, "slurm-logs", "out"]:
            shutil.rmtree(self.local / name, ignore_errors=True)
        for name in STATE:
            shutil.copytree(self.laptop.home / "saved" / name, self.local / name)
        (self.local / ".ccsync/results").unlink(missing_ok=True)
        self.ran.write_text("")
        self.trace.write_text("")
        strace = ["strace", "-f", "-s0", "-o", self.trace, f"--trace={CALLS}", *options]
        env = {"LSAN_OPTIONS": "detect_leaks=0"}  # which cannot be done under strace
        return self.laptop.spawn(*strace, self.laptop.program, "--follower", self.local, env=env)

    def strike(self, name, number):
        """False if the point was not reached."""

        def hit():
            return "killed by SIGKILL" in self.trace.read_text("latin-1")

        tracer = self.start_follower("-e", f"inject={name}:signal=KILL:when={number}")
        wait_until(lambda: hit() or tracer.process.poll() is not None)
        self.end_followers()
        tracer.wait(None)
        return hit()

    def check_recovers(self):
        for path, content in RESULTS.items():
            assert not (self.local / path).exists() or (self.local / path).read_bytes() == content
        said = self.project.run("connect").stderr
        wait_until(lambda: not self.laptop.followers())
        said += self.project.run("connect").stderr

        assert said.count(f"job {self.job} COMPLETED") == 1
        assert (self.local / self.log).read_text() == "hi\n"
        assert {p: (self.local / p).read_bytes() for p in RESULTS} == RESULTS
        cut_short = f"`ccsync pull-logs {self.job}` runs it again" in said
        assert self.ran.read_text() in (["", "hi 42\n"] if cut_short else ["hi 42\n"])
        assert self.project.run("pull-logs", status=int(cut_short)).stdout == f"{self.log}\n"
        assert self.project.run("pull-logs").stdout == ""
        assert not list(self.local.glob("out/.ccsync-*"))
        wait_until(lambda: not self.laptop.followers() and processes.all_asleep())


@pytest.mark.parametrize("way", ["helper", "sftp"])
def test_the_next_follower_finishes_the_work(project, slurm, way):
    use_helper(project, "yes" if way == "helper" else "no")
    scene = Scene(project, slurm)
    scene.start_follower().wait(None)
    calls = sorted(set(calls_in(scene.trace)))
    scene.check_recovers()

    def crash(seed):
        chance = random.Random(seed)
        while True:
            name = chance.choice(sorted({name for name, _ in calls}))
            call = chance.choice([call for call in calls if call[0] == name])
            if scene.strike(*call):
                break
        try:
            scene.check_recovers()
        except (AssertionError, pytest.fail.Exception) as failure:
            raise AssertionError(f"killed at {call}\n{failure}") from None

    for_each_seed(16, crash, way)
