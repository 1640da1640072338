"""Links, tickets, obligations, supersessions and lint."""

import pytest

LINKED = {
    "d/a.md": """
        # A
        [1](b.md) [2](b.md#two) [3](b.md#none) [4](#own) [5](../e/sp%20ace.md) [1](b.md)
        [[B|label]] ![[b#Two]] [[b#^block]] [[own]] [[only]] [[#own]] [[twin\\|x]]
        [[nowhere]] [x](/d/b.md) [x](../../b.md) [[pair]]

        `[[code]]` ![image](i.md) [x](https://example.com/x.md) [x](x.py) [x](x.md "title") [x][ref]
        [[1]](https://example.com) [[picture.png]]

        [ref]: x.md
        ```
        [[fenced]]
        ```
        ## Own
        """,
    "d/b.md": "## Two\n## Only\n",
    **dict.fromkeys(["d/twin.md", "e/twin.md", "e/sp ace.md", "e/pair.md", "f/pair.md"], "text"),
}
TICKET = [{"from": "frontmatter", "key": "tracker"}, {"from": "path", "pattern": "(?<=[a-z]+/)[0-9]{3}"}]


def test_links(project):
    links = project.track(LINKED).ask("show", "d/a")["links"]["out"]
    assert {link["target"]: link["to"] for link in links} == {
        "b.md": "d/b",
        "b.md#two": "d/b#two",
        "b.md#none": "d/b",
        "#own": "d/a#own",
        "../e/sp%20ace.md": "e/sp ace",
        "[[B]]": "d/b",
        "[[b#Two]]": "d/b#two",
        "[[b#^block]]": "d/b",
        "[[own]]": "d/a#own",
        "[[only]]": "d/b#only",
        "[[#own]]": "d/a#own",
        "[[twin]]": "d/twin",
        **dict.fromkeys(["[[nowhere]]", "/d/b.md", "../../b.md", "[[pair]]"]),
    }
    assert project.run("stats").out == "documents  7\nsections  9\nlinks  16\nunresolved  4\nisolated  3/7\n"
    assert project.run("show", "d/b#only").out == "# d/b \u203a Only\n\n## links\n\nin  d/a#  → d/b#only\n"


def test_links_follow_the_files_that_come_and_go(project):
    run = project.track({"a.md": "# A\n\n[[b]]"}).run("lint")
    assert (run.code, run.out.splitlines()[1:]) == (1, ["unresolved  a#  [[b]]"])
    assert project.track({"b.md": "text"}).run("lint").code == 0
    assert project.run("show", "a").out == "# A\n\n[[b]]\n\n## links\n\nout  a#  [[b]]  → b\n"
    assert project.track({"b.md": None}).run("lint").code == 1


def test_unknown_ids(project):
    project.track({"a.md": "text"})
    assert project.refusal("show", "a#none").startswith("pdks memory: unknown memory id: a#none")
    assert "unknown memory id: b" in project.refusal("supersession", "b")
    assert "memory.obligations" in project.refusal("obligations", "PAY-1")


def test_tickets_and_obligations(project):
    files = {
        "a.md": "---\ntracker: PAY-1\n---\n 할 일 TODO PAY-1, PAY-2, PAY-1\n## Open\n\nFirst\nTODO PAY-1",
        "b.md": "---\ntracker: PAY-1\n---\nPAY-1 is done",
        "c.md": "---\ntracker: 42\n---\n## Open\nNo ticket",
    }
    project.track(
        files, ticket=TICKET, obligations=[{"line": "TODO", "key": "PAY-\\d+"}, {"section": "^Open$"}]
    )
    assert project.ask("show", "a")["related"] == ["b"]
    assert project.ask("stats")["isolated"] == 1
    rows = project.ask("obligations", "PAY-1")["obligations"]
    assert [list(row.values()) for row in rows] == [
        ["PAY-1", "a#", "a", "", "할 일 TODO PAY-1, PAY-2, PAY-1"],
        ["PAY-1", "a#open", "a", "Open", "First\nTODO PAY-1"],
        ["PAY-1", "a#open", "a", "Open", "TODO PAY-1"],
    ]
    assert list(rows[0]) == ["key", "sectionId", "docTitle", "sectionTitle", "text"]
    assert project.run("obligations", "PAY-1").out.splitlines()[2] == "a#open\tFirst"


