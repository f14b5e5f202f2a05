"""A snapshot job runs the laptop's code as it was, in a folder of its own."""

import os
import re
import shutil
import stat
import time

import pytest
from faults.lab import Lab
from harness import REPO, Link, noise, read_tree
from jobs_support import script, submit, use_helper, wrap

CODE = {"j.sh": script("cat a.py"), "a.py": "one", "lib/b.py": "b", "empty/": None}
LARGE = 1_100_000
DAY = 86400


@pytest.fixture(params=["helper", "sftp"])
def both_ways(request, project):
    """The account keeps its shell, for Slurm."""
    if request.param == "sftp":
        use_helper(project, "no")


@pytest.fixture(scope="module")
def lab(workspace):
    return Lab(workspace)


def setting(project, line):
    with (project.local / ".ccsync/config").open("a") as config:
        config.write(line + "\n")


def folder_of(project, job):
    return (project.remote / "slurm-runs" / job).resolve(strict=True)


def held(project, *args, **options):
    """Submits a snapshot job that does not start, and returns its folder."""
    return folder_of(project, submit(project, "--snapshot", "-H", *args, **options))


def output(project, slurm, job):
    slurm.wait(job)
    return (folder_of(project, job) / f"slurm-{job}.out").read_text()


def snapshots(project):
    return sorted(project.remote.glob("slurm-runs/.snapshots-*/*"))


def refused(project, slurm, *args):
    result = project.run("submit", "--snapshot", *args, status=1)
    assert slurm.queue() == {} and snapshots(project) == []
    return result.stderr


def test_five_held_jobs_run_five_versions(project, slurm, both_ways):
    project.write(CODE)
    jobs = {}
    for number in range(5):
        project.write({"a.py": f"version {number}\n"})
        jobs[submit(project, "--snapshot", "-H", "--time=5", "j.sh")] = f"version {number}\n"
    project.write({"a.py": "pushed\n"})
    project.run("push")
    (project.remote / "a.py").write_text("edited on the cluster\n")

    slurm.command("scontrol", "release", ",".join(jobs))
    assert {job: output(project, slurm, job) for job in jobs} == jobs
    for job in jobs:
        project.laptop.sh(f"cp -r . ../{job} && ccsync diff --job {job} | patch -d ../{job} -R -p1")
        ran = read_tree(folder_of(project, job), ignore=[f"slurm-{job}.out"])
        assert read_tree(project.local.parent / job) == ran and ran["a.py"] == jobs[job]
    second = list(jobs)[1]
    again = project.run("rerun", second, "--time=9").stdout.strip()
    assert output(project, slurm, again) == jobs[second]
    assert folder_of(project, again) == folder_of(project, second)
    assert slurm.command("squeue", "-h", "-t", "all", "-j", again, "-o", "%l").strip() == "9:00"


def test_the_folder_is_private_and_keeps_what_an_array_writes(project, slurm, both_ways):
    lines = ('echo "$SLURM_SUBMIT_DIR $PWD"', "echo x >made$SLURM_ARRAY_TASK_ID")
    project.write(CODE | {"lib/k.sh": script(*lines)})
    setting(project, "snapshot = yes")
    job = submit(project, "--array=1-2", "k.sh", cwd="lib")
    slurm.wait(job)

    top = folder_of(project, job)
    assert (top / f"lib/slurm-{job}_2.out").read_text() == f"{top}/lib {top}/lib\n"
    assert {"made1", "made2"} <= set(os.listdir(top / "lib"))
    assert sorted(os.listdir(project.remote / "lib")) == ["b.py", "k.sh"]
    assert stat.S_IMODE(top.stat().st_mode) == 0o2700
    assert (top / "lib").stat().st_mode & stat.S_ISGID
    assert (top / "lib/made1").stat().st_gid == project.remote.stat().st_gid
    assert project.run("jobs", job, "--json").json()["snapshot"] == str(top)
    assert len(project.run("pull-logs", job).stdout.splitlines()) == 2

    for option in ("--no-snapshot", "--no-push"):
        plain = project.run("submit", "-H", "--json", option, "j.sh").json()
        assert plain["folder"] == str(project.remote.resolve())


