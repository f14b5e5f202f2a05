"""Limits of docs/internals/formats.md that only a whole command meets. tests/unit/tree/helper/test_limits.c has the rest."""


def test_a_script_past_4_mib_is_refused(project):
    project.write({"job.sh": "#!/bin/sh\n" + "#" * (4 << 20)})
    for options in ([], ["--no-push"]):  # the copy here is read, and then the one there
        said = project.run("submit", *options, "job.sh", status=1).stderr
        assert "job.sh" in said and "larger than" in said and "limit" in said


def test_settings_past_2000_keys_are_refused(project):
    project.write({".ccsync/config": "idle = 1h\n" * 2001})
    assert "line 2001: there are more than 2000 keys" in project.run("push", status=2).stderr
