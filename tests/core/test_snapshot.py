import os
import subprocess
from contextlib import contextmanager

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pdks_core.change import undo
from pdks_core.errors import PdksError
from pdks_core.git.repository import Repository
from pdks_core.snapshot import Selection, take_snapshot
from pdks_verify.sandbox.folders import scratch_folder
from support.repos import Repo

TEXT = "".join(f"line {number}\n" for number in range(20))


@contextmanager
def snapshot_of(repo, cwd=".", **selection):
    with (
        scratch_folder() as scratch,
        take_snapshot(Repository.discover(repo.root / cwd), Selection(**selection), scratch) as snapshot,
    ):
        yield snapshot


def changed(repo, **options):
    with snapshot_of(repo, **options) as snapshot:
        return {change.path: change.status for change in snapshot.changes}


def clone(repo, *options):
    repo.git("clone", "-q", *options, f"file://{repo.root}", repo.root.parent / "clone")
    return Repo(repo.root.parent / "clone", create=False)


@pytest.fixture
def busy(repo):
    """A branch with a commit, a staged file, an untracked one and an ignored one; main has moved on."""
    repo.branch({"old.txt": "1\n", ".gitignore": "*.log\n"}, {"sub/committed.txt": "2\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"later.txt": "3\n"})
    repo.git("switch", "-q", "feature")
    repo.write({"staged.txt": "4\n"}).git("add", "staged.txt")
    return repo.write({"untracked.txt": "5\n", "ignored.log": "6\n"})


@pytest.mark.parametrize(
    ("options", "paths"),
    [
        ({}, {"sub/committed.txt", "staged.txt", "untracked.txt"}),
        ({"cwd": "sub"}, {"sub/committed.txt", "staged.txt", "untracked.txt"}),
        ({"base": "HEAD"}, {"staged.txt", "untracked.txt"}),
        ({"staged": True}, {"staged.txt"}),
        ({"staged": True, "base": "main"}, {"sub/committed.txt", "staged.txt"}),
        ({"head": "feature"}, {"sub/committed.txt"}),
        ({"base": "main..feature"}, {"sub/committed.txt"}),
        ({"head": "main"}, {"later.txt"}),
    ],
)
def test_what_is_selected_and_that_nothing_is_touched(busy, options, paths):
    before = busy.state()
    assert set(changed(busy, **options)) == paths
    assert busy.state() == before


def test_the_tree_id_is_the_one_that_a_commit_would_have(busy):
    with snapshot_of(busy) as snapshot:
        busy.commit()
        assert snapshot.head.id == busy.git("rev-parse", "HEAD^{tree}")


def test_detached_head_and_linked_worktrees(busy, tmp_path):
    busy.git("worktree", "add", "-q", "--detach", tmp_path / "linked", "feature")
    linked = Repo(tmp_path / "linked", create=False).write({"here.txt": "7\n"})
    assert set(changed(linked)) == {"sub/committed.txt", "here.txt"}


def test_before_and_at_the_first_commit(repo):
    assert changed(repo.write({"a.txt": "1\n"})) == {"a.txt": "added"}
    repo.commit()
    assert changed(repo) == changed(repo, head="HEAD") == {"a.txt": "added"}


def test_on_the_default_branch_the_change_is_what_was_not_pushed(repo):
    repo.git("branch", "-m", "trunk-line")
    repo.commit({"a.txt": "1\n"})
    copy = clone(repo)
    copy.commit({"b.txt": "2\n"})
    assert changed(copy) == {"b.txt": "added"}


@pytest.mark.parametrize("options", [{}, {"base": "origin/main"}, {"base": "HEAD~1"}])
@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_says_how_to_deepen_it(busy, options, branches):
    with pytest.raises(PdksError, match="git fetch --unshallow"):
        changed(clone(busy, "--depth=1", branches), **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"base": "--all"}, "not a commit"),
        ({"head": "nope"}, "not a commit"),
        ({"head": "main", "staged": True}, "one or the other"),
    ],
)
def test_bad_selections_are_named(busy, options, message):
    with pytest.raises(PdksError, match=message):
        changed(busy, **options)


