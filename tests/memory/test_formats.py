"""Documents that are not Markdown."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdks_memory.documents.parsing import parse_document
from pdks_memory.documents.rst import read_rst
from pdks_memory.settings import MemorySettings

RST = """\
.. _top:

=======
Retries
=======

See :doc:`the queue <queue>` and :py:func:`~shop.pay`, not ``:doc:`quoted```.

.. toctree::
   :maxdepth: 2

   Queue </queue>
   parts/*

.. _Back-Off:

Back ``off``
------------

.. made-up:: argument
   :option: value

   Wait longer, as :ref:`the
   limits <limits>` say, and :ref:`python:other`.

.. code-block:: rst

   :doc:`example`

An example::

   :doc:`example`

Jitter
~~~~~~

=====  ==============
Page   :doc:`missing`
=====  ==============
"""
ASCIIDOC = """\
= Retries
:product: Shop
// A secret remark.

See xref:queue.adoc#limits[the queue], <<back-off>> and xref:admin:setup.adoc[].

[[back-off]]
== Back off

{product} waits longer.

[source,asciidoc]
----
== In a listing
xref:example.adoc[]
----

////
== In a comment
////

Jitter
~~~~~~
include::missing.adoc[]
"""
MDX = """\
---
title: Retries
---
import Tabs from '@theme/Tabs'
export const meta = {
  hidden: true,

  more: ')',
}

<Tabs
  items={['hidden', { when: a > b }]}
  label="a > b">
    See [the queue](queue.mdx). It's `<Kept>` if a < b.
</Tabs>

## Back off {/* hidden */}

```jsx
import Kept from 'kept'
<Kept />
```

