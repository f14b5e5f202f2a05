"""A job is the same as one submitted by hand, and one that cannot start is not submitted."""

import fcntl
import re
import shlex

import pytest
from harness import Project, wait_until, write_tree
from jobs_support import GATE, QUICK, script, set_hook, submit, use_helper, wrap

both = pytest.mark.parametrize("helper", ["yes", "no"])


def output(project, *words, **env):
    """What the job prints."""
    log = project.run("submit", "--wait", *words, env=QUICK | env).stdout.splitlines()[1]
    return (project.local / log).read_text()


def mode(path):
    return path.stat().st_mode & 0o777


@both
def test_the_job_and_its_files_have_the_logins_umask_and_limits(project, slurm, cluster, helper):
    use_helper(project, helper)
    project.write({"j.sh": script("#SBATCH -o logs/%j", "umask; ulimit -s")})
    project.run("push")
    write_tree(cluster.home, {".bash_profile": "umask 077; ulimit -s 4096\n"})
    project.write({"d/new": ""})

    assert output(project, "j.sh") == "0077\n4096\n"
    assert [mode(project.remote / name) for name in ("d", "d/new", "logs")] == [0o700, 0o600, 0o700]


@both
@pytest.mark.parametrize("sessions", [1, 10])
def test_push_and_cp_obey_the_logins_umask(laptop, make_cluster, helper, sessions):
    cluster = make_cluster(sshd_config=f"MaxSessions {sessions}")
    project = Project(laptop, cluster)
    use_helper(project, helper)
    write_tree(cluster.home, {".bash_profile": "umask 027; echo >>~/logins\n"})
    project.write({"d/a": ""})
    project.run("push")
    (cluster.home / "logins").unlink()
    project.write({"b": "1"})
    project.run("push")
    project.run("cp", "b", "cluster:c")

    assert {mode(path) for path in (project.remote / "d/a", project.remote / "b", cluster.home / "c")} == {0o640}
    assert mode(project.remote / "d") == mode(project.remote) == 0o750
    assert not (cluster.home / "logins").exists()


@pytest.mark.parametrize("place", ["home", "project"])
def test_a_file_that_the_profile_sources_is_read_as_it_is_now(project, slurm, cluster, place):
    folder = cluster.home if place == "home" else project.remote
    write_tree(cluster.home, {".bash_profile": f". {folder}/env.sh\n"})
    wrap(cluster, "sbatch", 'echo "$RATE" >~/seen', 'exec "$real" "$@"')
    with (cluster.home / ".bash_profile").open("a") as profile:
        profile.write(f"PATH={cluster.bin}:$PATH\n")
    project.write({"j.sh": script("true")})
    for rate in ("1", "22"):
        write_tree(cluster.home if place == "home" else project.local, {"env.sh": f"export RATE={rate}\n"})
        slurm.command("scancel", submit(project, "-H", "j.sh"))
        assert (cluster.home / "seen").read_text() == f"{rate}\n"


def test_the_push_goes_on_while_the_login_shell_starts(project, slurm, cluster):
    project.write({"j.sh": script("true")})
    project.run("push")
    write_tree(cluster.home, {".bash_profile": "touch ~/started; until [ -e ~/go ]; do sleep 0.05; done\n"})
    project.write({"j.sh": script("false")})

    running = project.laptop.start("submit", "-H", "j.sh")
    wait_until(lambda: (cluster.home / "started").exists() and "false" in (project.remote / "j.sh").read_text())
    (cluster.home / "go").touch()

    assert running.wait().stdout.split() == list(slurm.queue())


@pytest.mark.parametrize("shell", ["/bin/zsh", "/bin/dash", "/bin/tcsh"])
def test_every_login_shell_submits(laptop, make_cluster, slurm, shell):
    cluster = make_cluster("other", shell=shell)
    cluster.attach(slurm)
    strict = "umask 077; set -eu\n"
    write_tree(cluster.home, {".zprofile": strict, ".profile": strict, ".login": "umask 077\n"})
    project = Project(laptop, cluster)
    project.write({"j.sh": script('echo "$(umask) $1"')})

    assert output(project, "j.sh", "it's !a") == "0077 it's !a\n"
    assert mode(project.remote / "j.sh") == 0o700


