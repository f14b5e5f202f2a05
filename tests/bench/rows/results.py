"""Fetching what jobs write: files that grow, filters, and a watch."""

import os
import signal
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from harness import write_tree

from ..contenders import BINARY, TEXT, rsync
from ..inputs import GIB, MIB, many_files, write_noise
from ..meter import Meter
from ..race import HELPER, HOSTS, SFTP, Contender, Match, Race, Row
from ..site import Place, Site


def _append(path: Path, size: int) -> None:
    with path.open("ab") as file:
        file.write(os.urandom(size))


def grown(site: Site) -> Race:
    remote, project = site.new_remote(), site.new_local()
    remote.mkdir()
    write_noise(remote / "events", site.scaled(GIB, 2 * MIB))
    site.init(project, remote)
    site.sh("ccsync pull events && sleep 1 && ccsync pull events", cwd=project)

    def fetch(command: list[str], folder: Path, meter: Meter) -> None:
        meter.command(command, folder)
        site.check_same(remote, folder)

    contenders = [Contender(HELPER, partial(fetch, ["ccsync", "pull", "events"], project))]
    for variant in BINARY:
        site.mirror(remote, folder := site.new_local())
        command = rsync(site, f"peer:{remote}", folder, variant, "--append-verify")
        contenders.append(Contender("rsync", partial(fetch, command, folder), variant))
    return Race(contenders, partial(_append, remote / "events", MIB))


def filtered(site: Site) -> Race:
    """A hundred runs, each with three small results beside what is left out."""
    remote = site.new_remote()
    for number in range(site.scaled(100)):
        run = site.direct(remote) / f"runs/{number}"
        write_tree(run, {f"{name}.csv": f"{number},0.5\n" * 500 for name in ("a", "b", "c")})
        write_noise(run / "last.pt", MIB)
        many_files(run / "cache", 500, 100)
    flags = ["--exclude=*.pt", "--exclude=cache/"]

    def fetch(prepare: Callable[[Path], Sequence[str]], meter: Meter) -> None:
        folder = site.new_local()
        meter.command(list(prepare(folder)), folder)
        assert not [*folder.glob("runs/*/*.pt"), *folder.glob("runs/*/cache")], "too much came"
        site.check_same(remote, folder, "*.pt", "cache")

    def ours(tool: str, folder: Path) -> list[str]:
        site.init(folder, remote, HOSTS[tool])
        return ["ccsync", "pull", "runs", *flags]

    def peer(variant: str, folder: Path) -> list[str]:
        return rsync(site, f"peer:{remote}", folder, variant, *flags)

    return Race(
        [Contender(tool, partial(fetch, partial(ours, tool))) for tool in HOSTS]
        + [Contender("rsync", partial(fetch, partial(peer, each)), each) for each in TEXT]
    )


def watched(tool: str, site: Site, runs: int = 100) -> Race:
    remote, project = site.new_remote(), site.new_local()
    write_tree(remote, {f"runs/{n}/events": f"run {n}\n" * 1000 for n in range(site.scaled(runs))})
    there, here = remote / "runs/0/events", project / "runs/0/events"
    site.init(project, remote, HOSTS[tool])
    watcher = site.laptop.start("pull", "-q", "--watch", "runs", cwd=project)
    site.row_cleanup.callback(watcher.wait, None)
    site.row_cleanup.callback(watcher.signal, signal.SIGINT)

    def step() -> None:
        _append(there, 4096)
        deadline = time.monotonic() + 120
        while not here.exists() or here.stat().st_size != there.stat().st_size:
            assert time.monotonic() < deadline, "the new bytes did not arrive"
            time.sleep(0.002)

    def run(meter: Meter) -> None:
        meter.action(step)
        site.check_same(remote, project)

    step()
    return Race([Contender(tool, run)])


_WATCHED = "`pull --watch` of 100 runs, from a write to its arrival"
_FILTERED = "`pull` of 300 results, with 50,000 files excluded"
_BOTH = [Match("rsync"), Match("rsync", ours=SFTP)]
_row = partial(Row, "results")

ROWS = [
    _row("big-grown", "1 GiB file that grew by 1 MiB, against `--append-verify`", Place("campus"),
         grown, [Match("rsync", 1.5)]),
    _row("pull-filtered", _FILTERED, Place("home"), filtered, _BOTH),
    _row("pull-watch", _WATCHED, Place("home"), partial(watched, HELPER)),
    _row("pull-watch-sftp", _WATCHED, Place("home"), partial(watched, SFTP), [Match(ours=SFTP)]),
    _row("pull-filtered-slowfs", _FILTERED, Place("home", slowfs=True), filtered, _BOTH),
]  # fmt: skip
