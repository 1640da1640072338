"""A search with nothing changed loads little, and still notices every change."""

import shutil
import subprocess
import sys
import time

import pytest

from polydeukes.cli.memory_search import SearchRequest, read_request

SLOW = {
    "typer",
    "rich",
    "pydantic",
    "yaml",
    "markdown_it",
    "docutils",
    "wcmatch",
    "subprocess",
    "dataclasses",
}
SEARCH = """
import sys, time
now = time.time_ns
time.time_ns = lambda: now() + 10**10
from polydeukes.cli.main import main
sys.argv[1:] = ["memory", "search", "needle", "--json"]
try:
    main()
finally:
    print(*sys.modules, file=sys.stderr)
"""


@pytest.fixture
def _settled(monkeypatch):
    """Take every file for old enough to be known by its times."""
    now = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: now() + 10**10)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--help", "--json"], SearchRequest("--help", None, True)),
        (["--", "--json", "--limit", "3"], SearchRequest("--", 3, True)),
        (["", "--json"], SearchRequest("", None, True)),
        (["--limit", "2", "a", "--", "--json"], SearchRequest("a --json", 2, False)),
        *((words, None) for words in ([], ["--help"], ["a", "--limit", "x"], ["a", "--semantic"])),
    ],
)
def test_the_usual_forms_are_read_without_typer(words, expected):
    assert read_request(words) == expected


@pytest.mark.usefixtures("_settled")
def test_with_nothing_changed_no_slow_library_is_loaded(project):
    project.track({"d/a.rst": "needle", "d/b.md": ""}, include=["d"], exclude=["d/b.md"])
    assert project.found("needle") == project.found("needle") == ["d/a.rst#"]
    done = subprocess.run([sys.executable, "-c", SEARCH], cwd=project.root, capture_output=True, text=True)
    assert '"d/a.rst#"' in done.stdout
    assert SLOW & set(done.stderr.split()) == set()


@pytest.mark.usefixtures("_settled")
@pytest.mark.parametrize("settings", [{}, {"include": ["d/**/*.md"]}, {"include": ["{d/e,d/e/f}/*.md"]}])
def test_new_files_and_a_new_config_are_noticed(project, settings):
    def found():
        first = sorted(project.found("needle"))
        assert sorted(project.found("needle")) == first
        return first

    project.track({"d/e/a.md": "needle"}, **settings)
    assert found() == ["d/e/a#"]
    project.track({"d/e/f/b.md": "needle"})
    assert found() == ["d/e/a#", "d/e/f/b#"]
    project.repo.write({".lessons/c.md": "needle"})
    assert found() == [".lessons/c#", "d/e/a#", "d/e/f/b#"]
    project.track({}, exclude=["d"])
    assert found() == [".lessons/c#"]
    project.track({}, exclude=1)
    assert "exclude" in project.refusal("search", "needle")


@pytest.mark.usefixtures("_settled")
def test_a_list_of_files_that_came_with_a_copy_is_not_believed(project, tmp_path):
    (project.root.parent / "outside.md").write_text("needle")
    assert project.track({"a.md": ""}).found("needle") == []
    state = shutil.move(project.index.parent, tmp_path / "state")
    shutil.copytree(state, project.index.parent)
    listed = project.index.with_name("memory-files.json")
    listed.write_text(listed.read_text().replace('"a.md"', '"../outside.md"'))
    assert project.found("needle") == []
