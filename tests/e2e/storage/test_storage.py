"""The scratch rule, quotas, and the state that keeps them cheap."""

import os
import struct
import time

import pytest
from harness import REPO, noise, write_tree

FIXTURES = REPO / "tests/fixtures/project"
JOB = "#!/bin/sh\n{}\n"


def init(laptop, cluster, site, path):
    return laptop.run("init", "cluster", "--site", site, "--dest", path)


def report_quota(cluster, *rows):
    program = cluster.bin / "diskusage_report"
    program.write_text("#!/bin/sh\ncat <<END\n  Description  Space  # of files\n" + "\n".join(rows) + "\n--\nEND\n")
    program.chmod(0o755)
    (cluster.home / ".profile").write_text(f"PATH={cluster.bin}:$PATH\n")


def with_time(content, seconds):
    """The time is the first field after a state file's first line."""
    start = content.index(b"\n") + 1
    return content[:start] + struct.pack(">q", int(seconds)) + content[start + 8 :]


def age_state(laptop):
    files = [*laptop.project.glob(".ccsync/storage/*"), *laptop.project.glob(".ccsync/warned/*")]
    for file in [*files, *laptop.home.glob(".local/state/ccsync/surveys/*")]:
        file.write_bytes(with_time(file.read_bytes(), time.time() - 90000))


def test_scratch_behind_a_link_is_warned_of_in_full_once_a_day(laptop, cluster, via):
    (cluster.home / "work").symlink_to(cluster.scratch)
    write_tree(laptop.project, {"a": "1"})
    full = "warning: cluster:~/work/t is on scratch: Narval purges"

    assert full in init(laptop, cluster, "narval", "work/t").stderr
    assert full in laptop.run("push").stderr
    again = laptop.run("push").stderr
    assert full not in again and "60-day purge" in again
    age_state(laptop)
    assert full in laptop.run("push").stderr


def test_the_variable_makes_a_folder_scratch(laptop, make_cluster, tmp_path):
    cluster = make_cluster(layout="bare", env={"SCRATCH": str(tmp_path)})

    assert "period is not known" in laptop.run("init", "cluster", "--dest", tmp_path / "t").stderr
    assert "warning" not in laptop.run("init", "cluster", "--dest", cluster.scratch / "t").stderr


def test_a_warm_push_to_scratch_is_one_round_trip(laptop, cluster, relay):
    init(laptop, cluster, "narval", "scratch/t")
    write_tree(laptop.project, {"a": "1"})
    laptop.run("push")
    laptop.run("push")

    with relay.measure() as traffic:
        assert "on scratch" in laptop.run("push").stderr
    assert traffic.round_trips == 1


@pytest.mark.parametrize("level", ["alice/thesis", "alice"])
def test_a_destination_that_was_moved_to_scratch_and_linked_is_noticed(project, cluster, via, level):
    project.write({"a": "1"})
    project.run("push")
    cluster.sh(f"mv projects/def-prof/{level} scratch/t && ln -s ~/scratch/t projects/def-prof/{level}")

    assert "is on scratch" in project.run("push").stderr
    assert "(on scratch" in project.run("push").stderr


def test_a_link_that_now_leads_to_scratch_is_noticed(laptop, cluster):
    cluster.sh("mkdir first && ln -s first work")
    laptop.run("init", "cluster", "--dest", "work/t")
    write_tree(laptop.project, {"a": "1"})
    laptop.run("push")
    cluster.sh("ln -sfn scratch work")

    assert "is on scratch" in laptop.run("push").stderr


def test_links_that_a_push_would_write_through_are_judged_first(project, cluster, via):
    project.run("push")
    project.write({"out/a": "1", "tape/deep/b": "2"})
    tape = cluster.home / "nearline/def-prof/alice"
    (project.remote / "out").symlink_to(cluster.scratch)
    (project.remote / "tape").symlink_to(tape)

    assert "thesis/out is on scratch" in project.run("push", "out").stderr
    for named in ("tape", "tape/deep"):
        assert "which is tape" in project.run("push", named, status=2).stderr
    cluster.sh(f"rm -r {project.remote} && ln -s {tape} {project.remote}")
    assert "which is tape" in project.run("push", status=2).stderr
    assert os.listdir(tape) == []


