"""All that ccsync stores: a sample of version 1 is put to use, and a newer version does no harm."""

import os
import re
import shutil
import time

import pytest

from faults.sync import age_trash
from harness import REPO, assert_same_tree, noise, read_tree, write_tree

FIXTURES = REPO / "tests/fixtures"
SAMPLES = FIXTURES / "sync"
STATE = ".local/state/ccsync"
LARGE = noise(1_200_000, seed=1)  # what chunks-v1 describes


@pytest.fixture
def remote(laptop, cluster):
    """The destination that the samples were made for."""
    laptop.run("init", "cluster", "--dest", "thesis")
    return cluster.home / "thesis"


def install(laptop, sample, path):
    write_tree(laptop.project, {f".ccsync/{path}": (SAMPLES / sample).read_bytes()})


def next_version(file):
    """Raises the number in the file's first line, or in a job record's header."""
    content = file.read_bytes()
    if content.startswith(b"ccsync job\0"):
        file.write_bytes(content[:14] + bytes([content[14] + 1]) + content[15:])
    else:
        newer, count = re.subn(rb"\A(.* )(\d)\n", lambda m: b"%s%d\n" % (m[1], int(m[2]) + 1), content)
        assert count == 1
        file.write_bytes(newer)


def assert_refused(laptop, remote, *command):
    """Nothing may change but for locks, and what is only kept to save time."""

    def everything():
        return {
            top / path: text
            for top in (laptop.project, remote)
            for path, text in read_tree(top, ignore=("expected", "warned", "storage")).items()
            if not path.endswith(("lock", "/"))
        }

    before = everything()
    said = laptop.run(*command, status=2).stderr
    assert "newer" in said and "upgrade" in said
    assert everything() == before


def test_each_kind_of_file_has_a_sample_of_its_present_version():
    declared = re.compile(r'struct state_file_format \w+ = \{"([^"]+)", (\d+)\}')
    sources = "".join(path.read_text() for path in (REPO / "src").rglob("*.c"))
    wanted = {f"ccsync {kind} {version}".encode() for kind, version in declared.findall(sources)}
    samples = {path.read_bytes().split(b"\n")[0] for path in FIXTURES.rglob("*") if path.is_file()}
    assert b"ccsync record 1" in samples and wanted and wanted <= samples


def test_a_record_of_version_1_tells_who_changed_what(laptop, remote):
    write_tree(laptop.project, {"src/edited": "new", "src/fixed": "old"})
    write_tree(remote, {"src/edited": "old", "src/fixed": "fix", "src/removed": "old"})
    install(laptop, "record-v1", "remotes/cluster/record")
    laptop.run("push")
    assert read_tree(remote) == {"src/edited": "new", "src/fixed": "fix"}


def test_a_file_that_version_1_named_does_not_bring_its_neighbours(laptop, remote):
    write_tree(laptop.project, {".gitignore": "data/\n.*\n", "data/a": "edited", "data/new": "n"})
    write_tree(remote, {"data/a": "old", "data/gone": "old"})
    install(laptop, "record-v1-named", "remotes/cluster/record")
    laptop.run("push")
    assert read_tree(remote) == {"data/a": "edited", "data/gone": "old"}
    assert (laptop.project / ".ccsync/remotes/cluster/record").read_bytes().startswith(b"ccsync record 2\n")


def test_a_journal_of_version_1_tells_what_had_arrived(laptop, remote):
    write_tree(laptop.project, {"arrived": "newer"})
    write_tree(remote, {"arrived": "new"})
    laptop.run("push", "--dry-run", status=3)
    install(laptop, "journal-v1", "remotes/cluster/push.journal")
    laptop.run("push")
    assert_same_tree(laptop.project, remote)


def test_results_of_version_1_are_not_pushed(laptop, remote):
    write_tree(laptop.project, {"out/a.csv": "1", "out/b c.csv": "2", "out/mine": "3"})
    install(laptop, "results-v1", "results")
    laptop.run("push")
    assert read_tree(remote) == {"out/mine": "3"}


