"""What all commands share: help, mistakes, and the standard streams."""

import os
import re
import shlex
import shutil
import signal
from itertools import takewhile

from harness import REPO
from harness.sandbox import BUILD


def command_names(laptop):
    listed = laptop.run("--help").stdout.split("\nOptions:\n")[0]
    return re.findall(r"^  (\S+) +\S", listed, re.MULTILINE)


def test_every_command_has_help_with_examples_that_parse(laptop):
    names = command_names(laptop)
    assert len(names) >= 22
    for name in names:
        text = laptop.run(name, "--help").stdout
        examples = re.findall(r"^  .*?\bccsync (.*)", text.split("Examples:\n")[1], re.MULTILINE)

        assert examples, name
        for example in examples:
            words = shlex.split(example, comments=True)
            laptop.run("--help", *takewhile(lambda word: word not in ("|", ">", "&&"), words))


def test_the_manual_has_every_command_and_is_up_to_date(laptop):
    page = (REPO / "docs/reference/commands.md").read_text()
    laptop.command(shutil.copy(BUILD / "src/ccsync-manual", laptop.bin), "commands.md")

    assert re.findall(r"^### (\S+)", page, re.MULTILINE) == command_names(laptop)
    assert page == (laptop.project / "commands.md").read_text(), "run `ninja -C build manual`"


def test_the_help_and_the_manual_group_the_commands_by_task(laptop):
    groups = dict(re.findall(r"^(\w[\w ]+):\n((?:  .*\n)+)", laptop.run("--help").stdout, re.MULTILINE))
    laptop.command(shutil.copy(BUILD / "src/ccsync-manual", laptop.bin), "ccsync.1")

    assert re.findall(r"^  (\S+)", groups["Run jobs"], re.MULTILINE) == ["submit", "jobs", "pull-logs", "rerun", "cancel"]
    assert ".SH RUN JOBS\n.SS submit\n" in (laptop.project / "ccsync.1").read_text()
    assert "## Run jobs\n\n### submit\n" in (REPO / "docs/reference/commands.md").read_text()


def test_no_command_is_wrong_usage(laptop):
    result = laptop.run(status=2)

    assert (result.stdout, result.stderr) == ("", laptop.run("help").stdout)


def test_a_mistake_is_escaped_and_reported_as_json_too(laptop):
    result = laptop.run(b"pus\x1b\xff", "--json", status=2)

    assert result.stderr == 'ccsync: there is no command "pus\\x1b\\xff"\n  did you mean `push`?\n'
    assert result.json() == {
        "error": {
            "status": 2,
            "message": 'there is no command "pus\x1b\udcff"',
            "hint": "did you mean `push`?",
        }
    }


def test_a_name_from_another_tool_leads_to_the_command(laptop):
    for typed, meant in {"logs": "pull-logs", "sbatch": "submit", "watch": "push --watch"}.items():
        assert f"did you mean `{meant}`?" in laptop.run(typed, status=2).stderr


def test_a_failed_write_is_an_error(laptop):
    assert "No space left" in laptop.sh("ccsync --help >/dev/full", status=1).stderr


def test_a_reader_that_has_gone_ends_it_quietly(laptop):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        assert laptop.run("--help", stdout=pipe, status=-signal.SIGPIPE).stderr == ""


def test_closed_streams_do_not_become_the_connection(project):
    project.write({"a": "1"})
    project.laptop.sh("ccsync push -v <&- >&- 2>&-")

    assert (project.remote / "a").read_text() == "1"


def test_colour_needs_a_terminal_and_no_refusal(project):
    project.write_remote({"folder/": None})

    assert "\x1b[" in project.laptop.terminal("ls", ":").wait().stdout
    assert "\x1b[" not in project.laptop.terminal("ls", ":", env={"NO_COLOR": "1"}).wait().stdout
    assert "\x1b[" not in project.run("ls", ":").stdout
