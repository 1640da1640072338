"""Which files are read, and how one becomes sections."""

import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdks_memory.documents.parsing import parse_document
from pdks_memory.index.passages import spans
from pdks_memory.settings import MemorySettings

RETRIES = """\
---
title: Retries é 재시도
reviewed: no
since: 2024-01-02
---
# Heading

Intro.

## Back-off, again! ##

Wait longer.

### Deeper
```
## In a fence
```
Underlined
----------

## Back-off, again!
## Named {#custom}
## ???
"""


def test_sections_anchors_and_front_matter(project):
    shown = project.track({"adr/012.md": RETRIES}).ask("show", "adr/012")
    assert shown["metadata"] == {"title": "Retries é 재시도", "reviewed": "no", "since": "2024-01-02"}
    assert [(section["id"], section["ord"], section["title"]) for section in shown["sections"]] == [
        ("adr/012#", 0, ""),
        ("adr/012#back-off-again", 1, "Back-off, again!"),
        ("adr/012#back-off-again-1", 2, "Back-off, again!"),
        ("adr/012#custom", 3, "Named"),
        ("adr/012#-1", 4, "???"),
    ]
    assert project.ask("show", "adr/012#") == {
        "id": "adr/012#",
        "conceptId": "adr/012",
        "docTitle": "Retries é 재시도",
        "sectionTitle": "",
        "body": "# Heading\n\nIntro.",
        "ord": 0,
        "links": {"out": [], "in": []},
    }


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("utf-8", "\r"), ("utf-16", "\r\n")]
)
def test_the_way_a_file_is_saved_changes_nothing(project, encoding, newline):
    clean = project.track({"a.md": RETRIES}).ask("show", "a"), project.hits("longer")
    project.track({"a.md": RETRIES.replace("\n", newline).encode(encoding)})
    assert (project.ask("show", "a"), project.hits("longer")) == clean


@pytest.mark.parametrize(
    ("content", "title", "metadata"),
    [
        (b"---\ntitle: [\n---\n#\n# Second\n", "Second", {}),
        (b"---\n- a list\n---\ntext\n", "a", {}),
        (b'---\ntitle: " "\nsize: .inf\n---', "a", {"title": " ", "size": None}),
        (b'---\ntitle: "\\ud800\\0"\n---\n', "\\ud800\0", {"title": "\\ud800\0"}),
        (b"# Caf\xe9\n", "Café", {}),
        (b"# Bin\0ary\n\xff", "Binary", {}),
        ("\x1b[1m#\u00a0Pasted\x1b[0m".encode(), "Pasted", {}),
        (b"", "a", {}),
    ],
)
def test_no_file_is_refused(project, content, title, metadata):
    shown = project.track({"a.md": content}).ask("show", "a")
    assert (shown["title"], shown["metadata"]) == (title, metadata)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_without_config_the_tracked_markdown_is_read(project, tmp_path):
    (tmp_path / "outside.md").write_text("needle")
    (project.root / "link.md").symlink_to(tmp_path / "outside.md")
    odd_name = os.fsdecode(b"caf\xe9#1.md")
    project.track(dict.fromkeys(["a.md", ".github/b.md", "gone.md", "c.txt", odd_name], "needle"))
    project.repo.write({"untracked.md": "needle", "gone.md": None})
    assert sorted(project.found("needle")) == [".github/b#", "a#", "caf\\udce9#1#"]
    assert project.ask("show", "caf\\udce9#1#")["body"] == "needle"
    assert project.run("ingest", cwd=".github").out == "indexed 3 documents into .polydeukes/memory.db\n"
    assert ".polydeukes" not in project.repo.git("status", "--porcelain")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"include": ["./d/*.md"]}, ["d/a"]),
        ({"include": ["d"]}, ["d/a", "d/drafts/b"]),
        ({"include": ["**/*.md"], "exclude": ["d/drafts"]}, ["d/a", "top"]),
        ({"include": ["{d/.h,linked}/*.md"]}, ["d/.h/c"]),
        ({"exclude": ["**/drafts/", "./top.md"]}, ["d/.h/c", "d/a"]),
    ],
)
def test_include_and_exclude(project, settings, expected):
    (project.root / "linked").symlink_to("d")
    project.track(dict.fromkeys(["top.md", "d/a.md", "d/drafts/b.md", "d/.h/c.md"], "needle"), **settings)
    assert sorted(hit["conceptId"] for hit in project.hits("needle")) == expected


def test_outside_git_the_config_must_name_the_documents(project):
    project.track({"a.md": "needle"})
    (project.root / ".git").rename(project.root / "away")
    assert "memory.include" in project.refusal("search", "needle")
    project.repo.write({"polydeukes.config.yaml": "memory: {include: ['*.md']}"})
    assert project.run("ingest").out == "indexed 1 document into .polydeukes/memory.db\n"


def test_a_config_in_a_subfolder_makes_that_the_root(project):
    project.track({"a.md": "needle", "sub/b.md": "needle", "sub/polydeukes.config.yaml": "memory: {}"})
    assert [hit["id"] for hit in project.run("search", "needle", "--json", cwd="sub").json["results"]] == [
        "b#"
    ]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"includes": ["a"]}, "Did you mean `include`?"),
        ({"include": ["../*.md"]}, "inside the project"),
        ({"weights": {"lesson": -1}}, "lesson"),
        ({"ticket": [{"from": "frontmatter"}]}, "Add `key`"),
        ({"ticket": [{"from": "path", "key": "k"}]}, "only goes with"),
        ({"ticket": [{"from": "path", "pattern": "(?P<n>a)"}]}, "not a JavaScript regular expression"),
        ({"obligations": [{"section": "a", "line": "b"}]}, "cannot be mixed"),
        ({"obligations": [{"line": "b"}]}, "both `line` and `key`"),
    ],
)
def test_a_bad_config_is_explained(project, settings, complaint):
    assert complaint in project.track({}, **settings).refusal("ingest")


SCRAPS = [
    "## ",
    "# ",
    "\n",
    "\n\n",
    "```",
    "---\n",
    "[[",
    "]]",
    "](",
    "a.md",
    ")",
    "{#",
    "}",
    "> ",
    "- ",
    "#",
]
SCRAPS += ["## Status\n", "Superseded by ", "12", "한", "\r", "`", "\\", "|", "[", "\ufffc"]


@given(st.lists(st.sampled_from(SCRAPS) | st.text(max_size=3), max_size=40).map("".join))
def test_any_markdown_gives_distinct_sections_that_know_their_lines(text):
    record = parse_document("a", "a.md", f"x\n{text}".encode(), MemorySettings())
    lines = f"x\n{text}".replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").split("\n")
    assert len({section.anchor for section in record.sections}) == len(record.sections)
    for section in record.sections:
        assert "\n".join(lines[section.line - 1 :]).startswith(section.body)


@given(st.text("ab .\n", max_size=200), st.integers(4, 40))
def test_passages_cover_the_text(text, length):
    pieces = [text[start:stop] for start, stop in spans(text, length)]
    assert "".join(pieces) == text
    assert max(map(len, pieces)) <= length
