"""Define `pdks memory`."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperCommand

from pdks_core.errors import PdksError
from pdks_core.redaction import Redactor
from pdks_memory import text_forms
from pdks_memory.text_forms import Json
from polydeukes.cli import lessons, output

if TYPE_CHECKING:
    from polydeukes.precedent.memory import Memory

app = typer.Typer(help="Search the project's documents, findings and fixes.", no_args_is_help=True)
app.command()(lessons.add)

AsJson = Annotated[bool, Option("--json", help="Print one line of JSON.")]


class _AnyQuery(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Read the first word as the query.

        The SDKs send `QUERY --json [--limit N]` with no `--`, also when the query is `--help`.
        """
        if args[1:] == ["--json"] or (len(args) == 4 and args[1:3] == ["--json", "--limit"]):
            args = [*args[1:], "--", args[0]]
        return super().parse_args(ctx, args)


@app.command()
def ingest(rebuild: Annotated[bool, Option("--rebuild", help="Read every file again.")] = False) -> None:
    """Bring the index up to date. The other commands also do so by themselves."""
    from pdks_memory.index.store import INDEX_FILE

    with _memory() as memory:
        count = memory.ingest(rebuild=rebuild)
    output.show(f"indexed {count} document{'' if count == 1 else 's'} into {INDEX_FILE}")


@app.command(cls=_AnyQuery, context_settings={"ignore_unknown_options": True})
def search(
    words: Annotated[list[str], Argument(metavar="QUERY", help="Any text: a question, words or code.")],
    limit: Annotated[int | None, Option("--limit", help="How many sections; 20 if not given.")] = None,
    semantic: Annotated[
        bool | None,
        Option("--semantic/--lexical", help="Rank with models or without, whatever the config says."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find the sections that best answer a query."""
    with _memory() as memory:
        answer = memory.search(" ".join(words), limit, semantic=semantic)
    _print(answer, as_json, partial(text_forms.search, for_people=sys.stdout.isatty()))


@app.command(context_settings={"ignore_unknown_options": True})
def precedent(
    words: Annotated[list[str] | None, Argument(metavar="[QUERY]", help="Any text.")] = None,
    paths: Annotated[
        list[Path] | None, Option("--path", metavar="FILE", help="Ask about this file. Repeatable.")
    ] = None,
    diff: Annotated[
        bool, Option("--diff", help="Ask about the change that `pdks verify` would check.")
    ] = False,
    base: Annotated[str | None, Option(metavar="REF", help="With --diff: compare with this.")] = None,
    limit: Annotated[int | None, Option("--limit", help="How many records; 10 if not given.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find documents, past findings, dismissals and fix commits."""
    with _memory() as memory:
        if sum(map(bool, (words, paths, diff))) != 1:
            raise PdksError("It takes exactly one question.", "Give a QUERY, or --path FILE, or --diff.")
        if base is not None and not diff:
            raise PdksError("--base only goes with --diff.", "Remove it.")
        known = memory.precedents(limit)
        if words:
            answer = known.for_query(" ".join(words))
        else:
            answer = known.for_files(paths) if paths else known.for_change(base)
    if answer["results"] or as_json:
        _print(answer, as_json, partial(text_forms.precedent, for_people=sys.stdout.isatty()))
    else:
        output.tell("No precedent was found.")


@app.command()
def show(
    wanted: Annotated[str, Argument(metavar="ID", help="A document's id, or a section's.")],
    as_json: AsJson = False,
) -> None:
    """Show a document or a section, with its links."""
    with _memory() as memory:
        _print(memory.show(wanted), as_json, text_forms.show)


@app.command()
def lint(as_json: AsJson = False) -> None:
    """List broken links and other faults. Exits 1 if there is one."""
    with _memory() as memory:
        answer = memory.lint()
    _print(answer, as_json, text_forms.lint)
    raise typer.Exit(1 if answer["violations"] else 0)


@app.command()
def stats(as_json: AsJson = False) -> None:
    """Count documents, sections and links."""
    with _memory() as memory:
        _print(memory.stats(), as_json, text_forms.stats)


@app.command()
def obligations(
    key: Annotated[str, Argument(help="A ticket, or another key.")], as_json: AsJson = False
) -> None:
    """List what the documents leave to be done under a key."""
    with _memory() as memory:
        _print(memory.obligations(key), as_json, text_forms.obligations)


@app.command()
def supersession(
    document: Annotated[str, Argument(metavar="ID", help="A document's id.")], as_json: AsJson = False
) -> None:
    """List the documents that replaced this one, and those that it replaced."""
    with _memory() as memory:
        _print(memory.supersession(document), as_json, text_forms.supersession)


@contextmanager
def _memory() -> Iterator["Memory"]:
    from polydeukes.config.discovery import project_root
    from polydeukes.precedent.memory import Memory

    try:
        yield Memory(Path(project_root(os.getcwd())), output.tell)
    except PdksError as error:
        # Callers of these commands look for this prefix.
        output.tell(Redactor(os.environ)(f"pdks memory: {error}"))
        raise typer.Exit(2) from None


def _print(answer: Json, as_json: bool, as_text: Callable[[Json], Iterable[str]]) -> None:
    output.show(json.dumps(answer, separators=(",", ":")) if as_json else "\n".join(as_text(answer)))