def test_known_content_takes_no_new_inode_and_is_not_sent(relay, project, slurm, both_ways):
    project.write(CODE | {"big.bin": noise(LARGE), "same.txt": "b"})
    project.run("push")
    with relay.measure() as traffic:
        first = held(project, "j.sh")
        project.laptop.sh("echo two >a.py; mv big.bin moved.bin")
        second = held(project, "j.sh")
        project.write({"a.py": "one"})
        third = held(project, "j.sh")
    assert traffic.total < LARGE // 4

    assert read_tree(third) == read_tree(project.local)
    assert (first / "big.bin").samefile(second / "moved.bin")
    assert (first / "lib/b.py").samefile(third / "lib/b.py")
    assert (first / "a.py").samefile(third / "a.py")
    assert not (third / "same.txt").samefile(third / "lib/b.py")
    assert not (third / "lib/b.py").samefile(project.remote / "lib/b.py")
    with pytest.raises(PermissionError):
        (third / "lib/b.py").write_text("through the link")


def test_a_file_that_jobs_write_to_is_a_writable_copy(project, slurm, both_ways):
    lines = ("echo more >>log.txt", "cat log.txt")
    project.write(CODE | {"k.sh": script(*lines), "log.txt": "start\n", "state.txt": "laptop"})
    project.run("push")
    (project.remote / "state.txt").write_text("the cluster's")
    for _ in range(2):
        job = submit(project, "--snapshot", "k.sh")
        assert output(project, slurm, job) == "start\nmore\n"
        copy = folder_of(project, job) / "state.txt"
        assert copy.read_text() == "laptop" and os.access(copy, os.W_OK)
        assert copy.stat().st_nlink == 1
        project.run("push", "--force")


def test_a_file_that_was_changed_in_an_earlier_snapshot_is_not_linked_to(project, slurm, both_ways):
    project.write(CODE)
    first = held(project, "j.sh")
    project.cluster.sh("sed -i s/one/other/ a.py; rm lib/b.py", first)
    second = held(project, "j.sh")
    assert read_tree(second) == read_tree(project.local)
    assert os.access(second / "a.py", os.W_OK) and not os.access(second / "lib/b.py", os.W_OK)


def test_it_leaves_a_held_destination_alone_and_holds_no_push(project, slurm, both_ways):
    project.write(CODE | {"gone/c.py": "c"})
    plain = submit(project, "-H", "j.sh")
    before = read_tree(project.remote)
    project.laptop.sh("echo two >a.py; echo new >lib/new.py; rm -r gone; ln -s a.py alias")

    assert "`ccsync submit --snapshot -H j.sh`" in project.run("submit", "-H", "j.sh", status=3).stderr
    top = held(project, "j.sh")
    assert read_tree(top) == read_tree(project.local)
    assert read_tree(project.remote, ignore=[".ccsync", "slurm-runs"]) == before

    slurm.command("scancel", plain)
    project.run("push")
    project.write({"a.py": "three"})
    calls = wrap(project.cluster, "squeue")
    assert project.run("push").stderr.count("\n") == 1
    assert calls.read_text() == "" and (top / "a.py").read_text() == "two\n"


def test_a_conflict_in_the_destination_does_not_stop_it(project, slurm):
    project.write(CODE)
    project.run("push")
    project.write({"a.py": "here"})
    project.write_remote({"a.py": "and there"})
    assert (held(project, "j.sh") / "a.py").read_text() == "here"
    assert (project.remote / "a.py").read_text() == "and there"


def test_beside_a_held_push_code_that_was_just_sent_stays_read_only(project, slurm, both_ways):
    project.write(CODE)
    project.run("push")
    project.write({"a.py": "two"})
    submit(project, "-H", "j.sh")
    project.write({"a.py": "three"})
    assert not (held(project, "j.sh") / "a.py").stat().st_mode & stat.S_IWUSR


