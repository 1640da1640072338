"""Show each command's JSON as lines of text. Scripts read these, so their columns are fixed."""

import re
from collections.abc import Iterator
from typing import Any

from pdks_core.text import squash

Json = dict[str, Any]


def search(answer: Json, *, for_people: bool) -> Iterator[str]:
    yield _dated(answer)
    for hit in answer["results"]:
        notes = [hit["status"], "stale"] if hit["stale"] else [hit["status"]]
        if hit["supersededBy"]:
            notes.append(f"superseded by {' '.join(hit['supersededBy'])}")
        row = _row("\t", hit["id"], hit["matchPath"], ", ".join(notes), hit["trust"], _heading(hit))
        yield row + ("\n    " if for_people else "\t") + hit["passage"]


def precedent(answer: Json, *, for_people: bool) -> Iterator[str]:
    for result in answer["results"]:
        row = _row("\t", result["kind"], result["id"], result["path"], result["title"])
        yield row + ("\n    " if for_people else "\t") + precedent_text(result)


def precedent_text(result: Json) -> str:
    """Return the passage, after why it is shown and a warning if its document no longer holds."""
    why = f"({squash(result['why'])}) " if "why" in result else ""
    if successors := result.get("supersededBy"):
        return f"{why}(Superseded by {', '.join(successors)}.) {result['passage']}"
    if result.get("stale"):
        return f"(Stale: its code is gone.) {result['passage']}"
    warning = "(Deprecated.) " if result.get("status") == "deprecated" else ""
    return f"{why}{warning}{result['passage']}"


def show(answer: Json) -> Iterator[str]:
    if "sections" in answer:
        blocks = [
            f"# {answer['title']}",
            *(_section(section, answer["title"]) for section in answer["sections"]),
        ]
    else:
        blocks = [f"# {_heading(answer)}", _without_title(answer["body"], answer["docTitle"])]
    links = [
        *(_row("  ", "out", link["from"], link["target"], _arrow(link)) for link in answer["links"]["out"]),
        *(_row("  ", "in", link["from"], _arrow(link)) for link in answer["links"]["in"]),
    ]
    for title, lines in (("links", links), ("related", answer.get("related"))):
        if lines:
            blocks.append("\n".join([f"## {title}", "", *lines]))
    yield "\n\n".join(filter(None, blocks))


def lint(answer: Json) -> Iterator[str]:
    yield _dated(answer)
    yield from (_row("  ", *violation.values()) for violation in answer["violations"])


def stats(answer: Json) -> Iterator[str]:
    yield from (f"{name}  {answer[name]}" for name in ("documents", "sections", "links", "unresolved"))
    yield f"isolated  {answer['isolated']}/{answer['documents']}"


def obligations(answer: Json) -> Iterator[str]:
    yield _dated(answer)
    for row in answer["obligations"]:
        yield _row("\t", row["sectionId"], row["text"].strip().partition("\n")[0])


def supersession(answer: Json) -> Iterator[str]:
    yield _dated(answer)
    yield from (_row("\t", pair["newer"], pair["older"]) for pair in answer["supersession"])


def _dated(answer: Json) -> str:
    return f"# ingested at {answer['ingestedAt']}"


def _row(separator: str, *cells: str) -> str:
    return separator.join(re.sub(r"[\t\n]", " ", cell) for cell in cells)


def _heading(section: Json) -> str:
    return " \u203a ".join(filter(None, (section["docTitle"], section["sectionTitle"])))


def _arrow(link: Json) -> str:
    return f"→ {link['to'] or 'unresolved'}"


def _section(section: Json, document_title: str) -> str:
    if section["id"].endswith("#"):
        return _without_title(section["body"], document_title)
    return f"## {section['title']}\n\n{section['body']}".rstrip()


def _without_title(body: str, title: str) -> str:
    first, _, rest = body.partition("\n")
    return rest.lstrip("\n") if squash(first) == squash(f"# {title}") else body
