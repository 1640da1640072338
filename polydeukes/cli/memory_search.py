"""Run `pdks memory search`. Agents ask often, so its usual forms do without typer."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pdks_core.errors import PdksError
from pdks_core.redaction import Redactor
from pdks_core.text import for_log
from pdks_memory import text_forms
from pdks_memory.text_forms import Json
from polydeukes.cli import interrupts
from polydeukes.config.discovery import project_root

if TYPE_CHECKING:
    from polydeukes.precedent.memory import Memory


class SearchRequest(NamedTuple):
    """What the command line asks for."""

    query: str
    limit: int | None
    as_json: bool
    semantic: bool | None = None


def read_request(words: list[str]) -> SearchRequest | None:
    """Return the request, or None for a form that is left to typer, such as `--help` or a mistake."""
    query, limit, as_json = [], None, False
    # The SDKs send `QUERY --json [--limit N]` with no `--`, also when the query is `--help`.
    if words[1:] == ["--json"] or (len(words) == 4 and words[1:3] == ["--json", "--limit"]):
        words = [*words[1:], "--", words[0]]
    remaining = iter(words)
    for word in remaining:
        if word == "--json":
            as_json = True
        elif word == "--limit":
            try:
                limit = int(next(remaining, ""))
            except ValueError:
                return None
        elif word == "--":
            query += list(remaining)
        elif word.startswith("-"):
            return None
        else:
            query.append(word)
    return SearchRequest(" ".join(query), limit, as_json) if query else None


def run(request: SearchRequest) -> int:
    with interrupts.obeyed(), project_memory() as memory:
        answer = memory.search(request.query, request.limit, semantic=request.semantic)
    print_answer(answer, request.as_json, partial(text_forms.search, for_people=sys.stdout.isatty()))
    return 0


@contextmanager
def project_memory() -> Iterator["Memory"]:
    from polydeukes.precedent.memory import Memory

    try:
        yield Memory(Path(project_root(os.getcwd())), _tell)
    except PdksError as error:
        # Callers of these commands look for this prefix.
        _tell(Redactor(os.environ)(f"pdks memory: {error}"))
        sys.exit(2)


def print_answer(answer: Json, as_json: bool, as_text: Callable[[Json], Iterable[str]]) -> None:
    text = json.dumps(answer, separators=(",", ":")) if as_json else "\n".join(as_text(answer))
    print(for_log(text), flush=True)


def _tell(message: str) -> None:
    print(for_log(message), file=sys.stderr, flush=True)