def test_what_only_the_destination_has_is_linked_copied_or_left(project, slurm, both_ways):
    project.write(CODE | {"k.sh": script("cat table.csv"), "outside": Link("../beside")})
    project.run("push")
    linked = {"data/x": "1", "lib/cache/y": "2", "big.h5": noise(LARGE), "away": Link("/tmp")}
    copied = {"table.csv": "t", "given.txt": "g", "solver": "#!/bin/sh\n", "lib/_fast.so": "so"}
    never = {".git/HEAD": "x", "lib/__pycache__/b.pyc": "x", "slurm-7.out": "x", "notes.txt": "x"}
    project.write_remote(linked | copied | never)
    (project.remote / "solver").chmod(0o755)

    result = project.run("submit", "--snapshot", "-H", "k.sh", "--in=given.txt")
    top = folder_of(project, result.stdout.strip())
    there = project.remote.resolve()
    links = {name: Link(str(there / name)) for name in ("away", "big.h5", "data", "lib/cache")}
    links["outside"] = Link(str(there / "../beside"))
    assert read_tree(top, ignore=[]) == read_tree(project.local) | links | copied
    assert "shared with the destination: away, big.h5, data, lib/cache\n" in result.stderr
    assert "does not name them: notes.txt\n" in result.stderr
    assert os.access(top / "solver", os.X_OK) and os.access(top / "table.csv", os.W_OK)
    assert (held(project, "j.sh") / "solver").samefile(top / "solver")


def test_results_are_never_linked(project, slurm, both_ways):
    project.write(CODE)
    project.write_remote({"out/old": "x", "runs/a/old": "x", "data/raw/x": "x", "data/made/x": "x"})
    setting(project, "results = out runs/*/score")
    top = held(project, "--pull=data/made", "j.sh")
    folders = dict.fromkeys(["out/", "runs/", "data/made/"])
    raw = {"data/raw": Link(str(project.remote.resolve() / "data/raw"))}
    assert read_tree(top) == read_tree(project.local) | folders | raw


def test_a_named_folder_is_shared_and_its_changes_are_held(project, slurm):
    project.write(CODE | {".gitignore": "data/\n", "data/x": "1"})
    project.run("push", "data")
    job = submit(project, "--snapshot", "-H", "j.sh")
    assert (folder_of(project, job) / "data").readlink() == project.remote.resolve() / "data"

    project.write({"data/x": "22"})
    for command in (["push"], ["submit", "--snapshot", "j.sh"]):
        stopped = project.run(*command, status=3)
        assert f"job {job} " in stopped.stderr and "data/x" in stopped.stderr
    assert list(slurm.queue()) == [job] and (project.remote / "data/x").read_text() == "1"

    project.write({"data/x": "1"})
    submit(project, "-H", "j.sh")
    project.write({"a.py": "two", "data/new": "n"})
    assert (held(project, "j.sh") / "data/new").read_text() == "n"
    assert (project.remote / "a.py").read_text() == "one"


def test_a_later_stage_runs_in_the_same_folder(project, slurm, both_ways):
    stages = {"1.sh": script("echo weights >model"), "2.sh": script("cat model a.py", "echo x >a.py")}
    project.write(CODE | stages)
    first = submit(project, "--snapshot", "1.sh")
    other = held(project, "j.sh")
    slurm.wait(first)
    project.write({"a.py": "two", "2.sh": script("false"), "3.sh": script("true")})

    result = project.run("submit", "--in", first, "2.sh")
    assert "2.sh has changed since the snapshot" in result.stderr
    assert output(project, slurm, result.stdout.strip()) == "weights\none"
    assert (folder_of(project, first) / "a.py").read_text() == "x\n"
    assert (other / "a.py").read_text() == (project.remote / "a.py").read_text() == "one"
    assert "newer than the snapshot" in project.run("submit", "--in", first, "3.sh", status=1).stderr


def test_a_job_that_a_snapshot_job_submits_holds_no_push(project, slurm):
    project.write(CODE | {"k.sh": script("sbatch -H --parsable j.sh")})
    child = output(project, slurm, submit(project, "--snapshot", "k.sh")).strip()
    project.run("pull-logs")
    project.write({"a.py": "two"})
    project.run("push")
    assert list(slurm.queue()) == [child]


def test_wrong_usage_does_nothing(project, slurm):
    project.write(CODE)
    plain = submit(project, "-H", "j.sh")
    project.write({"new.py": "n"})
    for words, cause in [
        (["--in", plain], "has no snapshot"),
        (["--in", "99999"], "has no job 99999"),
        (["--in", "x"], "x"),
        (["--snapshot", "--no-push"], "--snapshot and --no-push"),
        (["--snapshot", "--in", plain], "--snapshot and --in"),
    ]:
        assert cause in project.run("submit", *words, "j.sh", status=2).stderr
    assert list(slurm.queue()) == [plain] and not (project.remote / "new.py").exists()


