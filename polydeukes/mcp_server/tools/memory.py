"""Define the `memory_search`, `memory_show` and `memory_precedent` tools."""

from pathlib import Path

from pydantic import Field

from pdks_core.errors import PdksError
from pdks_core.sections import ConfigSection
from pdks_memory import text_forms
from polydeukes.mcp_server.tool import Answer, FilePath, McpTool, Query, Revision, in_a_thread
from polydeukes.precedent.memory import Memory


class Limited(ConfigSection):
    limit: int = Field(8, ge=1, le=30, description="How many results.")


class MemorySearchArguments(Limited):
    query: Query = Field(min_length=1, description="A question, words or code.")


class Wanted(ConfigSection):
    id: Query = Field(min_length=1, description="A document's id or a section's, as a search gave it.")


class MemoryPrecedentArguments(Limited):
    query: Query = Field("", description="A question, words or code.")
    paths: list[FilePath] = Field([], max_length=50, description="Files, from the project's root.")
    base: Revision = Field("", description="For the present change: compare with this revision.")


def _search(root: Path, asked: MemorySearchArguments) -> Answer:
    found = Memory(root).search(asked.query, asked.limit)
    lines = text_forms.search(found, for_people=True) if found["results"] else ["No document matches."]
    return Answer("\n".join([*found.get("warnings", ()), *lines]), found)


def _show(root: Path, asked: Wanted) -> Answer:
    found = Memory(root).show(asked.id)
    return Answer("\n".join(text_forms.show(found)), found)


def _precedent(root: Path, asked: MemoryPrecedentArguments) -> Answer:
    if sum(map(bool, (asked.query, asked.paths, asked.base))) > 1:
        raise PdksError("It takes one question.", "Give query, or paths, or base, or nothing.")
    known = Memory(root).precedents(asked.limit)
    if asked.query:
        found = known.for_query(asked.query)
    elif asked.paths:
        found = known.for_files([root / path for path in asked.paths])
    else:
        found = known.for_change(asked.base or None)
    return Answer("\n".join(text_forms.precedent(found, for_people=True)) or "No precedent was found.", found)


SEARCH = McpTool(
    "memory_search",
    "Find the sections of this project's own documents (decisions, designs, guides) that best answer a "
    "query. Each result says whether it is stale or superseded. Read one in full with memory_show.",
    MemorySearchArguments,
    in_a_thread(_search),
)
SHOW = McpTool(
    "memory_show",
    "Read one of this project's documents, or one section of it, with its links. A long document is cut "
    "short: ask for its sections.",
    Wanted,
    in_a_thread(_show),
)
PRECEDENT = McpTool(
    "memory_precedent",
    "Find what this project has already learnt about some code: documents, earlier findings, dismissals and "
    "commits. Ask before you change it. Give query or paths; with neither, it asks about the present "
    "change.",
    MemoryPrecedentArguments,
    in_a_thread(_precedent),
)
