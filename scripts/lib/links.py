"""Checks that the Markdown files' relative links and anchors, and the files and tests that they name, exist."""

import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = (".ci", "configs", "docs", "examples", "include", "packaging", "scripts", "src", "tests")
FILES = [path for folder in FOLDERS for path in sorted((ROOT / folder).rglob("*"))]
PAGES = sorted(ROOT.glob("*.md")) + [path for path in FILES if path.suffix == ".md"]

FENCE = re.compile(r"^ *```.*?^ *```", re.S | re.M)
CODE = re.compile(r"`([^`\n]+)`")
LINK = re.compile(r"\]\((?![a-z]+:)([^)#\s]*)(?:#([^)\s]*))?\)")
# Users' pages also name files of the reader's own project, such as `src/old.py`. So a name counts only if
# it can only be ours. It may leave out leading folders, and `::test_name` goes with the file before it.
OURS = re.compile(r"([\w/.-]+\.[ch]|(?:[\w/]+/)?test_\w+\.py|(?:\.ci|configs|docs|packaging|scripts|tests)/[\w/.-]+)?(?:::(\w+))?")


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text())


@cache
def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> Iterator[str]:
    for name, anchor in LINK.findall(CODE.sub("", prose(page))):
        target = Path(os.path.normpath(page.parent / name)) if name else page
        if not target.exists():
            yield f"the link to {name} leads nowhere"
        elif anchor and target.suffix == ".md" and anchor not in anchors(target):
            yield f"{target.name} has no heading #{anchor}"


def missing_files(page: Path) -> Iterator[str]:
    found: list[Path] = []
    for code in CODE.findall(prose(page)):
        match = OURS.fullmatch(code)
        if not match:
            continue
        name, test = match.groups()
        if name:
            found = [path for path in FILES if path.as_posix().endswith("/" + name.rstrip("/"))]
        if name and not found:
            yield f"there is no file {name}"
        elif test and not any(f"def {test}(" in path.read_text() for path in found):
            yield f"there is no test {code}"


def main() -> int:
    problems = [f"{page.relative_to(ROOT)}: {problem}"
                for page in PAGES for problem in (*broken_links(page), *missing_files(page))]
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