def test_snapshot_dir_puts_them_elsewhere(project, slurm, both_ways):
    project.write(CODE | {"k.sh": script("cat a.py data/x")})
    project.write_remote({"data/x": " and data"})
    setting(project, "snapshot_dir = ~/scratch/my/runs")
    first = held(project, "j.sh")
    job = submit(project, "--snapshot", "k.sh")
    assert output(project, slurm, job) == "one and data"
    assert first.parent.parent == (project.cluster.home / "scratch/my/runs").resolve()
    assert (first / "a.py").samefile(folder_of(project, job) / "a.py")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cd {there}", "the destination, where later pushes"),
        ("#SBATCH --chdir={there}/lib", "the destination, where later pushes"),
        ("cd ~/projects/def-prof/$USER/{name}", "the destination, where later pushes"),
        ("cd ../{name}", "leads out of the snapshot"),
        ("python {there}/a.py", "the snapshot has its own a.py"),
        ("find data -name '*.png' | wc -l", "give find the option -L"),
        ("tar czf all.tgz lib data/", "give tar the option -h"),
    ],
)
def test_a_script_that_would_escape_or_trip_is_refused(project, slurm, line, cause):
    line = line.format(there=project.remote, name=project.remote.name)
    project.write(CODE | {"k.sh": script(line, "true")})
    project.write_remote({"data/x": "1"})
    assert cause in refused(project, slurm, "k.sh")


def test_the_ways_around_those_are_accepted(project, slurm):
    lines = ["find -L data", "find data/ -type f", "tar chf a.tar data", "tar xf data/a.tar"]
    lines += ["tar -cf b.tar -C data .", "tar cf c.tar --exclude data lib", f"cd {project.remote}/data"]
    project.write(CODE | {"k.sh": script(*lines)})
    project.write_remote({"data/x": "1"})
    assert "warning" not in project.run("submit", "--snapshot", "-H", "k.sh").stderr


@pytest.mark.parametrize("style", ["path", "finder"])
def test_an_editable_install_of_the_destination_is_refused(project, slurm, both_ways, style):
    lines = ["source .venv/bin/activate", "python -m pkg"]
    project.write({"src/pkg/__init__.py": "", "k.sh": script(*lines)})
    packages = ".venv/lib/python3.11/site-packages"
    text = {"path": f"{project.remote}/src\n", "finder": "import __editable___pkg_0_1_finder\n"}
    project.write_remote({f"{packages}/__editable__.pkg-0.1.pth": text[style]})
    if style == "finder":
        mapping = f"MAPPING = {{'pkg': '{project.remote}/src/pkg'}}\n"
        project.write_remote({f"{packages}/__editable___pkg_0_1_finder.py": mapping})

    cure = 'export PYTHONPATH="$PWD"/src'
    assert f"`{cure}`" in refused(project, slurm, "k.sh")
    project.write({"k.sh": script(cure, *lines)})
    assert (held(project, "k.sh") / ".venv").is_symlink()


@pytest.mark.cluster(access="restricted")
def test_a_wrapper_account_may_not_rely_on_the_submit_folder(project, slurm):
    project.write(CODE | {"k.sh": script('cd "$SLURM_SUBMIT_DIR"', "cat a.py")})
    assert "$SLURM_SUBMIT_DIR" in refused(project, slurm, "k.sh")
    assert output(project, slurm, submit(project, "--snapshot", "j.sh")) == "one"


def test_a_job_that_sbatch_refuses_leaves_no_snapshot(project, slurm, both_ways):
    project.write(CODE)
    refused(project, slurm, "--partition=none", "j.sh")
    assert read_tree(held(project, "j.sh")) == read_tree(project.local)


@pytest.mark.root
def test_a_full_disk_is_refused_before_the_queue(project, slurm, tmpfs, both_ways):
    small = tmpfs(project.cluster.home / "small", size="1m")
    project.write(CODE | {"big.bin": noise(2 * LARGE)})
    setting(project, f"snapshot_dir = {small}")
    assert "no space" in refused(project, slurm, "j.sh")
    assert list(small.glob("*/*")) == []


