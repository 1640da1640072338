"""What a protected file was before it changed is kept, and comes back only when a person asks."""

import os
import sqlite3
from contextlib import closing

import pytest

from polydeukes.protected import kept
from support.command import pdks
from support.hooks import Agent, context, notice
from support.repos import Repo
from support.rules import CONFIG, configure

SECRET = "DB_PASSWORD=canary-of-the-person\n"


@pytest.fixture
def agent(repo):
    configure(repo, {"protectedPaths": ["db", ".env", "local.ini"]})
    repo.commit({"db/1.sql": "one", "db/old/2.sql": "two", ".gitignore": ".env\nlocal.ini\n"})
    return Agent(repo)


def text(repo, path):
    return (repo.root / path).read_text() if (repo.root / path).exists() else None


def restore(repo, *arguments, **options):
    run = pdks(repo, "restore", *arguments, **options)
    assert run.code == 0, run.err
    return run


def in_git_folder(repo, wanted):
    return any(wanted.encode() in it.read_bytes() for it in (repo.root / ".git").rglob("*") if it.is_file())


def test_nothing_is_kept_at_first(agent):
    agent.script("true")
    assert restore(agent.repo).out == "Nothing is kept.\n"
    run = pdks(agent.repo, "restore", "db/1.sql")
    assert (run.code, "No version of db/1.sql is kept" in run.err) == (2, True)


def test_a_file_goes_back_to_before_the_turn_and_what_it_displaces_is_kept(agent):
    repo = agent.repo
    agent.script("printf second > db/1.sql; chmod 700 db/1.sql")
    agent.script("printf third > db/1.sql")
    assert "db/1.sql" in restore(repo).out
    assert text(repo, "db/1.sql") == "third"
    restore(repo, "1.sql", cwd="db")
    assert repo.git("status", "--porcelain") == ""
    assert notice(agent.send("Stop")) == ""
    restore(repo, "db/1.sql")
    assert (text(repo, "db/1.sql"), (repo.root / "db/1.sql").stat().st_mode & 0o777) == ("third", 0o700)
    restore(repo, "db/1.sql", "--version", 2)
    assert text(repo, "db/1.sql") == "second"


def test_a_folder_comes_back_without_the_files_that_were_added(agent):
    agent.script("rm -r db/old; echo new > db/3.sql; ln -s 1.sql db/link")
    restore(agent.repo, "db")
    assert agent.repo.git("status", "--porcelain") == ""
    restore(agent.repo, "db")
    assert (text(agent.repo, "db/3.sql"), os.readlink(agent.repo.root / "db/link")) == ("new\n", "1.sql")


def test_nothing_is_restored_through_a_link_or_over_a_folder(agent):
    agent.repo.write({"src/2.sql": "free"})
    agent.script("rm -r db/old db/1.sql; ln -s ../src db/old; mkdir db/1.sql")
    for path, obstacle in (("db/old/2.sql", "db/old"), ("db/1.sql", "db/1.sql")):
        assert f"{obstacle} is in the way" in pdks(agent.repo, "restore", path).err
    assert text(agent.repo, "src/2.sql") == "free"


def test_only_a_person_restores(agent, monkeypatch):
    agent.script("rm db/1.sql")
    assert "Only a person" in agent.ask("pdks restore db/1.sql").err
    assert agent.ask("pdks restore").code == 0
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "Only a person" in pdks(agent.repo, "restore", "db/1.sql").err


@pytest.mark.parametrize("command", ["git reset -q --hard HEAD~1", "git stash -q; git stash drop -q"])
def test_uncommitted_work_that_git_wipes_is_kept(agent, command):
    agent.repo.commit()
    agent.repo.write({"db/1.sql": "a day's work"})
    assert "pdks restore" in notice(agent.run(command))
    restore(agent.repo, "db/1.sql")
    assert text(agent.repo, "db/1.sql") == "a day's work"


def test_what_an_interrupted_call_overwrote_is_kept(agent):
    agent.ask("sh long.sh")
    agent.repo.write({"db/1.sql": "half"})
    assert "interrupted call: db/1.sql" in notice(agent.hears("Stop that."))
    restore(agent.repo, "db/1.sql")
    assert text(agent.repo, "db/1.sql") == "one"


