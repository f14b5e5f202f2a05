"""The transcripts of docs/guide/, typed as they stand, and the messages that it quotes.

A page's `console` blocks are one session. A command must exit 0, unless `echo $?` follows it. The
lines below it must appear in its output in that order, but ids, times and sizes may differ, and
`...` stands for any text. A comment that starts with "# Later" waits for the jobs and the follower.
`pytest -rP` shows all that each session printed.
"""

import re
import shutil
import socket
from dataclasses import dataclass

import pytest
from harness import REPO, wait_until, write_tree

GUIDE = REPO / "docs/guide"
JOB = r"48110\d\d"
VARYING = {
    JOB: r"\d+",
    r"\.\.\.": r".*",
    r"\b\d[\d.]* [kMG]?B\b": r"[\d.]+ [kMG]?B",
    r"\b\d[\d.]* s\b": r"[\d.]+ s",
    r"\b\d{4}-\d\d-\d\d\b": r"[\d-]+",
    r"\b\d+(?::\d\d)+\b": r"[\d:]+",
    r"\b[0-9a-f]{8}\b": r"[0-9a-f]{8}",
    r" +": r" +",
}

FIT = """import sys
rate, seed = sys.argv[1:]
if rate == "0.5":
    sys.exit("ValueError: loss is nan")
print(f"accuracy 0.9{seed}")
with open(f"score-{rate}-{seed}.txt", "w") as file:
    print(f"0.9{seed}", file=file)
"""
# The cluster's own programs, which the pages name and the test machine lacks.
PROGRAMS = {
    "module": "true",
    "Rscript": 'cat "$1" data/counts.csv >/dev/null && mkdir -p results && echo 1 >results/genes.csv'
    ' && echo "412 genes differ"',
    "jupyter": 'echo "http://localhost:$4/lab?token=5f0c21ab"; exec python3 -m http.server -b 127.0.0.1 "$4"',
}


@dataclass
class Step:
    command: str
    shown: list[str]
    status: int = 0


def steps(text):
    found = []
    for block in re.findall(r"```console\n(.*?)```", text, re.DOTALL):
        for part in re.split(r"^(?=[$#] )", block, flags=re.MULTILINE)[1:]:
            command, *shown = part.removeprefix("$ ").splitlines()
            if command == "echo $?":
                found[-1].status = int(shown[0])
            else:
                found.append(Step(command, shown))
    return found


def pattern(line):
    """What a line of a page matches."""
    pieces = re.split(f"({'|'.join(VARYING)})", line.strip())
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = (next(v for k, v in VARYING.items() if re.fullmatch(k, p)) for p in pieces[1::2])
    return "".join(pieces)


class Session:
    def __init__(self, laptop, slurm):
        self.laptop, self.slurm = laptop, slurm
        self.jobs = {}  # the real id for each of the page's

    def type(self, step):
        """Returns what differs from the page."""
        if step.command.startswith("# Later"):
            wait_until(lambda: not self.slurm.queue() and not self.laptop.followers())
        command = re.sub(JOB, lambda job: self.jobs[job[0]], step.command)
        if command.endswith(" &"):
            output, status = self.start(command.removesuffix(" &"), step.shown[-1]), 0
        else:
            result = self.laptop.sh(f"exec 2>&1; {command}", status=None)
            output, status = result.stdout, result.returncode
        print(f"$ {command}\n{output}", end="")

        faults = [f"{command}: exit {status}"] if status != step.status else []
        lines = [line.strip() for line in output.splitlines()]
        for shown in step.shown:
            at = next((n for n, line in enumerate(lines) if re.fullmatch(pattern(shown), line)), None)
            if at is None:
                faults.append(f"{command}: no line {shown!r}")
                continue
            if re.fullmatch(JOB, shown):
                self.jobs[shown] = lines[at]
            lines = lines[at + 1 :]
        return faults

    def start(self, command, last):
        """Leaves a command running, once it has printed the last line that the page shows."""
        log = self.laptop.home / "background"
        with log.open("w") as file:
            running = self.laptop.spawn("/bin/bash", "-c", f"exec {command}", stdout=file, stderr=file)
        wait_until(lambda: re.search(pattern(last), log.read_text()) or running.process.poll() is not None)
        return log.read_text()


def fresh(laptop, cluster):
    shutil.copytree(REPO / "examples/thesis", laptop.project, dirs_exist_ok=True)


