"""Checks the shape of src/ and include/ against the rules of docs/internals/architecture.md."""

import graphlib
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SRC, INCLUDE = ROOT / "src", ROOT / "include/ccsync"

# From the bottom. A layer may use those before it.
LAYERS = ("base os delta tree helper ssh remote select transfer sync files watch config storage "
          "jobs ops cli").split()
FOLDER_SOURCES_MAX = 16

COMMENTS_AND_LITERALS = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)
DEFINITION = re.compile(r"^(?!static)(?:\w[\w *]*[ *])(\w+)\([^;{}]*\)\n\{", re.M)
PRINTING = re.compile(r"\b(v?f?printf|f?puts|putchar|perror)\(|\bstd(out|err)\b")
# The end of a process that has no memory left, and the helper's last words.
MAY_PRINT = ("cli/", "base/alloc.c", "helper/main.c")

SOURCES, HEADERS = sorted(SRC.rglob("*.c")), sorted([*SRC.rglob("*.h"), *INCLUDE.rglob("*.h")])
TEXT = {path: path.read_text() for path in SOURCES + HEADERS}
CODE = {path: COMMENTS_AND_LITERALS.sub(" ", text) for path, text in TEXT.items()}


def name(path: Path) -> str:
    return str(path.relative_to(SRC if SRC in path.parents else INCLUDE))


def layer(path: Path) -> str:
    return name(path).split("/")[0]


def includes(path: Path) -> list[Path]:
    found = re.findall(r'^#include "([^"]+)"', TEXT[path], re.M)
    return [INCLUDE.parent / each if each.startswith("ccsync/") else SRC / each for each in found]


def own_header(source: Path) -> Path | None:
    stem = name(source)[:-2]
    folder, _, last = stem.rpartition("/")
    stems = [stem, folder] if folder.endswith(f"/{last}") else [stem]
    candidates = [top / f"{each}.h" for each in stems for top in (SRC, INCLUDE)]
    return next((header for header in candidates if header in TEXT), None)


def check_layers() -> Iterator[str]:
    for path in TEXT:
        if layer(path) not in LAYERS:
            yield f"{name(path)} lies in none of the layers"
            continue
        allowed = set(LAYERS[:LAYERS.index(layer(path)) + 1])
        if layer(path) not in ("ssh", "remote"):
            allowed.discard("ssh")
        for header in includes(path):
            if layer(header) not in allowed:
                yield f"{name(path)} may not include {name(header)}"


def check_folders() -> Iterator[str]:
    for folder, count in Counter(source.parent for source in SOURCES).items():
        if count > FOLDER_SOURCES_MAX:
            yield f"{name(folder)}/ has {count} source files; split it by concern"


def check_modules() -> Iterator[str]:
    """A command offers only its entry in the table, and a program only main."""
    for source in SOURCES:
        header = own_header(source)
        for function in DEFINITION.findall(CODE[source]):
            if function != "main" and not re.search(rf"\b{function}\(", CODE.get(header, "")):
                yield f"{name(source)} defines {function}, which no header of that name declares"
                break


def check_circles() -> Iterator[str]:
    home = {function: source for source in SOURCES for function in DEFINITION.findall(CODE[source])}
    calls = {}
    for source in SOURCES:
        code = CODE[source]
        own = set(re.findall(r"^static [^(=;]*?(\w+)\(", code, re.M))
        words = set(re.findall(r"(?<![.>\w])(\w+)\(", code)) - own
        calls[source] = {home[word] for word in words if word in home} - {source}
    while True:
        try:
            graphlib.TopologicalSorter(calls).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield "these call each other in a circle: " + " -> ".join(map(name, circle))
            calls[circle[0]].discard(circle[1])


def check_headers() -> Iterator[str]:
    offered = {header for path in TEXT for header in includes(path) if layer(header) != layer(path)}
    waiting = list(offered)
    while waiting:
        for header in set(includes(waiting.pop())) - offered:
            offered.add(header)
            waiting.append(header)
    for header in HEADERS:
        if header in offered and INCLUDE not in header.parents:
            yield f"another layer uses {name(header)}, so it belongs in include/ccsync/"
        if header not in offered and INCLUDE in header.parents:
            yield f"no other layer uses {name(header)}, so it belongs beside its source"


def check_printing() -> Iterator[str]:
    for source in SOURCES:
        if not name(source).startswith(MAY_PRINT) and PRINTING.search(CODE[source]):
            yield f"{name(source)} prints, which only cli/ may do"


def main() -> int:
    checks = check_layers, check_folders, check_modules, check_circles, check_headers, check_printing
    problems = [problem for check in checks for problem in check()]
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
