"""Times ccsync and its peers over emulated links, checks every result, and prints Markdown tables.

Peers get a warm ControlMaster with AES-GCM, and rsync the better of -z and no -z. ccsync runs with
its defaults and a warm keeper. Who goes first alternates, and disks are flushed before each run.
"""

import argparse
import dataclasses
import fnmatch
import itertools
import shutil
import signal
import subprocess
import sys
import traceback

import pytest

from harness.accounts import PRIVILEGED, as_user
from harness.sandbox import Workspace

from . import report
from .contenders import RCLONE
from .network import LINKS
from .race import Outcome, Row, Rules, run_race
from .rows import ROWS
from .site import Place, Site


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", default=["main"], metavar="ROW",
        help="a table (main, large, results, scale, commands, streams, copies, peers, inputs, features), a row, or a glob of rows; default: main")
    add("--list", action="store_true", help="list the rows; all of them unless some are named")
    add("-n", "--repeat", type=int, default=5, metavar="N", help="runs of each command (5)")
    add("--budget", type=float, default=15, metavar="SECONDS",
        help="a command is not run again in a row if its runs would add up to more, nor are its "
        "other variants tried if one run takes more (15)")
    add("--scale", type=float, default=1, metavar="F", help="shrink inputs, to try the rows out")
    add("--no-peers", action="store_true", help="time ccsync alone")
    add("--round-trips", action="store_true", help="count ccsync's round trips instead of timing")
    add("--shell", metavar="LINK[,slowfs|,xfs]",
        help=f"open a shell on the laptop instead; the links are {', '.join(LINKS)}")
    options = parser.parse_args()
    if options.repeat < 1 or not 0 < options.scale <= 1:
        parser.error("--repeat takes 1 or more, and --scale more than 0 and at most 1")
    if options.shell:
        link, _, disk = options.shell.partition(",")
        if link not in LINKS or disk not in ("", "slowfs", "xfs"):
            parser.error(f"--shell takes one of {', '.join(LINKS)}, perhaps with ,slowfs or ,xfs")
        options.shell = Place(link, slowfs=disk == "slowfs", xfs=disk == "xfs")
    if options.list and options.rows is parser.get_default("rows"):
        options.rows = ["*"]
    for pattern in options.rows:
        if not any(matches(row, pattern) for row in ROWS):
            parser.error(f"no row matches {pattern}; --list shows them")
    if not (PRIVILEGED or options.list):
        parser.error("emulating a link needs root, with the right to make namespaces")
    return options


def matches(row: Row, pattern: str) -> bool:
    return row.table == pattern or fnmatch.fnmatch(row.name, pattern)


def run_rows(workspace: Workspace, rows: list[Row], options: argparse.Namespace) -> list[Outcome]:
    """Neighbouring rows with the same place share one site, and what it has already pushed."""
    rules = Rules(options.repeat, options.budget, peers=not options.no_peers)
    if options.round_trips:
        rules = Rules(1, options.budget, peers=False)
    outcomes = []
    for place, group in itertools.groupby(rows, lambda row: row.place):
        if options.round_trips:
            place = dataclasses.replace(place, link=None)
        with Site(workspace, place, options.scale) as site:
            for row in group:
                print(f"{row.name}:", end="", file=sys.stderr, flush=True)
                try:
                    outcomes.append(run_race(site, row, rules))
                except KeyboardInterrupt:
                    return [*outcomes, Outcome(row, error="interrupted")]
                except (Exception, pytest.fail.Exception) as error:
                    traceback.print_exc(limit=-2)
                    outcomes.append(Outcome(row, error=str(error).partition("\n")[0] or "failed"))
                site.end_row()
                print(file=sys.stderr)
    return outcomes


def open_shell(workspace: Workspace, place: Place) -> int:
    with Site(workspace, place, 1) as site:
        print(
            "Hosts: cluster and sftponly for ccsync; peer for `ssh -F $CCSYNC_SSH_CONFIG`.\n"
            f"The cluster's folder is {site.disk}. All is removed when this shell ends.",
            file=sys.stderr,
        )
        return subprocess.run(["bash"], cwd=site.new_local(), env=site.laptop.env).returncode


def main() -> int:
    options = parse()
    # A run in the background ignores Ctrl-C, and so would the watches that it must stop.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rows = [row for row in ROWS if any(matches(row, pattern) for pattern in options.rows)]
    if options.list:
        print(report.listing(rows))
        return 0
    with Workspace() as workspace:
        if RCLONE.exists():
            shutil.copy(RCLONE, workspace.bin)
        with as_user():
            if options.shell:
                return open_shell(workspace, options.shell)
            outcomes = run_rows(workspace, rows, options)
    if options.round_trips:
        print(report.round_trips(outcomes))
    else:
        print(report.timings(outcomes, options.scale))
    return any(outcome.error for outcome in outcomes)


sys.exit(main())
