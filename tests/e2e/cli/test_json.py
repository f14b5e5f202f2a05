"""docs/reference/json.md against what each command prints: the same fields, of the same types."""

import re

import pytest
from harness import REPO, write_tree, wait_until

TYPES = {"string": str, "integer": int, "boolean": bool, "object": dict, "null": type(None)}
PARTS = re.split(r"^#{2,3} (.*)\n", (REPO / "docs/reference/json.md").read_text(), flags=re.MULTILINE)
SECTIONS = dict(zip(PARTS[1::2], PARTS[2::2]))


def documented(heading):
    """Each field of a section, such as "items[].path", and its types. Links are followed."""
    text = SECTIONS[heading]
    base = re.search(r"^A \[(\w+)\]", text, re.MULTILINE)
    fields = documented(base[1]) if base else {}
    for names, kind in re.findall(r"^\| (`.*?`) \| (.*?) \|", text, re.MULTILINE):
        for name in re.findall(r"`(.*?)`", names):
            if link := re.match(r"\[(\w+)\]", kind):
                fields |= {f"{name}.{sub}": types for sub, types in documented(link[1]).items()}
            else:
                fields[name] = [TYPES[word] for word in kind.split(" or ")]
    return fields


def check(value, path, fields):
    """Yields the documented fields that `value`, which is at `path`, holds."""
    if path in fields:
        assert type(value) in fields[path], f"{path} is {value!r}"
        yield path
    else:
        assert isinstance(value, (dict, list)), f"{path} is not documented"
    if isinstance(value, list):
        assert any(name.startswith(f"{path}[]") for name in fields), f"{path} is no list"
        for item in value:
            yield from check(item, f"{path}[]", fields)
    elif isinstance(value, dict):
        start = f"{path}." if path else ""
        keys = {re.split(r"[.[]", name[len(start) :])[0] for name in fields if name.startswith(start)}
        assert keys in ({"*"}, set(value)), f"the fields of {path or 'the object'}"
        for key, item in value.items():
            yield from check(item, start + ("*" if keys == {"*"} else key), fields)


@pytest.fixture
def prints(laptop):
    """prints(heading, line...): together, these commands show all of the section, and no more.

    The lists whose names start with `but` stay empty; other tests fill them.
    """

    def run(heading, *lines, status=0, but=""):
        fields, seen = documented(heading), set()
        for line in lines:
            result = laptop.sh(f"ccsync --json {line}", status=status)
            assert result.stdout.isascii() and result.stdout.count("\n") == 1, result
            seen.update(check(result.json(), "", fields))
        assert seen == {name for name in fields if not (but and name.startswith(but))}
        return result.json()

    return run


def test_every_command_is_on_the_page(laptop):
    names = laptop.run("__complete", "").stdout.splitlines()[1:]
    covered = {name for heading in SECTIONS for name in re.split(",? ", heading)}

    assert {line.split("\t")[0] for line in names} - covered == {"browse", "ssh"}


def test_errors_and_the_version(prints):
    assert prints("Errors", "push", "browse", "--nothing", status=2)["error"]["status"] == 2
    prints("Errors", "ls nowhere:", status=4)
    prints("--version", "--version")


def test_syncing(project, prints, via):
    sync = "push, pull, status"
    project.write({"a": "1\n", "b": "2\n", "c": "3\n", ".gitignore": "data\n", "data/x": ""})
    project.write_remote({"result": "4\n"})
    prints("pull with nothing to take", "pull")
    prints(sync, "status", "push", "pull result '*.none'", but="jobs.")

    project.write({"a": "new\n"})
    (project.local / "b").unlink()
    prints("diff", "diff")
    project.run("push")
    prints("restore", "restore")
    prints("trash", "trash")
    prints("restore PATH", "restore b")


def test_a_conflict_is_a_result_and_not_an_error(project):
    project.write({"a": "here"})
    project.write_remote({"a": "there"})
    (item,) = project.run("push", "--json", status=3).json()["items"]

    assert (item["path"], item["outcome"]) == ("a", "conflict")


def test_jobs(project, slurm, prints):
    project.write({"job.sh": "#!/bin/sh\necho no\nexit 3\n"})
    project.laptop.env["CCSYNC_POLL_SECONDS"] = "1"

    job = prints("submit", "submit --wait --each x=1 job.sh {x}", status=5)["id"]
    prints("pull-logs", f"pull-logs {job}")
    prints("jobs JOBID", f"jobs {job}", but=("changed[]", "hook_output[]"))
    held = project.run("submit", "--hold", "job.sh").stdout.strip()
    prints("jobs", "jobs")
    prints("cancel", f"cancel {held} {job}")
    prints("rerun", f"rerun --wait {job}", status=5)


def test_pushes_among_jobs(project, slurm):
    project.write({"job.sh": "#!/bin/sh\necho >up\nsleep 60\n", "a": "1"})
    job = project.run("submit", "--array=1-2%1", "job.sh").stdout.strip()
    wait_until((project.remote / "up").exists)
    project.write({"a": "2"})

    fields, seen = documented("push, pull, status"), set()
    for line in ("status", "push --update-jobs"):
        seen.update(check(project.run(*line.split(), "--json").json(), "", fields))
    assert seen >= {name for name in fields if name.startswith("jobs.")}
    shown = project.run("jobs", job, "--json").json()
    assert "changed[]" in check(shown, "", documented("jobs JOBID"))


def test_forward(project, slurm, prints):
    project.write({"job.sh": "#!/bin/sh\nuntil [ -s ../said ]; do sleep 0.1; done\n"})
    project.run("submit", "job.sh")
    prints("forward", f"forward last 0:8888 | tee {project.remote.parent}/said")


def test_files(project, prints, via):
    project.write({"a": "1"})
    project.write_remote({"good": "", "unreadable": "1"})
    (project.remote / "unreadable").chmod(0)

    prints("cp", "cp :good :unreadable .", status=1)
    prints("mkdir", "mkdir :folder")
    prints("mv", "mv :good :folder")
    prints("ls", "ls :folder")
    prints("du", "du :folder")
    prints("rm", "rm -rn :folder", "rm -r :folder")


def test_setting_up(laptop, cluster, prints):
    prints("connect", "connect cluster")
    prints("init HOST", "init cluster --group def-prof")
    config = laptop.project / ".ccsync/config"
    config.write_text(f"idle = 1h\n{config.read_text()}")
    write_tree(laptop.project, {".ccsync/hooks/post-job": ""})
    prints("init", "init")

    write_tree(cluster.scratch, {"runs/a": "1"})
    laptop.run("push")
    prints("scratch", "scratch")
    prints("doctor", "doctor", status=None)
    assert prints("run, shell", "run echo hello", "shell <<<'exit 0'")["status"] == 0
    prints("disconnect", "disconnect")
