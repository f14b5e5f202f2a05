"""`cp` where no content need cross the link: within one host, and again when nothing has changed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..contenders import BINARY, Fill, into_new_folder, rsync
from ..inputs import GIB, MIB, go_tree, write_noise
from ..meter import Meter
from ..race import HELPER, HOSTS, SFTP, Contender, Match, Race, Row
from ..site import Place, Site
from .main import WARM_BYTES

_PEER = "ssh cp"


def _shards(count: int, size: int, site: Site, folder: Path) -> None:
    for number in range(count):
        write_noise(folder / f"shard{number}.bin", site.scaled(size // count, MIB))


def _within(fill: Fill, site: Site) -> Race:
    (source := site.new_remote()).mkdir()
    fill(site, source)
    # SFTP cannot vouch for a file that was written a moment ago.
    site.sh("sleep 3")

    def ours(host: str, target: Path) -> list[str]:
        return ["ccsync", "cp", "-r", f"{host}:{source}", f"{host}:{target}"]

    def peer(target: Path) -> list[str]:
        return [*site.ssh.split(), "peer", "cp", "-r", str(source), str(target)]

    commands: dict[str, Callable[[Path], list[str]]] = {_PEER: peer}
    for tool, host in HOSTS.items():
        site.sh(f"ccsync cp -r {host}:{source} {host}:{(warm := site.new_remote())}")
        site.remove(warm)
        commands[tool] = partial(ours, host)
    contenders = [Contender(tool, into_new_folder(site, source, each)) for tool, each in commands.items()]
    return Race(contenders, warm_bytes=WARM_BYTES)


def _again(flags: list[str], site: Site) -> Race:
    _shards(64, 2 * GIB, site, source := site.new_local())
    ours, theirs = site.new_remote(), site.new_remote()
    site.mirror(source, theirs)
    site.sh(f"ccsync cp -r {source}/. cluster:{ours}")

    def run(command: list[str], target: Path, meter: Meter) -> None:
        meter.command(command, source)
        site.check_same(source, target)

    command = ["ccsync", "cp", "-r", *flags, f"{source}/.", f"cluster:{ours}"]
    peers = [
        Contender("rsync", partial(run, rsync(site, source, f"peer:{theirs}", each, *flags), theirs), each)
        for each in BINARY
    ]
    return Race([Contender(HELPER, partial(run, command, ours)), *peers])


_FAR, _CAMPUS = Place("far"), Place("campus")
_row = partial(Row, "copies")

ROWS = [
    _row("cp-within", "`cp` of 1 GiB within one host", _FAR, partial(_within, partial(_shards, 1, GIB)),
         [Match(_PEER, 0.7), Match(_PEER, ours=SFTP)]),
    _row("cp-within-tree", "`cp -r` of the 8,000-file tree within one host", _FAR,
         partial(_within, go_tree), [Match(_PEER), Match(_PEER, ours=SFTP)]),
    _row("cp-again", "`cp -r` again of 2 GiB that has not changed", _CAMPUS, partial(_again, []),
         [Match("rsync", 1.5)]),
    _row("cp-again-checksum", "`cp -r --checksum` again of 2 GiB", _CAMPUS,
         partial(_again, ["--checksum"]), [Match("rsync")]),
]  # fmt: skip