@both
@pytest.mark.parametrize("kind", ["function", "script"])
def test_a_sites_wrapper_runs_and_keeps_its_comment(project, slurm, cluster, helper, kind):
    use_helper(project, helper)
    if kind == "script":
        wrap(cluster, "sbatch", 'exec "$real" --comment=site "$@"')
    else:
        function = 'sbatch() { command sbatch --comment=site "$@"; }; export -f sbatch\n'
        write_tree(cluster.home, {".bash_profile": function})
    project.write({"j.sh": script("true")})

    assert slurm.command("squeue", "-ho", "%k", "-j", submit(project, "-H", "j.sh")) == "site\n"


@pytest.mark.parametrize("access", ["shell", "restricted"])
def test_export_takes_the_laptops_values_but_not_its_paths(laptop, make_cluster, slurm, access):
    cluster = make_cluster("other", access=access)
    cluster.attach(slurm)
    project = Project(laptop, cluster)
    project.write({"j.sh": script('echo "$LR $SET ${OTHER-} $HOME"')})
    rate = "0.5, it's" if access == "shell" else "0.5"

    said = output(project, "--export=ALL,LR,HOME,SET=1", "j.sh", LR=rate, SET="2", OTHER="3")

    assert said == f"{rate} 1  {cluster.home}\n"


def test_other_numbers_of_a_wrapper_are_not_taken_for_the_job(project, slurm, cluster):
    project.write({"j.sh": script("true")})
    earlier = submit(project, "-H", "j.sh")
    wrap(cluster, "sbatch", "echo 777777", '"$real" "$@"', f"echo {earlier}; echo 4242424")

    ids = [submit(project, "-H", *words, "j.sh") for words in ([], ["--comment=mine"])]

    assert sorted([earlier, *ids]) == sorted(slurm.queue())


def test_a_refusal_is_shown_as_sbatch_printed_it(project, slurm, cluster):
    lines = [f"sbatch: error: \taccount def-prof{n} {'x' * 40}" for n in range(10)]
    wrap(cluster, "sbatch", *(f"echo '{line}' >&2" for line in lines), "echo 4242424; exit 1")
    project.write({"j.sh": script("true")})

    assert "\n" + "\n".join(lines) + "\n" in project.run("submit", "j.sh", status=1).stderr


def test_ccsyncs_options_after_the_script_get_a_note(project, slurm):
    project.write({"j.sh": script("true")})
    said = project.run("submit", "-H", "j.sh", "--follow", "--lr").stderr

    assert "--follow goes to the script" in said and "--lr" not in said


@pytest.mark.parametrize("option", ["", "--json"])
def test_a_job_whose_id_cannot_be_printed_is_named(project, slurm, option):
    project.write({"j.sh": script("true")})
    said = project.laptop.sh(f"ccsync submit {option} -H j.sh >/dev/full", status=1).stderr

    assert f"job {next(iter(slurm.queue()))} was submitted" in said


def test_the_record_waits_for_the_ledgers_lock(project, slurm):
    project.write({"j.sh": script("true")})
    first = submit(project, "-H", "j.sh")
    lock = ledger(project, first) / "lock"
    with lock.open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        running = project.laptop.start("submit", "--no-push", "-H", "j.sh")
        wait_until(lambda: running.process.poll() is not None or is_awaited(lock))
        (job,) = set(slurm.queue()) - {first}
        assert not (lock.parent / job).exists()
    running.wait()
    assert (lock.parent / job).exists()


def test_a_hook_that_ran_before_sbatch_answered_does_not_run_again(project, slurm, cluster):
    set_hook(project, script("echo >>~/hooked"))
    wrap(cluster, "sbatch", '"$real" "$@" >~/id', "touch sent", GATE, "cat ~/id")
    project.write({"j.sh": script("true")})
    running = project.laptop.start("submit", "j.sh")
    wait_until((project.remote / "sent").exists)
    project.run("pull-logs", "--wait", (cluster.home / "id").read_text().strip(), env=QUICK)
    (project.remote / "go").touch()
    running.wait()

    project.run("pull-logs")

    assert (project.laptop.home / "hooked").read_text() == "\n"


def ledger(project, job):
    return next(project.laptop.home.rglob(f"jobs/cluster/{job}")).parent


def is_awaited(lock):
    with open("/proc/locks") as locks:
        return any("->" in line and f":{lock.stat().st_ino} " in line for line in locks)