def test_no_tree_goes_to_nearline_but_an_archive_may(project, cluster, via):
    project.write({"a.tar": "1", "tree/b": "2"})
    tape = cluster.home / "nearline/def-prof/alice"
    config = project.local / ".ccsync/config"
    config.write_text(config.read_text().replace("~/projects/", "~/nearline/"))

    for _ in range(2):
        assert "tape" in project.run("push", status=2).stderr
    assert "tape" in project.run("cp", "-r", "tree", f"cluster:{tape}", status=2).stderr
    project.run("cp", "a.tar", f"cluster:{tape}")
    assert os.listdir(tape) == ["a.tar"]


def test_cp_warns_of_scratch_outside_a_project(laptop, cluster, via):
    cluster.add_alias("fir.alliancecan.ca")
    write_tree(laptop.project, {"a": "1"})

    assert "for 60 days" in laptop.run("cp", "a", "fir.alliancecan.ca:scratch/").stderr
    assert "scratch" not in laptop.run("cp", "a", "fir.alliancecan.ca:").stderr


@pytest.mark.parametrize("line", ["#SBATCH --output={}/%j.log", "echo 1 >~/scratch/out", "train --to ~/work/run"])
def test_a_job_that_writes_to_scratch_is_warned_of(laptop, cluster, slurm, line):
    init(laptop, cluster, "narval", "t")
    (cluster.home / "work").symlink_to(cluster.scratch)
    write_tree(laptop.project, {"job.sh": JOB.format(line.format(cluster.scratch)), "lib/scratch/a": ""})
    write_tree(laptop.project, {"plain.sh": JOB.format("train --to lib/scratch/a")})

    assert "scratch" not in laptop.run("submit", "--hold", "plain.sh").stderr
    assert "for 60 days" in laptop.run("submit", "--hold", "job.sh").stderr


def test_a_job_that_is_sure_to_fail_is_not_submitted(laptop, cluster, slurm):
    write_tree(laptop.project, {"job.sh": JOB.format("true")})

    init(laptop, cluster, "killarney", "t")
    assert "from a home folder" in laptop.run("submit", "job.sh", status=1).stderr
    init(laptop, cluster, "trillium", "projects/def-prof/alice/t")
    assert "--dest '~/scratch/t'" in laptop.run("submit", "job.sh", status=1).stderr
    assert cluster.sh("squeue -h").stdout == ""
    assert laptop.run("submit", f"--output={cluster.scratch}/log", "job.sh").stdout.strip().isdigit()


@pytest.mark.root
def test_a_full_disk_is_explained_before_or_after(laptop, cluster, via, tmpfs):
    disk = tmpfs(cluster.group_folder / "alice", size="1m", inodes=40)
    laptop.run("init", "cluster")
    big = laptop.project / "big"

    big.touch()
    os.truncate(big, 60_000_000)
    said = laptop.run("push", status=1).stderr
    assert "60.0 MB more will not fit" in said and "of 1.0 MB" in said
    assert os.listdir(disk) == []

    big.write_bytes(noise(2_000_000))
    said = laptop.run("push", status=1).stderr
    assert "limit on bytes" in said and "of 1.0 MB" in said

    big.unlink()
    write_tree(laptop.project, {f"f{number}": "" for number in range(60)})
    said = laptop.run("push", status=1).stderr
    assert "number of files" in said and "of 40 files" in said
    said = laptop.run("cp", "-r", ".", ":copy", status=1).stderr
    assert "number of files" in said and "of 40 files" in said


@pytest.mark.root
def test_a_copy_that_cannot_fit_is_not_begun_and_one_that_was_begun_is_continued(laptop, cluster, relay, via, tmpfs):
    disk = tmpfs(cluster.home / "small", size="70m")
    big = laptop.project / "big"
    big.touch()
    os.truncate(big, 90_000_000)
    assert "90.0 MB more will not fit in cluster:~/small" in laptop.run("cp", "big", "cluster:small", status=1).stderr
    assert os.listdir(disk) == []

    big.write_bytes(noise(60_000_000))
    relay.cut(after=40_000_000, refuse=True)
    laptop.run("cp", "big", "cluster:small", status=4)
    relay.mend()
    laptop.run("cp", "big", "cluster:small")
    assert laptop.run("cp", "--json", "big", "cluster:small").json()["unchanged"] == 1
    assert "will not fit" in laptop.run("cp", "big", "cluster:small/again", status=1).stderr


