"""What a push takes for the project. The rules themselves are tested in tests/unit."""

from harness import read_tree


def test_the_first_push_says_what_it_left_out_and_why(project):
    project.write(
        {
            ".gitignore": "data/\n",
            "train.py": "1",
            "data/big.csv": "2",
            "tools/pyvenv.cfg": "home = /usr",
            "__pycache__/train.pyc": "3",
        }
    )
    said = project.run("push").stderr
    assert read_tree(project.remote) == {".gitignore": "data/\n", "train.py": "1"}
    assert "data/ (.gitignore)" in said and "tools/ (Python environment)" in said
    assert "__pycache__" not in said


def test_a_path_that_becomes_ignored_stays_on_the_cluster(project):
    project.write({"data/a": "1", "b": "2"})
    project.run("push")
    project.write({".ccsyncignore": "data/\n.ccsyncignore\n"})
    (project.local / "data/a").unlink()
    project.run("push")
    assert read_tree(project.remote) == {"data/a": "1", "b": "2"}


def test_a_named_folder_is_sent_kept_up_to_date_and_never_removed(project):
    project.write({".gitignore": "data/\n*.tmp\n.*\n", "data/a": "1", "data/b": "2", "data/c.tmp": ""})
    project.run("push", ".")
    assert read_tree(project.remote) == {}
    project.run("push", "data")
    project.write({"data/a": "new", "data/later": ""})
    (project.local / "data/b").unlink()
    project.run("push")
    assert read_tree(project.remote) == {"data/a": "new", "data/b": "2"}


def test_unreadable_rules_neither_send_nor_remove_anything_in_their_folder(project):
    project.write({"sub/.gitignore": "secret\n", "sub/secret": "key", "sub/a": "1"})
    project.run("push")
    (project.local / "sub/.gitignore").chmod(0)
    project.write({"b": "2"})
    assert "sub/.gitignore" in project.run("push", status=1).stderr
    assert read_tree(project.remote) == {"sub/.gitignore": "secret\n", "sub/a": "1", "b": "2"}


def test_a_damaged_repository_stops_the_push(project):
    project.write({".gitignore": "*.cfg\n", "site.cfg": "1"})
    project.laptop.sh("git init -q && git add -f site.cfg")
    project.run("push")
    project.write({".git/index": "damaged", "secret.cfg": "key"})
    assert "git status" in project.run("push", status=1).stderr
    assert read_tree(project.remote) == {".gitignore": "*.cfg\n", "site.cfg": "1"}