def pushed(laptop, cluster):
    fresh(laptop, cluster)
    laptop.run("init", "narval", "--group", "def-prof")
    laptop.run("push")


def on_both_sides(laptop, cluster):
    both = {"clean.R": "library(DESeq2)\n", "model.R": "alpha <- 0.05\n"}
    there = {"plot.R": "plot(fit)\n", "data/counts.csv": "gene,n\n", "results/may.csv": "0\n"}
    write_tree(cluster.group_folder / "alice/rnaseq", both | there)
    write_tree(laptop.project, both | {"model.R": "alpha <- 0.01\n"})


def with_a_sweep(laptop, cluster):
    write_tree(laptop.project, {"fit.py": FIT})
    pushed(laptop, cluster)


def with_results(laptop, cluster):
    pushed(laptop, cluster)
    runs = {"runs/a/loss.csv": "0.07\n", "runs/a/last.pt": "a", "runs/b/loss.csv": "0.09\n"}
    write_tree(cluster.group_folder / "alice/thesis", runs)
    write_tree(laptop.project, {"corpus/a.txt": "a", ".ccsyncignore": "corpus/\n"})


PAGES = {
    "first-day": fresh,
    "existing-folder": on_both_sides,
    "experiments": with_a_sweep,
    "results": with_results,
    "conflicts": pushed,
    "notebooks": with_results,
    "coming-from": fresh,
    "troubleshooting": pushed,
}


@pytest.fixture
def cluster(make_cluster):
    return make_cluster("narval")


def with_free_ports(text):
    """The laptop and the node are one machine here, and other tests run beside this one."""
    with socket.create_server(("127.0.0.1", 0)) as here, socket.create_server(("127.0.0.1", 0)) as there:
        ports = {"9999": here.getsockname()[1], "8888": there.getsockname()[1]}
    return re.sub("|".join(ports), lambda port: str(ports[port[0]]), text)


@pytest.mark.parametrize("page", [pytest.param("first-day", marks=pytest.mark.quick), *list(PAGES)[1:]])
def test_a_transcript_is_what_happens_on_one_login(page, laptop, cluster, slurm):
    laptop.env["CCSYNC_POLL_SECONDS"] = "1"
    for name, line in PROGRAMS.items():
        (cluster.bin / name).write_text(f"#!/bin/sh\n{line}\n")
        (cluster.bin / name).chmod(0o755)
    (cluster.home / ".bash_profile").write_text(f"PATH={cluster.bin}:$PATH\n")
    PAGES[page](laptop, cluster)
    session = Session(laptop, slurm)
    transcript = steps(with_free_ports((GUIDE / f"{page}.md").read_text()))

    faults = [fault for step in transcript for fault in session.type(step)]

    assert transcript and not faults, "\n".join(faults)
    assert cluster.logins() == 1


def test_each_page_with_a_transcript_is_run():
    assert {page.stem for page in GUIDE.glob("*.md") if steps(page.read_text())} == set(PAGES)


def test_each_message_in_troubleshooting_is_in_the_source():
    source = "".join(path.read_text() for path in (REPO / "src").rglob("*.c"))
    source = re.sub(r'"\s*\n\s*"', "", source).replace('\\"', '"')
    page = (GUIDE / "troubleshooting.md").read_text()
    quoted = re.findall(r"`(.*?)`", "".join(re.findall(r"^\| (`.*?) \|", page, re.MULTILINE)))

    assert quoted
    assert [text for text in quoted if not all(part.strip() in source for part in text.split("..."))] == []


def test_each_replacement_for_an_rsync_copy_gives_its_tree(laptop, cluster):
    page = (GUIDE / "coming-from.md").read_text()
    rows = re.findall(r"^\| `(rsync .*)` \| `(ccsync .*)` \|$", page, re.MULTILINE)
    fresh(laptop, cluster)
    laptop.run("init", "narval", "--group", "def-prof")
    write_tree(cluster.group_folder / "alice/thesis", {"outputs/loss.csv": "0.07\n"})

    assert len(rows) == 4
    for rsync, ccsync in rows:
        laptop.sh(ccsync)
        left = laptop.sh(f'{rsync} -e "ssh -F $CCSYNC_SSH_CONFIG" --exclude .ccsync -nci')
        assert not re.search(r"^[<>c][fdL]", left.stdout, re.MULTILINE), left
