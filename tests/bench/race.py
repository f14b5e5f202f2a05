"""What a row of a table is, and how its contenders take turns."""

import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .meter import Meter, Sample, TooSlow
from .site import PATIENCE, Place, Site

HELPER = "ccsync"
SFTP = "ccsync, SFTP"
HOSTS = {HELPER: "cluster", SFTP: "sftponly"}

# A variant that is this much slower than another of the same tool is out of the race.
_HOPELESS = 1.5


@dataclass
class Contender:
    """`run` prepares one run, has the meter measure it, and checks the result."""

    tool: str
    run: Callable[[Meter], None]
    variant: str = ""  # a tool's variants are listed with the likely best first
    samples: list[Sample] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.tool} {self.variant}".strip()

    def median(self, attribute: str = "seconds") -> float:
        return statistics.median(getattr(sample, attribute) for sample in self.samples)

    def peak(self, attribute: str) -> int:
        return max(getattr(sample, attribute) for sample in self.samples)


@dataclass
class Race:
    contenders: list[Contender]
    change: Callable[[], object] | None = None  # makes the work of each round
    warm_bytes: int = 0  # of memory that a run will fill; see meter.py


@dataclass(frozen=True)
class Match:
    """One line of a table. `target` is how many times faster than `peer` ours should be."""

    peer: str | None = None
    target: float | None = None
    ours: str = HELPER


@dataclass(frozen=True)
class Row:
    table: str
    name: str
    work: str
    place: Place
    set_up: Callable[[Site], Race]
    matches: Sequence[Match] = (Match(),)


@dataclass(frozen=True)
class Rules:
    repeat: int
    budget: float
    peers: bool


@dataclass
class Outcome:
    row: Row
    best: dict[str, Contender] = field(default_factory=dict)  # each tool's fastest variant
    error: str | None = None


def _best(contenders: list[Contender], tool: str) -> Contender | None:
    timed = [each for each in contenders if each.tool == tool and each.samples]
    return min(timed, key=Contender.median, default=None)


def _take_turn(site: Site, race: Race, contender: Contender, rules: Rules) -> bool:
    """Runs it once. False if it should not run again."""
    limit, rival = PATIENCE, _best(race.contenders, contender.tool)
    if rival and not contender.samples:
        if rival.median() > rules.budget:
            return False
        limit = rival.median() * _HOPELESS + 0.5
    meter = Meter(site, HOSTS.get(contender.tool, "peer"), limit, race.warm_bytes)
    try:
        contender.run(meter)
    except TooSlow:
        assert limit < PATIENCE, f"{contender.name} hangs"
        return False
    contender.samples.append(meter.sample)
    print(f" [{contender.name} {meter.sample.seconds:.3f}]", end="", file=sys.stderr, flush=True)
    spent = sum(sample.seconds for sample in contender.samples)
    return spent + meter.sample.seconds <= rules.budget


def run_race(site: Site, row: Row, rules: Rules) -> Outcome:
    race = row.set_up(site)
    tools = {match.ours for match in row.matches}
    if rules.peers:
        tools |= {match.peer for match in row.matches}
    running = [each for each in race.contenders if each.tool in tools]
    changed = time.time()
    for number in range(rules.repeat):
        if race.change and running:
            time.sleep(max(0, int(changed) + 1.02 - time.time()))  # rsync sees only whole seconds
            race.change()
            changed = time.time()
        for each in running[:: -1 if number % 2 else 1]:
            goes_on = _take_turn(site, race, each, rules)
            if not goes_on or each.median() > _best(race.contenders, each.tool).median() * _HOPELESS:
                running.remove(each)
    best = {tool: _best(race.contenders, tool) for tool in tools}
    return Outcome(row, {tool: each for tool, each in best.items() if each})