def test_supersession_rules_and_lint(project):
    files = {
        "d/001-old.md": "---\ntype: decision\n---\nWe *always* [poll](#x) the server.",
        "d/002-mid.md": "Replaces: 001\n## Why\n> always poll\n> the `server`",
        "d/003-new.md": "Replaces: 002, 003, 999\n\nIt said \u201csomething else\u201d.",
        "d/004-sibling.md": "Replaces: 001, which said \u300cpoll the server\u300d",
        "e/004-notes.md": "[[001-old]]",
    }
    rule = {"line": "^Replaces:", "key": "[0-9]{3}", "direction": "supersedes"}
    project.track(files, ticket=TICKET, supersedes=[rule])
    assert project.run("supersession", "d/003-new").out.splitlines()[1:] == [
        "d/002-mid\td/001-old",
        "d/003-new\td/002-mid",
    ]
    assert project.hits("old")[-1]["supersededBy"] == ["d/002-mid", "d/004-sibling"]
    assert [tuple(violation.values()) for violation in project.ask("lint")["violations"]] == [
        ("unlinked", "d/004-sibling", "004"),
        *(("untyped", name.removesuffix(".md"), "") for name in list(files)[1:]),
        ("unresolved-supersession", "d/003-new", "supersedes 003"),
        ("unresolved-supersession", "d/003-new", "supersedes 999"),
        ("unquoted", "d/003-new", "d/002-mid"),
    ]


def test_a_cycle_ends(project):
    project.track({"a.md": "Status: superseded by [[b]]", "b.md": "Status: superseded by [[a]]"})
    pairs = project.ask("supersession", "a")["supersession"]
    assert pairs == [{"newer": "a", "older": "b"}, {"newer": "b", "older": "a"}]


STATUSES = {
    "## Status\n\nSuperseded by [2. Push](0002-push.md)": ["0002-push"],
    "## Status\n\nAccepted\n\nSuperceded by [2. **Push** it](0002-push.md#context)": ["0002-push"],
    "### Status:\n**Superseded** on 2024-03-01 by ADR-2 and ADR #0003.": ["0002-push", "0003-queue"],
    "Status\n------\nReplaced by:\n\n- [[0002-push]]\n- [it](0003-queue.md)": ["0002-push", "0003-queue"],
    "## Status\nSuperseded by [ADR-0002](https://example.com/adr/0002-push.md)": ["0002-push"],
    "## Status: superseded by `0002-push.md`": ["0002-push"],
    "* Date: 2024-03-01\n* Status: superseded by [ADR-0002](0002-push.md)": ["0002-push"],
    "**Status:** Superseded by\nADR 2\n**Deciders:** 3 of us": ["0002-push"],
    "| Status | Superseded by ADR-0002 |": ["0002-push"],
    "---\nstatus: superseded by ADR-0002\n---": ["0002-push"],
    "## Status\nSuperseded by [it](0002-push.md). See also [this](0003-queue.md).": ["0002-push"],
    "## Status\nAccepted, and not superseded by [it](0002-push.md)": [],
    "## Status\nProposed. May be replaced by ADR-2": [],
    "## Status\nAccepted\n## Context\nPolling was superseded by [it](0002-push.md)": [],
    "## Status codes\n1 is replaced by 2": [],
}


@pytest.mark.parametrize(("status", "successors"), STATUSES.items())
def test_a_status_names_the_successor(project, status, successors):
    project.track(
        {"0001-poll.md": f"{status}\n\n## Decision\nneedle", "0002-push.md": "", "0003-queue.md": ""}
    )
    assert project.hits("needle")[0]["supersededBy"] == successors


def test_a_successor_may_say_so_and_then_comes_first(project):
    project.track({"1-poll.md": "# Polling\npolling", "2-push.md": "No polling\n## Status\nSupersedes ADR-1"})
    rows = [row.split("\t")[:3] for row in project.run("search", "polling").out.splitlines()[1:]]
    assert rows == [["2-push#", "and", "stable"], ["1-poll#", "and", "stable, superseded by 2-push"]]
    assert project.run("lint").code == 0
