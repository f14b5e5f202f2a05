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


def test_a_named_folder_is_sent_and_kept_up_to_date(project):
    project.write({".gitignore": "data/\n*.tmp\n.*\n", "data/a": "1", "data/b": "2", "data/c.tmp": ""})
    project.run("push", ".")
    assert read_tree(project.remote) == {}
    project.run("push", "data")
    project.write({"data/a": "new", "data/later": ""})
    (project.local / "data/b").unlink()
    project.run("push", status=3)
    assert read_tree(project.remote) == {"data/a": "new", "data/b": "2", "data/later": ""}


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


def test_an_ignore_file_from_windows_reads_like_a_clean_one_or_stops_the_push(project):
    rules = "\r\n".join(["secret  ", "", "#" + "long " * 5000, "*.log", "!keep.log", ".*"])
    project.write({"secret": "key", "a.log": "1", "keep.log": "2"})

    project.write({".ccsyncignore": rules.encode("utf-16")})
    assert ".ccsyncignore: line 1" in project.run("push", status=1).stderr
    project.write({".ccsyncignore": rules.encode("utf-8-sig")})
    project.run("push")
    assert read_tree(project.remote) == {"keep.log": "2"}


def test_the_cluster_gets_the_files_that_git_sees(project, via):
    names = ["a.log", "keep.log", "build/x", "doc/x.tmp", "top"]
    project.write({f"{folder}{name}": "1" for folder in ("", "sub/", "sub/deep/") for name in names})
    project.write({".gitignore": "*.log\n!keep.log\n/top\nbuild/\n**/doc/*.tmp\n"})
    project.write({"sub/.gitignore": "!/build/\n!*.log\ndeep/keep.log\n/top\n"})
    project.laptop.sh("git init -q && git add -f build/x")
    project.run("push")

    seen = project.laptop.sh("git ls-files -co --exclude-standard").stdout.split()
    assert {path for path in read_tree(project.remote) if not path.endswith("/")} == set(seen)


def test_a_named_push_says_what_rules_still_hide_and_so_does_the_first_whole_one(project):
    project.write({".gitignore": "data/*\n.env\nbig/\n", "data/a": "1", ".env": "key", "big/b": "1"})

    def left_out(*paths):
        return project.run("push", "--json", *paths).json()["left_out"]

    assert left_out("big") == []
    assert left_out() == [".env (.gitignore)", "data/a (.gitignore)"]
    assert left_out() == []
    assert left_out("data") == ["data/a (.gitignore)"]