import duties are prose.
"""


def parsed(path, text):
    return parse_document(path, path, text.encode(), MemorySettings())


def places(record):
    return [(section.anchor, section.title, section.line) for section in record.sections]


def links(record):
    return {(fact.anchor, fact.target) for fact in record.facts if fact.relation == "link"}


def whole(record):
    return "\n".join(section.body for section in record.sections)


@pytest.mark.parametrize("path", ["a.rst", "a.txt"])
def test_restructuredtext(path):
    record = parsed(path, RST)
    assert record.title == "Retries"
    assert places(record) == [("", "", 4), ("back-off", "Back off", 20), ("jitter", "Jitter", 37)]
    assert links(record) == {
        *(("", "doc:queue"), ("", "doc:/queue")),
        *(("back-off", "ref:limits"), ("jitter", "doc:missing")),
    }
    assert all(text in whole(record) for text in ("and `shop.pay`,", "argument", "Wait longer"))


def test_no_directive_reads_a_file_or_prints(tmp_path, capfd):
    other = tmp_path / "other.txt"
    other.write_text("Leaked\n======\n\n:doc:`leaked`\n")
    text = (
        f".. include:: {other}\n\n* .. raw:: html\n     :file: {other}\n\n"
        f".. csv-table::\n   :file: {other}\n\n"
        f".. |x|\n   raw:: html\n   :file: {other}\n\nShort rule\n=====\n\n*open `ends\n  indented\n"
    )
    record = parsed("a.rst", text)
    assert (record.title, links(record)) == ("Short rule", set())
    assert "leaked" not in whole(record).lower()
    assert tuple(capfd.readouterr()) == ("", "")


def test_asciidoc():
    record = parsed("a.adoc", ASCIIDOC)
    assert record.title == "Retries"
    assert places(record) == [("", "", 1), ("back-off", "Back off", 10), ("jitter", "Jitter", 24)]
    assert links(record) == {
        *(("", "xref:queue.adoc#limits"), ("", "xref:#back-off"), ("", "xref:admin:setup.adoc")),
        ("jitter", "missing.adoc"),
    }
    assert record.sections[1].body.split() == [
        "Shop",
        "waits",
        "longer.",
        "==",
        "In",
        "a",
        "listing",
        "xref:example.adoc[]",
    ]
    assert "secret" not in whole(record)


def test_mdx():
    record = parsed("a.mdx", MDX)
    assert (record.title, places(record)) == ("Retries", [("", "", 14), ("back-off", "Back off", 19)])
    assert record.sections[0].body.strip() == "See [the queue](queue.mdx). It's `<Kept>` if a < b."
    assert record.sections[1].body == MDX[MDX.index("```jsx") :].rstrip()
    assert links(record) == {("", "queue.mdx")}


@pytest.mark.parametrize(
    "heading",
    [
        "{}",
        "v{} (2024-01-02)",
        "Version {}\n-----------",
        "{} / 2024-01-02\n==================",
        "## [{}] - 2024-01-02",
        "Changes with shop {}      02 Jan 2024",
        "* Noteworthy changes in release {} (2024-01-02) [stable]",
        "shop ({}-1) unstable; urgency=low",
        "Shop {}:",
        "*** Changes in Shop {}",
        "May 23 2024 <ann@example.org> {}",
        "2024-01-02  Ann <ann@example.org>  {}",
    ],
)
def test_a_changelog_has_a_section_for_each_release(heading):
    body = "Python 3.8 is now needed.\n- Version 2.0 of the protocol.\n\nFixes\n~~~~~\n\n  * A crash."
    text = "".join(f"{heading.format(version)}\n\n{body}\n\n" for version in ("1.1.0", "1.0.0"))
    for path in ["NEWS", "CHANGES.rst"] if "\n" in heading else ["NEWS"]:
        newer, older = parsed(path, text).sections
        assert ("1.1.0" in newer.title, "1.0.0" in older.title) == (True, True)
        assert text.split("\n")[older.line - 1] == "Python 3.8 is now needed."
        assert older.body.endswith("A crash.")


@pytest.mark.parametrize("path", ["NEWS.TXT", "NEWS.RST"])
def test_a_releases_date_is_no_release(path):
    record = parsed(path, "News\n====\n\n1.1\n\n2024-01-02\n\n- A.\n\n1.0\n\n- B.")
    assert (record.title, places(record)) == ("News", [("", "", 1), ("11", "1.1", 6), ("10", "1.0", 12)])


def test_links_and_statuses_cross_formats(project):
    pages = "site/modules/ROOT/pages"
    project.track(
        {
            "README.md": "[Guide](docs/guide/a.rst#jitter)",
            "docs/guide/a.rst": RST,
            "docs/guide/queue.rst": "Old\n===\n\nStatus\n------\n\nSuperseded by :doc:`../queue`.\n",
            "docs/queue.txt": "Queue\n=====\n\n.. _limits:\n\nSizes\n-----\n\n:ref:`back-off`\n",
            f"{pages}/a.adoc": ASCIIDOC,
            f"{pages}/queue.adoc": "= Queue\n\n[#limits]\n== Sizes\n",
            "site/modules/admin/pages/setup.adoc": "= Setup\n",
        }
    )

    def reached(document):
        return [link["to"] for link in project.ask("show", document)["links"]["out"]]

    assert reached("README") == ["docs/guide/a.rst#jitter"]
    assert reached("docs/queue.txt") == ["docs/guide/a.rst#back-off"]
    assert reached("docs/guide/a.rst") == [
        "docs/queue.txt",
        "docs/guide/queue.rst",
        "docs/queue.txt#sizes",
        None,
    ]
    assert reached(f"{pages}/a.adoc") == [
        *(
            f"{pages}/a.adoc#back-off",
            "site/modules/admin/pages/setup.adoc",
            f"{pages}/queue.adoc#sizes",
            None,
        )
    ]
    assert project.ask("supersession", "docs/queue.txt")["supersession"] == [
        {"newer": "docs/queue.txt", "older": "docs/guide/queue.rst"}
    ]


def test_only_the_projects_own_prose_is_read(project):
    read = [
        "a.md",
        "a.rst",
        "a.rst.md",
        "a.mdx",
        "NEWS",
        "NEWS.md",
        "pkg/ChangeLog",
        "docs/topics/tests/a.txt",
    ]
    unread = ["a.txt", "docs/requirements.txt", "LICENSE.txt", "tests/data/NEWS", "history.py"]
    unread += [f".{host}/skills/pdks-plan/SKILL.md" for host in ("claude", "agents", "gemini", "config/x")]
    by_content = {
        "design.txt": "Design\n======\n\nneedle",
        "bin/news": "#!/bin/sh\nneedle",
        "HISTORY": b"\0 needle",
    }
    hits = project.track(dict.fromkeys(read + unread, "needle") | by_content).hits("needle")
    assert {hit["conceptId"]: hit["path"] for hit in hits} == {
        "a": "a.md",
        "a.rst": "a.rst.md",
        "./a.rst": "a.rst",
        "NEWS": "NEWS.md",
        "./NEWS": "NEWS",
        **{path: path for path in ("a.mdx", "pkg/ChangeLog", "docs/topics/tests/a.txt", "design.txt")},
    }


def test_a_renamed_file_that_keeps_its_id_gets_its_new_path(project):
    assert project.track({"NEWS": "needle"}).found("needle") == ["NEWS#"]
    assert project.track({"NEWS": None, "NEWS.md": "needle"}).hits("needle")[0]["path"] == "NEWS.md"


def test_an_include_that_matches_nothing_says_so(project):
    run = project.track({"a.txt": "needle"}, include=["*.txt", "doc/**"]).run("search", "needle", "--json")
    assert [hit["id"] for hit in run.json["results"]] == ["a.txt#"]
    assert run.err == f"pdks memory: {run.json['warnings'][0]}\n"
    assert "`doc/**` in `memory.include` matches no document" in run.err
    assert project.run("ingest").err == run.err


def test_of_a_huge_file_the_start_is_read(project, monkeypatch):
    for module in ("corpus", "source"):
        monkeypatch.setattr(f"pdks_memory.documents.{module}.LARGEST_DOCUMENT", 12)
    assert "of NEWS are indexed" in project.track({"NEWS": "café\nlastéé\n"}).run("ingest").err
    assert project.ask("show", "NEWS#")["body"] == "café"


@pytest.mark.parametrize(
    ("path", "text"), [("a.rst", RST), ("a.adoc", ASCIIDOC), ("a.mdx", MDX), ("NEWS", RST)]
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_the_way_a_file_is_saved_changes_nothing(path, text, encoding, newline):
    saved = text.replace("\n", newline).encode(encoding)
    assert parse_document(path, path, saved, MemorySettings()) == parsed(path, text)


SUFFIXES = ["rst", "adoc", "mdx", "txt"]
SCRAPS = [
    "\n",
    "\n\n",
    "Title\n",
    "=====\n",
    "-----\n",
    "== ",
    ".. ",
    "x::",
    "   ",
    ":doc:`",
    "`",
    "<<",
    ">>",
]
SCRAPS += [
    "[[a]]",
    "<A ",
    ">",
    "{",
    "}",
    "import a from",
    "1.0",
    "\f",
    "\u2028",
    ".. _a:",
    "+--+",
    "* ",
    "::",
]


@given(st.sampled_from(SUFFIXES), st.lists(st.sampled_from(SCRAPS), max_size=30).map("".join))
def test_any_text_gives_distinct_sections_that_know_their_lines(suffix, text):
    record = parsed(f"NEWS.{suffix}", f"x\n\n{text}\n\nlast line")
    assert len({section.anchor for section in record.sections}) == len(record.sections)
    for section in (it for it in record.sections if it.body.endswith("last line")):
        assert section.line + section.body.count("\n") == text.count("\n") + 5


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_malformed_file_is_read_to_its_end(suffix):
    runs = [scrap * 10_000 for scrap in ("<A {", "`", ":a", ".. |", "[[", "1.", "xref:", " ", "* ")]
    record = parsed(f"NEWS.{suffix}", "\n\n".join([*runs, "needle"]))
    assert whole(record).endswith("needle")


def test_a_target_with_an_address_leaves_the_rest_of_the_page_readable():
    text = ".. _fees:\n\nFees\n====\n\nSee :ref:`tax` and `the law`_.\n\n.. _the law: https://example.com/\n"
    page = read_rst(text, is_changelog=False)
    assert (page.labels, [target for _, _, target in page.links]) == ([(0, "fees")], ["ref:tax"])
