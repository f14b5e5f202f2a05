"""The same arguments, given to OpenSSH's scp and to `ccsync cp`, give the same trees."""

import os
import shlex
import shutil
import stat
import subprocess

import pytest
from harness import Link, write_tree

OLD = 1_500_000_000

# Both sides start with this, each with its own name in the files.
TREE = {
    "a.txt": "a",
    "b.txt": "b",
    "run.sh": "#!/bin/sh",
    "secret": "s",
    "shared": "w",
    "frozen": "f",
    ".dot": "d",
    "two words": "t",
    "odd [x] $(y) 'z'\n\udcff": "o",
    "a[1].c": "brackets",
    "-dash": "-",
    "link": Link("a.txt"),
    "dir/one": "1",
    "dir/.two": "2",
    "dir/sub/three": "3",
    "dir/empty/": None,
    "dir/link": Link("../b.txt"),
    "dirlink": Link("dir"),
    "private/key": "k",
    "sealed/in": "i",
    "broken/ok": "ok",
    "broken/dangling": Link("nowhere"),
    "other/a.txt": "another a",
    "into/dir/kept": "kept",
    "into/dir/one": "older and longer",
    "into/a.txt": Link("../shared"),
    "clash/dir": "a file",
    "clash/a.txt/x": "in a folder",
}
MODES = {"secret": 0o600, "shared": 0o666, "frozen": 0o444, "private": 0o700, "sealed": 0o555}

# "{s}" and "{t}" lead to the side that is read and the side that is written.
ANY_DIRECTION = [
    "{s}a.txt {t}new",
    "{s}a.txt {t}secret",
    "{s}run.sh {t}dir",
    "{s}run.sh {t}dir/",
    "{s}run.sh {t}dirlink",
    "{s}a.txt {t}into",
    "{s}a.txt {t}dir/../new",
    "{s}link {s}secret {s}shared {s}frozen '{s}two words' {s}-dash {t}other",
    "{s}a.txt {t}missing/",
    "{s}a.txt {t}missing/new",
    "{s}a.txt {t}clash",
    "{s}a.txt {s}b.txt {t}secret",
    "{s}a.txt {s}missing {t}dir",
    "{s}a.txt/ {t}new",
    "{s}dir {t}new",
    "-r {s}a.txt {t}new",
    "-r {s}dir {t}new",
    "-r {s}dir {t}into",
    "-r {s}dir/ {t}other",
    "-r {s}dir/. {t}other",
    "-r {s}dir/. {t}new",
    "-r {s}dirlink {t}other",
    "-r {s}private {t}new",
    "-r {s}private {s}sealed {s}a.txt {t}other",
    "-r {s}broken {t}new",
    "-r {s}dir {t}a.txt",
    "-r {s}dir {t}clash",
    "-r {s}dir {t}missing/new",
    "-p {s}shared {t}secret",
    "-p {s}frozen {s}run.sh {t}dir",
    "-rp {s}dir {t}into",
    "-qrpCB -l 100000 {s}private {t}new",
]
UPLOADS = [
    "a.txt cluster:",
    "a.txt cluster:~",
    "a.txt cluster:~/dir",
    "a.txt alice@cluster:{there}/new",
    "a.txt scp://alice@cluster/dir/new%20name",
    "a.txt scp://cluster/{there}/new",
    "a.txt 'cluster:*.new'",
    "a.txt b.txt cluster:made",
    "a.txt cluster:frozen",
    "'odd [x] $(y) '\\''z'\\''\n\udcff' 'a[1].c' cluster:dir",
    "-4 -- -dash cluster:dir",
    "-r ../here/dir cluster:new",
]
DOWNLOADS = [
    "'cluster:*.txt' dir",
    "'cluster:*.txt' made",
    "'cluster:*.txt' secret",
    "'cluster:*.sh' new",
    "'cluster:*.none' dir",
    "'cluster:d*k/*e' other",
    "-r cluster:dir/ new/",
    "-r 'cluster:dir/*' other",
    "-r 'cluster:p*/' other",
    "'cluster:two\\ words' new",
    "'cluster:a[1].c' new",
    "'cluster:a\\[1\\].c' new",
    "'cluster:odd*' dir",
    "cluster:~/a.txt cluster:{there}/b.txt scp://cluster/run.sh dir",
    "cluster:a.txt cluster:b.txt missing",
    "cluster:a.txt b.txt dir",
    "cluster:a.txt frozen",
]
# Every case for one direction shares one sshd and one login.
CASES = {
    "up": [case.format(s="./", t="cluster:") for case in ANY_DIRECTION] + UPLOADS,
    "down": [case.format(s="cluster:", t="./") for case in ANY_DIRECTION] + DOWNLOADS,
    "across": [
        "cluster:a.txt cluster:new",
        "-3 cluster:run.sh cluster:dir",
        "'cluster:*.txt' cluster:dir",
        "-r cluster:dir cluster:new",
        "-rp cluster:dir cluster:private cluster:into",
        "cluster:a.txt b.txt cluster:dir",
        "cluster:a.txt cluster:b.txt cluster:missing",
        "a.txt new",
    ],
}


def reset(root):
    for folder, _, _ in os.walk(root):
        os.chmod(folder, 0o755)
    for name in set(os.listdir(root)) - {".cache"}:
        path = root / name
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    write_tree(root, {n: f"{c} {root.name}" if isinstance(c, str) else c for n, c in TREE.items()})
    for name, mode in MODES.items():
        (root / name).chmod(mode)
    for path in root.rglob("*"):
        if ".cache" not in path.parts:
            os.utime(path, (OLD, OLD + len(root.name)), follow_symlinks=False)


def snapshot(root):
    """Content, mode, and the time if it is an old one. Writing beside a file dates its folder."""
    found = {}
    for path in root.rglob("*"):
        info = path.lstat()
        if ".cache" in path.parts:
            continue
        if path.is_symlink():
            content = os.readlink(path)
        else:
            content = path.read_bytes() if path.is_file() else None
        dated = info.st_mtime < OLD + 100 and not path.is_dir()
        found[str(path)] = (stat.filemode(info.st_mode), content, dated and int(info.st_mtime))
    return found


@pytest.mark.parametrize("direction", CASES)
def test_the_same_arguments_give_the_same_trees(laptop, cluster, via, tmp_path, direction):
    here = tmp_path / "here"
    here.mkdir()
    master = ["-F", laptop.ssh_config, "-o", f"ControlPath={laptop.runtime}/master"]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    laptop.command("ssh", *master, "-fNM", "cluster", **quiet)

    def outcome(*argv):
        reset(here)
        reset(cluster.home)
        result = laptop.command(*argv, cwd=here, status=None)
        return result, snapshot(here) | snapshot(cluster.home)

    differences = []
    for case in CASES[direction]:
        words = shlex.split(case.replace("{there}", str(cluster.home)))
        theirs, expected = outcome("scp", *master, *words)
        ours, got = outcome(laptop.program, "cp", *words)
        wrong = {p: (expected.get(p), got.get(p)) for p in expected | got if expected.get(p) != got.get(p)}
        if wrong or ours.returncode != min(theirs.returncode, 1):
            differences.append(f"{theirs}\n{ours}\n{wrong!a}")
    assert not differences, "\n\n".join(differences)