def test_old_code_is_cleared_and_what_a_job_wrote_is_not(project, slurm, both_ways, lab):
    lines = ("echo w >lib/weights", "sed -i s/one/mine/ a.py", "echo more >>log.txt")
    project.write(CODE | {"k.sh": script(*lines), "log.txt": "", "alias": Link("a.py")})
    waiting = held(project, "j.sh")
    job = submit(project, "--snapshot", "k.sh")
    slurm.wait(job)
    top = folder_of(project, job)
    whole = read_tree(top)

    lab.warp(project.laptop, 29 * DAY)
    project.run("push")
    assert read_tree(top) == whole
    lab.warp(project.laptop, 31 * DAY)
    project.run("push")
    kept = {"a.py": "mine", "lib/weights": "w\n", "log.txt": "more\n", f"slurm-{job}.out": ""}
    assert read_tree(top) == kept
    assert read_tree(waiting) == read_tree(project.local)

    shutil.rmtree(waiting)
    project.write({"lib/b.py": "newer"})
    project.run("rerun", job, "--hold")
    assert read_tree(top) == whole


def test_missing_code_is_put_back_or_the_job_is_refused(project, slurm, both_ways):
    project.write(CODE | {"big.bin": noise(LARGE)})
    job = submit(project, "--snapshot", "j.sh")
    slurm.wait(job)
    top = folder_of(project, job)
    whole = read_tree(top, ignore=[f"slurm-{job}.out"])
    shutil.rmtree(top.parent)
    project.write({"a.py": "two", "big.bin": "gone"})

    assert "no copy of big.bin " in project.run("submit", "--in", job, "j.sh", status=1).stderr
    assert slurm.queue() == {}
    project.write({"big.bin": noise(LARGE)})
    submit(project, "--in", job, "-H", "j.sh")
    assert read_tree(top) == whole and stat.S_IMODE(top.stat().st_mode) == 0o2700


def test_a_sweep_finds_its_files_in_the_snapshot(project, slurm):
    project.write_remote({"a.csv": "A", "b.csv": "B"})
    project.write(CODE)
    job = submit(project, "--snapshot", "--each", "f=*.csv", "--", "cat", "{f}", "a.py")
    slurm.wait(job)
    assert (folder_of(project, job) / f"slurm-{job}_1.out").read_text() == "Bone"


@pytest.mark.cluster(sshd_config="Subsystem sftp internal-sftp -P copy-data,hardlink")
def test_a_server_that_neither_copies_nor_links_gets_whole_files(project, slurm):
    use_helper(project, "no")
    project.write(CODE)
    project.write_remote({"table.csv": "t"})
    for _ in range(2):
        top = held(project, "j.sh", "table.csv")
        assert read_tree(top) == read_tree(project.local) | {"table.csv": "t"}


def test_a_snapshot_adds_three_round_trips(relay, project, slurm):
    project.write(CODE | {f"many/{number % 20}/{number}": str(number) for number in range(400)})
    held(project, "j.sh")
    trips = []
    for options in (["--snapshot"], []):
        project.write({"a.py": f"edited for {options}"})
        with relay.measure() as traffic:
            submit(project, "-H", *options, "j.sh")
        trips.append(traffic.round_trips)
    assert trips[0] <= trips[1] + 3


def test_a_catalog_of_version_1_tells_what_each_snapshot_held(project, slurm):
    project.write({"j.sh": script("cat lib/a.py"), "lib/a.py": "one\n"})
    job = submit(project, "--snapshot", "-H", "j.sh")
    top = folder_of(project, job)
    for sample in (REPO / "tests/fixtures/snapshots-1").iterdir():
        first = rb"/home/alice/thesis/slurm-runs/[^\0]*"
        content = re.sub(first, bytes(top), sample.read_bytes(), count=1)
        (project.local / ".ccsync/snapshots/cluster" / sample.name).write_bytes(content)
    shutil.rmtree(top)
    project.write({"lib/a.py": "two\n"})

    submit(project, "--in", job, "-H", "j.sh")
    assert (top / "lib/a.py").read_text() == "one\n" and (top / "data").is_symlink()


def test_a_snapshot_that_a_cut_link_left_unfinished_is_erased(relay, project, slurm):
    project.write(CODE)
    submit(project, "-H", "j.sh")
    project.write({"a.py": "two", "big.bin": noise(2 * LARGE)})
    relay.cut(after=LARGE)
    top = held(project, "j.sh")
    assert read_tree(top) == read_tree(project.local)
    project.run("push", status=3)
    assert snapshots(project) == [top]


