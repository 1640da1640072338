"""Define `pdks memory`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pdks_core.errors import PdksError
from pdks_memory import text_forms
from polydeukes.cli import lessons, memory_search, output
from polydeukes.cli.memory_search import SearchRequest, print_answer, project_memory

app = typer.Typer(help="Search the project's documents, findings and fixes.", no_args_is_help=True)
app.command()(lessons.add)

AsJson = Annotated[bool, Option("--json", help="Print one line of JSON.")]


@app.command()
def ingest(rebuild: Annotated[bool, Option("--rebuild", help="Read every file again.")] = False) -> None:
    """Bring the index up to date. The other commands also do so by themselves."""
    from pdks_memory.index.store import INDEX_FILE

    with project_memory() as memory:
        count = memory.ingest(rebuild=rebuild)
    output.show(f"indexed {count} document{'' if count == 1 else 's'} into {INDEX_FILE}")


@app.command(context_settings={"ignore_unknown_options": True})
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
    memory_search.run(SearchRequest(" ".join(words), limit, as_json, semantic))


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
    """Find documents, past findings, dismissals and commits."""
    with project_memory() as memory:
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
        print_answer(answer, as_json, partial(text_forms.precedent, for_people=sys.stdout.isatty()))
    else:
        output.tell("No precedent was found.")
    if "note" in answer:
        output.tell(answer["note"])


@app.command()
def show(
    wanted: Annotated[str, Argument(metavar="ID", help="A document's id, or a section's.")],
    as_json: AsJson = False,
) -> None:
    """Show a document or a section, with its links."""
    with project_memory() as memory:
        print_answer(memory.show(wanted), as_json, text_forms.show)


@app.command()
def lint(as_json: AsJson = False) -> None:
    """List broken links and other faults. Exits 1 if there is one."""
    with project_memory() as memory:
        answer = memory.lint()
    print_answer(answer, as_json, text_forms.lint)
    raise typer.Exit(1 if answer["violations"] else 0)


@app.command()
def stats(as_json: AsJson = False) -> None:
    """Count documents, sections and links."""
    with project_memory() as memory:
        print_answer(memory.stats(), as_json, text_forms.stats)


@app.command()
def obligations(
    key: Annotated[str, Argument(help="A ticket, or another key.")], as_json: AsJson = False
) -> None:
    """List what the documents leave to be done under a key."""
    with project_memory() as memory:
        print_answer(memory.obligations(key), as_json, text_forms.obligations)


@app.command()
def supersession(
    document: Annotated[str, Argument(metavar="ID", help="A document's id.")], as_json: AsJson = False
) -> None:
    """List the documents that replaced this one, and those that it replaced."""
    with project_memory() as memory:
        print_answer(memory.supersession(document), as_json, text_forms.supersession)