@both
def test_a_log_that_slurm_could_not_open_is_refused(project, slurm, helper):
    use_helper(project, helper)
    project.write({"j.sh": script("true"), "100%j/": None})
    project.run("push")
    project.write_remote({"folder/": None, "closed/": None, "kept.log": ""})
    (project.remote / "closed").chmod(0o500)
    (project.remote / "kept.log").chmod(0o400)
    (project.remote / "gone").symlink_to("/nowhere/logs")
    causes = {
        "-ogone/%j": "link to /nowhere/logs",
        "-ogone": "link to /nowhere/logs",
        "-oclosed/%j": "may not write in",
        "-eclosed/%j/log": "may not write in",
        "-okept.log": "may not write to",
        "-ofolder": "is a folder",
        f"-o{'x' * 300}%j": "more than 255 bytes",
        "-imissing": "could not read its input",
    }
    for option, cause in causes.items():
        assert cause in project.run("submit", option, "j.sh", status=1).stderr
    assert "pattern" in project.run("submit", "-olog", "../j.sh", cwd="100%j", status=1).stderr
    assert slurm.queue() == {}


@both
def test_a_folder_with_no_name_yet_matters_only_on_an_old_slurm(project, slurm, cluster, helper):
    use_helper(project, helper)
    project.write({"j.sh": script("true")})

    def said(version, *words, status=0):
        wrap(cluster, "sbatch", f'[ "$1" != --version ] || exec echo slurm {version}', 'exec "$real" "$@"')
        return project.run("submit", "-H", *words, "j.sh", status=status).stderr

    assert "23.02" not in said("24.05.1", "-ologs/%N/log")
    assert "23.02" in said("22.05.8", "-ologs/%N/log", status=1)
    assert "%A_%a" in said("22.05.8", "-a1-2", "-ologs/%j/log", status=1)
    project.write_remote({"logs/node1/": None})
    assert "warning: Slurm before 23.02" in said("22.05.8", "-ologs/%N/log")


@both
def test_folders_below_variables_are_made_and_missing_ones_named(project, slurm, cluster, helper):
    use_helper(project, helper)
    write_tree(cluster.home, {".bash_profile": f"export SCRATCH={cluster.scratch}\n"})
    writes = ["date >~/a/x", 'date >"$HOME/b c/x"', "date >${SCRATCH}/$USER/x", "date >$UNSET/x"]
    moves = ["cd lost", "cd ~/gone", "cd $SCRATCH/away", "cd $SLURM_TMPDIR/n", "mkdir -p ~/own/a; cd ~/own"]
    project.write({"j.sh": script(*writes, *moves)})

    said = project.run("submit", "-H", "j.sh").stderr

    assert all(path.is_dir() for path in (cluster.home / "a", cluster.home / "b c", cluster.scratch / "alice"))
    missing = [project.remote / "lost", cluster.home / "gone", cluster.scratch / "away"]
    assert re.findall("changes to (.*), which the cluster lacks", said) == list(map(str, missing))


def test_directives_for_another_script_are_not_warned_of(project, slurm):
    shell = script("cat >next.sh <<EOF", "#SBATCH -t 5", "EOF", "echo '", "#SBATCH -t 5", "'")
    python = '#!/usr/bin/env python3\nnext = """\n#SBATCH -t 5\n"""\n'
    for name, text in (("j.sh", shell), ("j.py", python)):
        project.write({name: text, f"late-{name}": text + "#SBATCH -t 5\n"})
        assert "ignores" not in project.run("submit", "-H", name).stderr
        line = text.count("\n") + 1
        assert f"ignores line {line}" in project.run("submit", "-H", f"late-{name}").stderr


def test_each_hint_for_a_missing_path_ends_its_warning(project, slurm):
    job = script(". ../.venv/bin/activate", "python a.py ../data/x '../my set'")
    project.write({".gitignore": "raw/\nmy set\n", "raw/x": "", "my set": "", "exp/j.sh": job})
    project.write({".venv/pyvenv.cfg": "", ".venv/bin/activate": ""})
    (project.local / "data").symlink_to("raw")

    hints = re.findall("the job uses .*`ccsync (push .*)` sends it", project.run("submit", "-H", "j.sh", cwd="exp").stderr)
    assert len(hints) == 2
    for hint in hints:
        project.run(*shlex.split(hint), cwd="exp")

    said = project.run("submit", "-H", "j.sh", cwd="exp").stderr
    assert said.count("the job uses") == 1 and ".venv is never pushed (Python environment)" in said