def test_it_outlives_a_linked_worktree(agent, tmp_path):
    agent.repo.git("worktree", "add", "-q", tmp_path / "linked")
    linked = Repo(tmp_path / "linked", create=False).write({"db/1.sql": "only here"})
    Agent(linked).run("git reset -q --hard")
    agent.repo.git("worktree", "remove", linked.root)
    assert f"in {linked.root}" in restore(agent.repo).out
    restore(agent.repo, "db/1.sql")
    assert text(agent.repo, "db/1.sql") == "only here"


def test_a_live_database_goes_on_working(agent):
    with closing(sqlite3.connect(agent.repo.root / "db/live.sqlite3", isolation_level=None)) as database:
        database.execute("create table rows (n)")
        agent.run("sleep 0", lambda: database.execute("insert into rows values (1)"))
        database.execute("insert into rows values (2)")
    with closing(sqlite3.connect(agent.repo.root / "db/live.sqlite3")) as database:
        assert database.execute("select n from rows").fetchall() == [(1,), (2,)]


@pytest.mark.parametrize("name", [".env", "local.ini"])
def test_a_secret_file_is_never_copied_in_clear(agent, name, monkeypatch, tmp_path):
    repo = agent.repo.write({name: SECRET})
    agent.script("true")
    assert not in_git_folder(repo, SECRET)
    assert name in context(agent.script(f"echo DB_PASSWORD=of-the-script > {name}"))
    with monkeypatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path / "another-home"))
        assert "does not hold its key" in pdks(repo, "restore", name).err
    restore(repo, name)
    assert text(repo, name) == SECRET
    assert not in_git_folder(repo, "DB_PASSWORD")


def test_a_link_to_a_file_outside_stands_for_that_file(agent, tmp_path):
    (tmp_path / "shared.env").write_text(SECRET)
    (agent.repo.root / ".env").symlink_to(tmp_path / "shared.env")
    assert ".env" in context(agent.script("echo KEY= > .env"))
    restore(agent.repo, ".env")
    assert (text(agent.repo, ".env"), in_git_folder(agent.repo, SECRET)) == (SECRET, False)


def test_what_the_agent_writes_to_a_secret_file_is_not_logged(agent):
    agent.write(".env.local", "STRIPE=canary")
    agent.after()
    agent.run("cat > deploy.pem <<E\ncanary\nE\necho A=canary >> .env.test")
    assert (in_git_folder(agent.repo, "canary"), in_git_folder(agent.repo, ".env.local")) == (False, True)


def test_a_copy_goes_with_its_file(agent):
    agent.repo.write({"db/draft.sql": "withdrawn"})
    agent.hears("Go.")
    assert in_git_folder(agent.repo, "withdrawn")
    agent.repo.write({"db/draft.sql": None})
    agent.hears("Go on.")
    assert not in_git_folder(agent.repo, "withdrawn")


def test_past_the_limit_the_versions_in_between_go_first(agent, monkeypatch):
    monkeypatch.setattr(kept, "_MOST_BYTES", 10)
    for number in range(5):
        agent.script(f"printf 'step {number}' > db/1.sql")
    assert [each["why"] for each in restore(agent.repo, "--json").json] == ["replaced", "replaced", "earlier"]


def test_what_release_0_1_moved_aside_can_be_restored(agent, tmp_path):
    repo, old = agent.repo, "polydeukes-hooks/kept/2026-11-02T101500.250Z-4242"
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    repo.write(
        {
            f".git/{old}/{CONFIG}": "# my note\n",
            f".git/{old}/.env": SECRET,
            ".git/polydeukes-hooks/copies/33-1-2-3": SECRET,
            f".git/worktrees/linked/{old}3/db/new/2.sql": "mine",
            ".git/worktrees/linked/polydeukes-hooks/copies/33-1-2-4": SECRET,
        }
    )
    agent.send("SessionStart")
    assert not in_git_folder(repo, SECRET)
    repo.git("worktree", "remove", tmp_path / "linked")
    restore(repo, CONFIG, ".env", "db/new/2.sql")
    assert [text(repo, path) for path in (CONFIG, ".env", "db/new/2.sql")] == ["# my note\n", SECRET, "mine"]