@pytest.mark.parametrize("side", ["here", "there"])
def test_a_trash_of_version_1_is_restored(laptop, remote, side):
    top = laptop.project if side == "here" else remote
    shutil.copytree(SAMPLES / "trash-v1", top / ".ccsync/trash", symlinks=True)
    next((top / ".ccsync/trash").iterdir()).chmod(0o700)  # which git does not keep
    laptop.run("restore", "src", "latest")
    assert_same_tree(laptop.project, next((SAMPLES / "trash-v1").iterdir()))


def test_a_lease_and_an_owner_of_version_1_name_another_checkout(laptop, remote, via):
    write_tree(laptop.project, {"a": "1"})
    laptop.run("push")
    write_tree(laptop.project, {"a": "edited"})
    lease, owner = remote / ".ccsync/lease", remote / ".ccsync/owner"
    lease.symlink_to(os.readlink(SAMPLES / "owner-v1"))
    assert "another copy of the project" in laptop.run("push", "--force", status=3).stderr
    lease.rename(owner)
    write_tree(remote, {"a": "theirs"})
    assert "another copy of the project" in laptop.run("push", status=3).stderr
    assert read_tree(remote) == {"a": "theirs"}


def test_a_chunk_list_of_version_1_saves_asking_and_a_newer_one_is_rebuilt(laptop, relay, remote):
    def push_after(content):
        write_tree(laptop.project, {"large": content})
        with relay.measure() as traffic:
            laptop.run("push")
        assert_same_tree(laptop.project, remote)
        assert traffic.total < 100_000
        return traffic.round_trips

    write_tree(laptop.project, {"large": LARGE})
    laptop.run("push")
    (kept,) = laptop.project.glob(".ccsync/remotes/cluster/chunks/*")
    kept.write_bytes((SAMPLES / "chunks-v1").read_bytes())
    with_sample = push_after(b"edit" + LARGE)
    next_version(kept)
    assert push_after(LARGE) == with_sample + 1
    assert kept.read_bytes().startswith(b"ccsync chunks 1\n")


def test_a_note_of_an_old_sacct_of_version_1_saves_a_call_and_a_newer_one_is_rebuilt(laptop, cluster):
    def asks_for_streams():
        calls.write_text("")
        laptop.run("jobs", "-R", "cluster", status=None)
        return "StdOut" in calls.read_text()

    calls = cluster.home / "calls"
    sacct = f'#!/bin/sh\necho "$*" >>{calls}\ncase "$*" in *StdOut*) exit 1 ;; esac\necho JobID@\n'
    write_tree(cluster.bin, {"squeue": "#!/bin/sh\n", "sacct": sacct})
    write_tree(cluster.home, {".profile": f"PATH={cluster.bin}:$PATH\n"})
    assert asks_for_streams()
    (note,) = laptop.home.glob(f"{STATE}/old-sacct/*")
    note.write_bytes((FIXTURES / "old-sacct-v1").read_bytes()[:-8] + int(time.time()).to_bytes(8, "big"))
    assert not asks_for_streams()
    next_version(note)
    assert asks_for_streams() and not asks_for_streams()


def test_the_last_job_is_read_unless_its_file_is_newer(laptop, remote):
    install(laptop, "../last-job-v1", "jobs/cluster/last")
    assert "4811023" in laptop.run("diff", "--job", "last", status=1).stderr
    next_version(laptop.project / ".ccsync/jobs/cluster/last")
    assert "knows of none" in laptop.run("diff", "--job", "last", status=2).stderr


def test_a_newer_expected_list_is_rebuilt(laptop, remote):
    write_tree(laptop.project, {f"file{n}": f"{n}" for n in range(40)})
    laptop.run("push")
    laptop.run("push")  # The list is written after a push has ended, and before the next is answered.
    expected = remote / ".ccsync/expected"
    expected.write_bytes(b"\2" + expected.read_bytes()[1:])
    (remote / "file7").unlink()
    laptop.run("push")
    laptop.run("push")
    assert_same_tree(laptop.project, remote)
    assert expected.read_bytes()[0] == 1


