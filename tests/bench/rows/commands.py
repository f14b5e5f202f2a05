"""Every other command, on a small and a large project, through the helper and through SFTP."""

import random
import signal
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import write_tree

from .. import inputs
from ..contenders import Fill, Pushed, pushed
from ..meter import Meter
from ..race import HELPER, HOSTS, SFTP, Contender, Match, Race, Row
from ..site import Place, Site

Run = Callable[[Meter], None]

_JOB = "#!/bin/sh\n#SBATCH --output=/dev/null\n#SBATCH --job-name=bench\ntrue\n"


def _expect(project: Pushed, args: list[str], words: list[str], meter: Meter) -> None:
    output = meter.command(["ccsync", *args], project.local)
    missing = [word for word in words if word not in output]
    assert not missing, f"{args[0]} did not print {missing[:3]}"


def _after_edits(command: str, project: Pushed, count: int) -> Run:
    edited = random.sample([path for path in inputs.files_in(project.local) if path.suffix], 3)
    inputs.edit_three(edited)
    return partial(_expect, project, [command], [path.name for path in edited])


def _results(project: Pushed, count: int, parent: Path | None = None) -> Path:
    """A new folder of `count` files on the cluster, by default outside the project."""
    folder = project.site.new_remote()
    if parent:
        folder = parent / folder.name
        project.site.row_cleanup.callback(project.site.remove, folder)
    write_tree(folder, {f"result{number}.txt": f"{number}\n" * 200 for number in range(count)})
    return folder


def _pull(project: Pushed, count: int) -> Run:
    site = project.site
    results = _results(project, count, project.remote)

    def run(meter: Meter) -> None:
        site.init(local := site.new_local(), project.remote, HOSTS[project.tool])
        meter.command(["ccsync", "pull", results.name], local)
        site.check_same(results, local / results.name)

    return run


def _ls(project: Pushed, count: int) -> Run:
    place = f"{HOSTS[project.tool]}:{_results(project, count)}"
    return partial(_expect, project, ["ls", "-l", place], ["result0.txt", f"result{count - 1}.txt"])


def _scratch(project: Pushed, count: int) -> Run:
    site = project.site
    node = site.cluster if project.tool == HELPER else site.sftp_cluster
    return partial(_expect, project, ["scratch"], [_results(project, count, node.scratch).name])


def _browse(project: Pushed, count: int) -> Run:
    place = f"{HOSTS[project.tool]}:{_results(project, count)}"

    def run(meter: Meter) -> None:
        terminals = []

        def show() -> None:
            terminals.append(project.site.laptop.terminal("browse", place, cwd=project.local))
            terminals[0].expect("result0.txt")

        meter.action(show)
        terminals[0].send("q")
        terminals[0].wait()

    return run


def _watch(project: Pushed, count: int, pause: float = 1.5) -> Run:
    watcher = project.site.laptop.start("push", "--watch", cwd=project.local)
    project.site.row_cleanup.callback(watcher.wait, None)
    project.site.row_cleanup.callback(watcher.signal, signal.SIGINT)
    remote = project.remote / "saved.txt"

    def save() -> None:
        (project.local / remote.name).write_text(text := str(random.random()))
        deadline = time.monotonic() + 60
        while not remote.exists() or remote.read_text() != text:
            assert time.monotonic() < deadline, "the saved file did not arrive"
            time.sleep(0.002)

    def run(meter: Meter) -> None:
        time.sleep(pause)  # for the watcher to fall idle
        meter.action(save)

    save()
    return run


def _submit(project: Pushed, count: int) -> Run:
    project.site.start_slurm()
    write_tree(project.local, {"job.sh": _JOB})

    def run(meter: Meter) -> None:
        time.sleep(1)  # Sites ask for a second between submissions.
        job = int(meter.command(["ccsync", "submit", "job.sh"], project.local))
        assert project.site.on_cluster(f"squeue -h -t all -j {job} -o %j", project.remote)

    return run


def _jobs(project: Pushed, count: int) -> Run:
    site = project.site
    site.start_slurm()
    submit = "sbatch --parsable --hold --wrap true"
    jobs = site.on_cluster(f"for _ in $(seq {1 + count // 20}); do {submit}; done", project.remote)
    return partial(_expect, project, ["jobs"], jobs.split()[-1:])


# Name, what is timed, its set-up, and whether an account with SFTP alone can do it.
_COMMANDS = [
    ("status", "`status`, 3 of {files} files edited", partial(_after_edits, "status"), True),
    ("diff", "`diff`, 3 of {files} files edited", partial(_after_edits, "diff"), True),
    ("pull", "`pull` of {files} results", _pull, True),
    ("ls", "`ls -l` of {files} files", _ls, True),
    ("scratch", "`scratch` with {files} files", _scratch, True),
    ("browse", "`browse`, until {files} files are listed", _browse, True),
    ("watch", "`push --watch` of {files} files, from a save to its arrival", _watch, True),
    ("watch-rested", "The same with {files} files, 4 s after that file's last save",
     partial(_watch, pause=4), True),
    ("submit", "`submit` in a project of {files} files", _submit, False),
    ("jobs", "`jobs` with {jobs} in the queue", _jobs, False),
]
_SIZES = [("small", inputs.small_tree, 358), ("large", inputs.go_tree, 8000)]


def _race(set_up: Callable[[Pushed, int], Run], fill: Fill, n: int, tool: str, site: Site) -> Race:
    project = pushed(site, fill, tool, shared=True)
    return Race([Contender(tool, set_up(project, site.scaled(n)))])


def du(fill: Fill, site: Site) -> Race:
    project = pushed(site, fill, shared=True)

    def check(output: str) -> None:
        assert str(project.remote) in output, "du did not print the folder"

    def ours(tool: str) -> Contender:
        command = ["ccsync", "du", f"{HOSTS[tool]}:{project.remote}"]
        return Contender(tool, lambda meter: check(meter.command(command, project.local)))

    peer = [*site.ssh.split(), "peer", "du", "-b", "-d", "1", str(project.remote)]
    theirs = Contender("ssh du", lambda meter: check(meter.command(peer, project.local)))
    return Race([ours(HELPER), theirs])


def _du_rows() -> Iterator[Row]:
    _, fill, count = _SIZES[-1]
    for name, place in (("du", Place("home")), ("du-slowfs", Place("home", slowfs=True))):
        yield Row("commands", name, f"`du` of {count:,} files", place, partial(du, fill), [Match("ssh du")])


def _rows() -> Iterator[Row]:
    for name, work, set_up, over_sftp in _COMMANDS:
        for size, fill, count in _SIZES:
            title = work.format(files=f"{count:,}", jobs=1 + count // 20)
            for tool, suffix in ((HELPER, ""), (SFTP, "-sftp"))[: 1 + over_sftp]:
                race, matches = partial(_race, set_up, fill, count, tool), [Match(ours=tool)]
                yield Row("commands", f"{name}-{size}{suffix}", title, Place("home"), race, matches)


ROWS = [*_rows(), *_du_rows()]
