"""Tab in a real bash and a real zsh."""

import shutil

import pytest
from harness import REPO, write_tree
from harness.commands import Terminal

# Ctrl-T shows the line as it stands, and then the words that the shell makes of it.
SETUP = {
    "bash": r"""
        source ~/ccsync.bash
        bind 'set enable-bracketed-paste off'
        bind '"\C-t": "+\C-ashow \C-m"'
    """,
    "zsh": r"""
        fpath+=(~/functions)
        autoload -U compinit && compinit -D -u
        bindkey -e
        bindkey -s '^T' '+^Ashow ^M'
    """,
}


class Shell:
    def __init__(self, sandbox, laptop, name):
        (laptop.home / "functions").mkdir()
        shutil.copy(REPO / "packaging/completion/ccsync.bash", laptop.home)
        shutil.copy(REPO / "packaging/completion/ccsync.zsh", laptop.home / "functions/_ccsync")
        show = "show() { shift; printf '{{'; printf '<%s>' \"$@\"; echo '}}'; }; PS1='ready> '"
        (laptop.home / f".{name}rc").write_text(f"{SETUP[name]}\n{show}\n")
        argv = ["bash", "--noprofile", "-i"] if name == "bash" else ["zsh", "-d", "-i"]
        self.terminal = Terminal(sandbox, argv, laptop.project, laptop.env)

    def complete(self, keys):
        """The words after typing `keys`. A + marks the cursor, and so shows a closing space."""
        self.terminal.expect("ready> ")
        self.terminal.send(f"ccsync {keys}\x14")
        return self.terminal.expect(r"\{\{<(.*)>\}\}")[1].split("><")


@pytest.fixture(params=["bash", "zsh"])
def shell(sandbox, laptop, request):
    return Shell(sandbox, laptop, request.param)


def offers(laptop, *words, **options):
    lines = laptop.run("__complete", *words, **options).stdout.splitlines()
    return [line.split("\t")[0] for line in lines]


def test_commands_options_hosts_and_local_files(laptop, shell):
    write_tree(laptop.project, {"my data/a.csv": "", "train.sh": "", "lab.txt": ""})
    laptop.configure_ssh("host = lab-gpu other* # lab-old\r")

    assert shell.complete("subm\t") == ["submit", "+"]
    assert shell.complete("--json pull-l\t--fo\t") == ["--json", "pull-logs", "--follow", "+"]
    assert shell.complete("submit -q debug tr\t") == ["submit", "-q", "debug", "train.sh", "+"]
    assert shell.complete("push my\t\t") == ["push", "my data/a.csv", "+"]
    assert shell.complete("init alice@narv\t") == ["init", "alice@narval", "+"]
    assert shell.complete("jobs --remote=lab\t") == ["jobs", "--remote=lab-gpu", "+"]
    assert shell.complete("cp lab.\tlab-\t") == ["cp", "lab.txt", "lab-gpu:+"]
    assert shell.complete("cp l\t") == ["cp", "lab+"]


def test_remote_paths(project, shell):
    project.write_remote({"results/run 1/loss.csv": "", "results/run 2/x": ""})
    (project.local / "results").mkdir()

    assert shell.complete("ls :res\t\t") == ["ls", ":results/run +"]
    assert shell.complete("pull results/run\\ 1\t\t") == ["pull", "results/run 1/loss.csv", "+"]
    assert shell.complete("rm ':results/run 1/l\t") == ["rm", ":results/run 1/loss.csv", "+"]
    assert shell.complete("cp clus\tproj\t\t") == ["cp", "cluster:projects/def-prof/+"]


def test_names_from_the_cluster_stay_text(project, shell):
    names = ["a$(touch ran)`touch ran`", "b'\";&|*!\\ x", "c:d=é"]
    project.write_remote(dict.fromkeys([*names, "e\x1b[2J", "f\ng"], ""))

    for name in names:
        assert shell.complete(f"ls :{name[0]}\t") == ["ls", f":{name}", "+"]
    assert shell.complete("ls :c:d=\t") == ["ls", ":c:d=é", "+"]
    assert shell.complete("ls :e\t :f\t") == ["ls", ":e", ":f+"]
    assert not (project.local / "ran").exists()


def test_job_ids_come_from_the_queue(project, slurm, shell):
    job = project.cluster.sh("sbatch --parsable --hold --wrap true").stdout.strip()

    assert job in offers(project.laptop, "cancel", "")
    assert shell.complete(f"cancel {job}\t") == ["cancel", job, "+"]


def test_a_project_path_is_relative_to_the_current_folder(project, via):
    project.write({"src/": None})
    project.write_remote({"src/out.txt": "", "src/.hidden": "", "top.txt": ""})

    assert offers(project.laptop, "pull", "", cwd="src") == ["words", "out.txt"]
    assert offers(project.laptop, "pull", "../t", cwd="src") == ["words", "../top.txt"]


def test_completion_never_logs_in(project):
    project.write_remote({"out.txt": ""})
    project.run("disconnect")
    logins = project.cluster.logins()

    assert offers(project.laptop, "ls", "cluster:") == ["words"]
    assert offers(project.laptop, "cancel", "") == ["words"]
    assert offers(project.laptop, "pull", "") == ["files"]
    assert offers(project.laptop, "push", "-R", "") == ["words", "cluster"]
    assert project.cluster.logins() == logins