def test_every_kind_of_file(repo):
    odd = ["sp ace.txt", 'quo"te.txt', "new\nline.txt", "한글.txt", "-dash", ":(glob)*"]
    repo.commit(
        {"moved.txt": TEXT, "gone.txt": "x\n", "image.bin": b"\0\1", "swap": "file\n", "run.sh": "x\n"}
    )
    repo.write(
        {
            "moved.txt": None,
            "there.txt": TEXT + "more\n",
            "gone.txt": None,
            "image.bin": b"\0\2",
            "swap": None,
        }
    )
    repo.write({"swap/inner.txt": "y\n", **dict.fromkeys(odd, "z\n")})
    (repo.root / "link").symlink_to("/etc/passwd")
    (repo.root / "run.sh").chmod(0o755)
    with snapshot_of(repo) as snapshot:
        found = {change.path: (change.status, change.content, change.size) for change in snapshot.changes}
        assert snapshot.head.text("link") is None
    assert found == {
        "there.txt": ("renamed", "text", 1),
        "gone.txt": ("deleted", "text", 1),
        "image.bin": ("modified", "binary", 0),
        "link": ("added", "symlink", 0),
        "run.sh": ("modified", "text", 0),
        "swap": ("deleted", "text", 1),
        **dict.fromkeys(["swap/inner.txt", *odd], ("added", "text", 1)),
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_encodings_and_line_ends_give_the_same_hunks(repo, encoding, newline):
    before, after = (
        text.replace("\n", newline).encode(encoding) for text in (TEXT, TEXT.replace("line 7", "café"))
    )
    repo.commit({"a.txt": before})
    with snapshot_of(repo.write({"a.txt": after})) as snapshot:
        (hunk,) = snapshot.changes[0].hunks
    assert (hunk.new_start, hunk.removed, hunk.added) == (8, ("line 7",), ("café",))


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_edits_that_git_was_told_to_overlook_are_seen(repo, flag):
    repo.commit({"a.txt": "1\n", "b.txt": "1\n"})
    repo.git("update-index", flag, "a.txt")
    assert changed(repo.write({"a.txt": "22\n"})) == {"a.txt": "modified"}


def test_a_sparse_checkout_deletes_nothing(repo):
    repo.commit({"in/a.txt": "1\n", "out/b.txt": "2\n"})
    repo.git("sparse-checkout", "set", "in")
    assert changed(repo.write({"in/a.txt": "33\n"})) == {"in/a.txt": "modified"}


def test_untracked_environments_and_repositories_are_left_out(repo):
    repo.commit({"a.txt": "1\n"})
    Repo(repo.root / "nested")
    repo.write({"b.txt": "2\n", "env/pyvenv.cfg": "", "env/lib/x.py": "", "web/node_modules/x/y.js": ""})
    with snapshot_of(repo) as snapshot:
        assert [change.path for change in snapshot.changes] == ["b.txt"]
        assert snapshot.left_out == ("env/", "nested/", "web/node_modules/")


def test_each_side_gets_its_own_commit_of_a_submodule(repo, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"version.txt": "1\n"})
    repo.git("submodule", "-q", "add", library.root, "lib")
    repo.commit({".gitattributes": "lib export-ignore\n"})
    Repo(repo.root / "lib", create=False).commit({"version.txt": "2\n"})
    with snapshot_of(repo) as snapshot:
        snapshot.base.export(tmp_path / "base")
        snapshot.head.export(tmp_path / "head")
        assert [change.content for change in snapshot.changes] == ["submodule"]
    assert [(tmp_path / side / "lib/version.txt").read_text() for side in ("base", "head")] == ["1\n", "2\n"]


def test_inside_a_git_hook_the_index_being_committed_is_used(busy, monkeypatch):
    index = str(busy.root / ".git/next-index")
    for command in (["read-tree", "HEAD"], ["add", "untracked.txt"]):
        subprocess.run(
            ["git", *command], cwd=busy.root, env={**os.environ, "GIT_INDEX_FILE": index}, check=True
        )
    monkeypatch.setenv("GIT_INDEX_FILE", index)
    assert changed(busy, staged=True) == {"untracked.txt": "added"}


LINES = st.lists(st.sampled_from(["", "a", "b", "@@ -1 +1 @@", "index 1..2", "\f", "é"]), max_size=12)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(before=LINES, after=LINES, ending=st.sampled_from(["", "\n"]))
def test_undoing_every_hunk_gives_base_back(repo, before, after, ending):
    base, head = "".join(f"{line}\n" for line in before), "\n".join([*after, "end"]) + ending
    repo.commit({"a.txt": base.encode()})
    with snapshot_of(repo.write({"a.txt": head.encode()}), base="HEAD") as snapshot:
        assert undo(head, snapshot.changes[0].hunks) == base


def test_a_submodule_that_was_filled_by_hand_is_copied_as_it_is(repo, tmp_path):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},data")
    repo.write({"data/cases/one.txt": "1\n", "data/.env": "A=1\n"}).git("commit", "-qm", "Add data")
    with snapshot_of(repo) as snapshot:
        snapshot.head.export(tmp_path / "head")
    assert sorted(path.name for path in (tmp_path / "head/data").rglob("*")) == ["cases", "one.txt"]
