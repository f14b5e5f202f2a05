"""Draws docs/pictures/ from what a real terminal shows. `scripts/demo --pictures` runs this."""

import re
import shutil
from collections.abc import Iterator
from html import escape

from demo import on_a_throwaway_cluster
from harness import REPO, Cluster, Laptop, noise, wait_until, write_tree

COLUMNS = 100
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 18, 14
PAPER, INK = "#1c2128", "#d8dee6"
COLOURS = ["#1c2128", "#f47067", "#6bc46d", "#daaa3f", "#6cb6ff", "#dcbdfb", "#56d4dd", INK]
PROMPT = r"\[\e[1;32m\]$\[\e[0m\] "

pictures: dict[str, str] = {}


class Terminal:
    """A bash in a tmux of its own."""

    def __init__(self, laptop: Laptop) -> None:
        self.laptop = laptop
        shell = ["env", f"PS1={PROMPT}", "bash", "--norc"]
        self.tmux("new-session", "-d", "-x", str(COLUMNS), "-y", "50", *shell)
        self.expect(r"\$\s*\Z")

    def tmux(self, *words: str) -> str:
        socket = self.laptop.runtime / "tmux"
        return self.laptop.command("tmux", "-u", "-f", "/dev/null", "-S", socket, *words).stdout

    def screen(self, *options: str) -> str:
        return self.tmux("capture-pane", "-p", "-J", *options)

    def expect(self, pattern: str) -> None:
        wait_until(lambda: re.search(pattern, self.screen(), re.DOTALL))

    def type(self, line: str, until: str | None = None) -> None:
        self.tmux("send-keys", line, "Enter")
        self.expect(until or re.escape(line) + r".*\n\$\s*\Z")


def runs(screen: str) -> Iterator[tuple[int, int, str, set[int]]]:
    """Each piece of text, with its row, its column and the terminal's attributes for it."""
    ends = {22: {1, 2}, 24: {4}, 27: {7}, 39: set(range(30, 38)), 49: set(range(40, 48))}
    active: set[int] = set()
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
            if text:
                yield row, column, text, active
                column += len(text)
                continue
            for code in (int(code or 0) for code in codes.split(";")):
                replaced = ends[code // 10 * 10 + 9] if 30 <= code < 50 else ends.get(code, set())
                active = (active - replaced) | {code} if code else set()


def draw(screen: str) -> str:
    shapes = []
    for row, column, text, active in runs(screen):
        ink = next((COLOURS[code - 30] for code in active if 30 <= code < 38), INK)
        paper = next((COLOURS[code - 40] for code in active if 40 <= code < 48), PAPER)
        if 7 in active:
            ink, paper = paper, ink
        top = MARGIN + row * CELL_HEIGHT
        if paper != PAPER:
            shapes.append(
                f'<rect x="{MARGIN + column * CELL_WIDTH:g}" y="{top}" height="{CELL_HEIGHT}" '
                f'width="{len(text) * CELL_WIDTH:g}" fill="{paper}"/>'
            )
        style = ' font-weight="bold"' * (1 in active) + ' opacity=".65"' * (2 in active)
        for words in re.finditer(r"\S+(?: \S+)*", text):
            shapes.append(
                f'<text x="{MARGIN + (column + words.start()) * CELL_WIDTH:g}" y="{top + 14}" '
                f'textLength="{len(words[0]) * CELL_WIDTH:g}" fill="{ink}"{style}>'
                f"{escape(words[0], quote=False)}</text>"
            )
    width = COLUMNS * CELL_WIDTH + 2 * MARGIN
    height = len(screen.splitlines()) * CELL_HEIGHT + 2 * MARGIN
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height}" '
        f'viewBox="0 0 {width:g} {height}" font-size="14" '
        'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">'
    )
    back = f'<rect width="{width:g}" height="{height}" rx="8" fill="{PAPER}"/>'
    return "\n".join([head, back, *shapes, "</svg>\n"])


def record(laptop: Laptop, cluster: Cluster) -> None:
    shutil.copytree(REPO / "examples/thesis", laptop.project, dirs_exist_ok=True)
    write_tree(laptop.project, {"data/images.bin": noise(1 << 20), "plot.py": "1\n", "notes.md": "1\n"})
    laptop.run("init", cluster.host, "--group", cluster.group)
    laptop.run("push")
    terminal = Terminal(laptop)

    def keep(name: str) -> None:
        """The throwaway cluster's folder stands for its root."""
        screen = terminal.screen("-e").replace(str(cluster.root), "")
        pictures[name] = draw(screen.rstrip())

    terminal.type("ccsync submit --snapshot --begin=now+3 --pull model.txt train.sh")
    terminal.type("sed -i 's/RATE = 0.05/RATE = 0.01/' train.py   # the queued job keeps its own code")
    terminal.type("ccsync push")
    wait_until(lambda: not laptop.followers())
    terminal.type("ccsync status   # later: the log and the result have arrived by themselves")
    terminal.type("ccsync diff --job last | grep '^[-+]RATE'   # what has changed since that job?")
    keep("run")

    there = {"runs/loss.csv": "0.07\n", "best.pt": noise(3 << 20), "notes.md": "edited there\n"}
    write_tree(cluster.group_folder / cluster.user / laptop.project.name, there)
    write_tree(laptop.project, {"plot.py": "edited\n", "notes.md": "edited here\n", "eval.py": "new\n"})
    terminal.tmux("resize-window", "-y", "16")
    terminal.type("ccsync browse", until=r"best\.pt")
    terminal.expect(r"! ?notes\.md|conflict")
    keep("browse")


if __name__ == "__main__":
    on_a_throwaway_cluster("narval", record)
    for name, picture in pictures.items():
        (REPO / f"docs/pictures/{name}.svg").write_text(picture)
