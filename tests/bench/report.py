"""Turns outcomes into Markdown tables."""

import itertools
import os
import platform
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .contenders import RCLONE
from .race import HELPER, Contender, Match, Outcome, Row

LAPTOP_MEMORY_LIMIT = 150e6
HELPER_MEMORY_LIMIT = 100e6


def _table(head: str, lines: Iterable[Sequence[object]]) -> str:
    names = head.split(" | ")
    rows = [names, ["---"] * len(names), *lines]
    padded = ([*map(str, row), *[""] * (len(names) - len(row))] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def _size(count: float) -> str:
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= factor * 0.9995:
            return f"{count / factor:.3g} {unit}"
    return f"{count:.0f} B"


def _time(contender: Contender) -> str:
    return f"{contender.median():.3g} s ({len(contender.samples)})"


def _wire(contender: Contender) -> str:
    return f"{_size(contender.median('up'))} / {_size(contender.median('down'))}"


def _laptop_memory(contender: Contender) -> int:
    return contender.peak("command_memory") + contender.peak("keeper_memory")


def _work(row: Row, match: Match) -> str:
    return row.work if match.ours == HELPER else f"{row.work}, SFTP only"


def _lines(outcomes: Iterable[Outcome]) -> Iterator[tuple[Outcome, Match]]:
    return ((outcome, match) for outcome in outcomes for match in outcome.row.matches)


def _speed(outcome: Outcome, match: Match) -> list[object]:
    line: list[object] = [_work(outcome.row, match), outcome.row.place]
    if outcome.error:
        return [*line, f"FAILED: {outcome.error}"]
    ours, peer = outcome.best[match.ours], outcome.best.get(match.peer)
    if peer is None:
        return [*line, _time(ours)]
    ratio = peer.median() / ours.median()
    line += [_time(ours), peer.name, _time(peer), f"{ratio:.3g}"]
    if match.target:
        line.append(f"{match.target:g}" + ("" if ratio >= match.target else " (missed)"))
    return line


def _cost(outcome: Outcome, match: Match) -> list[object]:
    ours, peer = outcome.best[match.ours], outcome.best.get(match.peer)
    helper = ours.peak("helper_memory")
    return [
        _work(outcome.row, match),
        outcome.row.place,
        _wire(ours),
        f"{peer.name}: {_wire(peer)}" if peer else "",
        _size(_laptop_memory(ours)) if ours.peak("command_memory") else "",
        _size(helper) if helper else "",
        ours.peak("helper_threads") or "",
    ]


def _growth(outcomes: list[Outcome]) -> Iterator[list[object]]:
    """Compares each scale row with the smallest of its kind."""
    smallest: dict[str, tuple[int, Contender]] = {}
    for outcome in outcomes:
        kind, _, size = outcome.row.name.rpartition("-")
        large = outcome.best[HELPER]
        base, small = smallest.setdefault(kind, (int(size), large))
        if small is large:
            continue
        memories = [
            (_laptop_memory(small), _laptop_memory(large), LAPTOP_MEMORY_LIMIT),
            (small.peak("helper_memory"), large.peak("helper_memory"), HELPER_MEMORY_LIMIT),
        ]
        yield [
            outcome.row.work,
            f"{int(size) / base:g}",
            f"{large.median() / small.median():.3g}",
            *(
                f"{after / max(before, 1):.3g}, to {_size(after)}"
                + (f" (over {_size(limit)})" if after > limit else "")
                for before, after, limit in memories
            ),
        ]


def _machine() -> str:
    models = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line]
    model = models[0].partition(": ")[2] if models else platform.machine()
    script = "rsync --version | awk 'NR == 1 { print $1, $3 }'; "
    script += f"{shlex.quote(str(RCLONE))} --config= version | head -1; unison -version | cut -d' ' -f1,3; "
    script += "ssh -V 2>&1 | cut -d' ' -f1"
    tools = subprocess.check_output(script, shell=True, text=True, cwd="/").splitlines()
    return f"{os.cpu_count()} cores of {model}, Linux {platform.release()}; {', '.join(tools)}."


def timings(outcomes: list[Outcome], scale: float) -> str:
    parts = [_machine(), "Times are medians, with the number of runs in brackets."]
    if scale != 1:
        parts.append(f"**Inputs were scaled by {scale:g}, so these figures mean nothing.**")
    for table, group in itertools.groupby(outcomes, lambda outcome: outcome.row.table):
        members = list(group)
        sound = [outcome for outcome in members if not outcome.error]
        speeds = itertools.starmap(_speed, _lines(members))
        costs = itertools.starmap(_cost, _lines(sound))
        parts += [
            f"## {table.capitalize()}",
            _table("Work | Link, disk | ccsync | Peer | Its time | Times faster | Target", speeds),
            _table(
                "Work | Link, disk | Bytes up / down | The peer's | Laptop memory | Helper memory"
                " | Helper threads",
                costs,
            ),
        ]
        if table == "scale":
            head = "Work | Times the input | Times the time | Times the laptop's memory | The helper's"
            parts.append(_table(head, _growth(sound)))
    return "\n\n".join(parts)


def round_trips(outcomes: list[Outcome]) -> str:
    def line(outcome: Outcome, match: Match) -> tuple[object, ...]:
        if outcome.error:
            return _work(outcome.row, match), f"FAILED: {outcome.error}"
        ours = outcome.best[match.ours]
        return _work(outcome.row, match), ours.peak("round_trips"), _wire(ours)

    lines = dict.fromkeys(itertools.starmap(line, _lines(outcomes)))
    return _table("Work | Round trips | Bytes up / down", lines)


def listing(rows: list[Row]) -> str:
    lines = ([row.table, row.name, row.work, row.place] for row in rows)
    return _table("Table | Row | Work | Link, disk", lines)