def test_make_in_a_job_does_not_take_the_destinations_program_for_new(project, slurm):
    rule = "sim: sim.in\n\tcat sim.in >sim\n"
    project.write({"Makefile": rule, "sim.in": "#!/bin/sh\necho new\n", "k.sh": script("make -s && ./sim")})
    project.write_remote({"sim": "#!/bin/sh\necho old\n"})
    (project.remote / "sim").chmod(0o755)
    assert output(project, slurm, submit(project, "--snapshot", "k.sh")) == "new\n"


def pull_all(project, files):
    for name, text in files.items():
        (project.remote / name).parent.mkdir(parents=True, exist_ok=True)
        (project.remote / name).write_text(text)
    project.run("pull", ".")


def test_a_job_finds_pulled_files_as_the_laptop_has_them(project, slurm, both_ways):
    files = {"clean.R": "a\n", "R/deep/util.R": "b\n", "out.csv": "old\n", "runs/1.csv": "1\n"}
    files |= {"main.sh": "cat clean.R R/deep/util.R R/later.txt out.csv; echo new >out.csv\n"}
    pull_all(project, files | {"big.bin": "x" * LARGE, "j.sh": script("sh main.sh")})
    (project.remote / "R/later.txt").write_text("c\n")
    (project.remote / "R/deep/util.R").write_text("edited on the cluster\n")
    job = submit(project, "--snapshot", "j.sh")

    assert output(project, slurm, job) == "a\nb\nc\nold\n"
    top = folder_of(project, job)
    assert (top / "out.csv").read_text() == "new\n"
    assert (project.remote / "out.csv").read_text() == "old\n"
    assert (top / "big.bin").is_symlink() and (top / "runs").is_symlink()


def test_pulled_files_beyond_the_limit_are_shared(project, slurm):
    pull_all(project, {f"{n}.csv": "x" * 990_000 for n in range(22)} | {"z.R": "z"})
    top = held(project, "--", "true")
    assert sorted(p.is_symlink() for p in top.glob("*.csv")) == [False] * 20 + [True] * 2
    assert not (top / "z.R").is_symlink() and (top / "z.R").read_text() == "z"


@pytest.mark.parametrize("place", ["--snapshot", "--no-snapshot"])
def test_the_history_has_pulled_code_and_no_pulled_output(project, slurm, place):
    pull_all(project, {"R/clean.R": "one\n", "out.csv": "1\n", "j.sh": script("true")})
    job = submit(project, place, "-H", "j.sh")
    assert project.run("diff", "--job", job).stdout == ""
    project.write({"R/clean.R": "two\n"})
    (project.local / "out.csv").unlink()
    shown = project.run("diff", "--job", job).stdout
    assert "-one\n+two\n" in shown and "out.csv" not in shown


def test_a_rerun_brings_only_its_own_results(project, slurm, both_ways):
    project.write({"j.sh": script("mkdir out && touch top out/first || touch out/second")})
    first = submit(project, "--snapshot", "--pull", "out", "--pull", "top", "j.sh")
    slurm.wait(first)
    time.sleep(1.1)  # Slurm's times are whole seconds.
    again = project.run("rerun", first).stdout.strip()
    slurm.wait(again)
    project.run("pull-logs", again)
    assert [p.name for p in project.local.glob(f"slurm-logs/*/{again}/out/*")] == ["second"]
    assert "results  1 arrived" in project.run("jobs", again).stdout


def test_jobs_names_the_snapshot_once_and_gives_the_rerun_command(project, slurm):
    project.write({"j.sh": script("echo oops", "exit 1")})
    job = submit(project, "--snapshot", "--array=1", "j.sh")
    slurm.wait(job)
    shown = project.run("jobs", job).stdout
    assert shown.count(str(folder_of(project, job))) == 1
    assert f"folder   slurm-runs/{job}\n" in shown
    assert f"log      slurm-runs/{job}/slurm-{job}_1.out ends with:" in shown
    assert f"rerun    --array=1 with `ccsync rerun {job}`\n" in shown


def test_a_pulled_build_folder_is_left_for_the_build_to_make(project, slurm):
    pull_all(project, {"build/made/parser.c": "old", "src/main.c": "code", "src/main.o": "old"})
    setting(project, "build = true")
    top = held(project, "--", "true")
    assert read_tree(top / "src") == {"main.c": "code"} and not (top / "build").exists()