@pytest.mark.parametrize(
    "path, sample, commands",
    [
        ("remotes/cluster/record", "sync/record-v2", ["push --force", "pull out", "status"]),
        ("remotes/cluster/push.journal", "sync/journal-v1", ["push --force", "pull out"]),
        ("remotes/cluster/pull.journal", "sync/journal-v1", ["push --force", "pull out"]),
        ("restore.journal", "sync/journal-v1", ["restore latest"]),
        ("results", "sync/results-v2", ["push --force", "pull out"]),
        ("checkout", "project/checkout-v1", ["push", "init", "init cluster"]),
        ("config", "project/config-v1.ini", ["push", "init", "init cluster"]),
        ("jobs/cluster/4811023", "job-record-2", ["jobs 4811023", "pull-logs 4811023"]),
    ],
)
def test_a_newer_file_in_the_project_is_refused(laptop, remote, path, sample, commands):
    write_tree(laptop.project, {"a": "1", f".ccsync/{path}": (FIXTURES / sample).read_bytes()})
    write_tree(remote, {"out": "2"})
    shutil.copytree(SAMPLES / "trash-v1", laptop.project / ".ccsync/trash", symlinks=True)
    next_version(laptop.project / ".ccsync" / path)
    for command in commands:
        assert_refused(laptop, remote, *command.split())


@pytest.mark.parametrize(
    "pattern, command",
    [
        (f"{STATE}/checkouts/*", "init"),
        (".config/ccsync/config", "push"),
        (".config/ccsync/sites/generic.ini", "init cluster"),
    ],
)
def test_a_newer_file_of_the_users_is_refused(laptop, remote, pattern, command):
    write_tree(laptop.project, {"a": "1"})
    write_tree(remote, {"b": "2"})
    if pattern.startswith(".config"):
        write_tree(laptop.home, {pattern: "version = 1\n"})
    (file,) = laptop.home.glob(pattern)
    next_version(file)
    newer = file.read_bytes()
    assert_refused(laptop, remote, *command.split())
    assert file.read_bytes() == newer


def test_a_newer_journal_of_cp_is_refused(laptop, relay, remote):
    write_tree(laptop.project, {"large": noise(8_000_000)})
    write_tree(remote, {"b": "2"})
    relay.cut(after=2_000_000, refuse=True)
    laptop.run("cp", "large", "cluster:thesis/", status=4)
    relay.mend()
    (journal,) = laptop.home.glob(f"{STATE}/copies/*.journal")
    next_version(journal)
    newer = journal.read_bytes()
    assert_refused(laptop, remote, "cp", "large", "cluster:thesis/")
    assert journal.read_bytes() == newer


def test_a_newer_note_of_a_warning_is_kept_and_the_warning_given(laptop, cluster):
    laptop.run("init", "cluster", "--dest", cluster.scratch / "thesis")
    in_full = laptop.run("push").stderr
    notes = list(laptop.project.glob(".ccsync/warned/*"))
    assert notes and laptop.run("push").stderr != in_full
    for note in notes:
        next_version(note)
    newer = [note.read_bytes() for note in notes]
    assert "warning" in laptop.run("push").stderr
    assert [note.read_bytes() for note in notes] == newer


@pytest.mark.parametrize("mark", ["lease", "owner"])
def test_a_destination_that_a_newer_version_pushed_to_is_refused(laptop, remote, via, mark):
    write_tree(laptop.project, {"a": "1"})
    write_tree(remote, {"a": "2", ".ccsync/": None})
    (remote / ".ccsync" / mark).symlink_to("ccsync-2-0123456789abcdef")
    assert_refused(laptop, remote, "push", "--force")


def test_a_newer_batch_in_the_trash_is_named_and_never_emptied(laptop, remote):
    batches = {f"20200101T000000.000000Z-0123abcd.v{n}/a": f"{n}" for n in (1, 2)}
    for top in (laptop.project, remote):
        write_tree(top / ".ccsync/trash", batches)
    listed = laptop.run("restore")
    assert ".v2 is from a newer version" in listed.stderr

    age_trash(remote, 31 * 24 * 3600)
    for tally in ("tally", "remotes/cluster/tally"):
        install(laptop, "tally-v1", tally)  # by which tidying is long due
    laptop.run("push")
    for top in (laptop.project, remote):
        assert list(read_tree(top / ".ccsync/trash").values()) == ["2"]