@pytest.mark.root
def test_what_an_interrupted_push_has_sent_is_not_counted_twice(laptop, cluster, relay, via, tmpfs):
    disk = tmpfs(cluster.group_folder / "alice", size="70m")
    laptop.run("init", "cluster")
    (laptop.project / "big").write_bytes(noise(60_000_000))
    relay.cut(after=40_000_000, refuse=True)
    laptop.run("push", status=4)
    relay.mend()

    laptop.run("push")

    assert (disk / "thesis/big").stat().st_size == 60_000_000


def test_the_sites_report_stops_a_large_push_and_spares_a_small_one(laptop, cluster):
    report_quota(cluster, "/home (user alice) 1GB/50GB 1K/500K", "/project (project def-prof) 479GB/1000GB -> 500K/ 500K")
    laptop.run("init", "cluster")
    write_tree(laptop.project, {"a": "1"})
    laptop.run("push")

    write_tree(laptop.project, {f"many/{number}": "" for number in range(2000)})
    said = laptop.run("push", status=1).stderr
    assert "more files will not fit" in said and "500000 of 500000 files" in said

    write_tree(laptop.home, {".config/ccsync/config": "check_space = no\n"})
    laptop.run("push")


@pytest.mark.parametrize("helper", ["yes", "no"])
def test_a_quota_error_names_the_wrong_group(laptop, cluster, helper):
    """A limit on file sizes stands in for the quota: both reach ccsync as the same fault."""
    report_quota(cluster, "/project (group alice) 2048k/2048k 9/1025", "/project (group def-prof) 1GB/1000GB 1K/500K")
    (cluster.home / ".bashrc").write_text("trap '' XFSZ; ulimit -f 20000\n")
    write_tree(laptop.home, {".config/ccsync/config": f"helper = {helper}\n"})
    laptop.run("init", "cluster")
    laptop.run("push")
    (laptop.project / "big").touch()
    os.truncate(laptop.project / "big", 30_000_000)

    said = laptop.run("push", status=1).stderr
    assert "limit on bytes" in said and "1.0 GB of 1.0 TB" in said

    cluster.sh("cd projects/def-prof/alice; mkdir -p thesis; chgrp $(id -g) thesis; chmod g-s thesis")
    said = laptop.run("push", status=1).stderr
    assert "wrong group" in said and "2.0 MB of 2.0 MB" in said and "doctor --fix" in said


def test_state_of_version_1_is_read_and_a_newer_one_rebuilt(laptop, cluster):
    laptop.run("init", "cluster", "--dest", "t")
    write_tree(laptop.project, {"a": "1"})
    verdict = laptop.project / ".ccsync/storage/cluster"
    (survey,) = laptop.home.glob(".local/state/ccsync/surveys/*")

    def install(file, name):
        content = (FIXTURES / name).read_bytes().replace(b"/cluster", os.fsencode(cluster.root))
        file.write_bytes(with_time(content, time.time()))

    install(verdict, "storage-v1")
    assert "Mila purges" in laptop.run("push").stderr
    (warning,) = laptop.project.glob(".ccsync/warned/*")
    install(warning, "warning-v1")
    assert "Mila purges" not in laptop.run("push").stderr
    install(survey, "survey-v1")
    assert "TACC purges" in laptop.run("cp", "a", "cluster:scratch/").stderr

    for file in (verdict, survey):
        file.write_bytes(file.read_bytes().replace(b" 1\n", b" 2\n", 1))
    assert "scratch" not in laptop.run("push").stderr
    assert all(file.read_bytes().split(b"\n")[0].endswith(b" 1") for file in (verdict, survey))
    verdict.write_bytes(b"damaged")
    assert "scratch" not in laptop.run("push").stderr


def test_a_checkout_of_version_1_keeps_its_id(laptop):
    entries = laptop.home / ".local/state/ccsync/checkouts"
    (entry,) = (FIXTURES / "checkouts").iterdir()
    write_tree(laptop.project, {".ccsync/checkout": (FIXTURES / "checkout-v1").read_bytes()})
    write_tree(entries, {entry.name: entry.read_bytes().replace(b"/thesis", bytes(laptop.project))})

    laptop.run("init")
    (renewed,) = entries.iterdir()
    assert renewed.name != entry.name and b"0123456789abcdef\0" in renewed.read_bytes()
