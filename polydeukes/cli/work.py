"""`pdks ledger start | verify | finish`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from pdks_core.git.repository import Repository
from pdks_core.text import counted, some_of
from polydeukes.cli import output
from polydeukes.cli.output import AsJson

if TYPE_CHECKING:
    from polydeukes.review.work import Tracker

Name = Annotated[str, Argument(metavar="ID", help="The name of the work, such as a ticket's.")]


def start(
    name: Name,
    accept: Annotated[
        list[str] | None,
        Option(
            "--accept", "--check", metavar="COMMAND", help="Must pass. Repeatable. Default: verify.checks."
        ),
    ] = None,
    title: Annotated[str, Option(metavar="TEXT", help="What the work is.")] = "",
    replace: Annotated[bool, Option("--replace", help="Drop the earlier commands. Needs --why.")] = False,
    why: Annotated[str, Option(metavar="TEXT", help="The reason, which the ledger keeps.")] = "",
    as_json: AsJson = False,
) -> None:
    """Record a piece of work with its acceptance commands, or add to them."""
    from polydeukes.config.loading import load_project

    config = None if accept else load_project(Repository.discover(Path.cwd()).root)
    commands = accept or [check.run for check in (config and config.verify.checks) or ()]
    entry = _tracker(name).start(commands, title, replace=replace, why=why)
    _show(
        entry,
        as_json,
        [f"{name} is open. It is done when these pass:", *(f"  {it}" for it in entry["commands"])],
    )


def verify(name: Name, as_json: AsJson = False) -> None:
    """Run its acceptance commands, and record the results against the tree. Exits 1 if one fails."""
    tracker = _tracker(name)
    entry = tracker.verify(lambda command: output.tell(f"Running {command} ..."))
    lines = [
        f"{'passed' if it['passed'] else 'FAILED'}  {it['command']}\n{it['output']}".rstrip()
        for it in entry["results"]
    ]
    if entry["moved"]:
        lines.append(
            f"This run does not count, as it changed the tree: {some_of(entry['moved'])}. Run it again."
        )
    _show(entry, as_json, lines + _notes(tracker, entry))
    raise typer.Exit(0 if entry["passed"] else 1)


def finish(
    name: Name,
    why: Annotated[str, Option(metavar="TEXT", help="For a person: why weakened tests are right.")] = "",
    as_json: AsJson = False,
) -> None:
    """Close the work. Exits 1 unless its commands passed on the present tree, with no test weakened."""
    tracker = _tracker(name)
    entry = tracker.finish(why)
    if isinstance(entry, str):
        output.tell(f"{name} is not done. {entry}")
        raise typer.Exit(1)
    passed = counted(len(tracker.work.terms["commands"]), "command")
    _show(
        entry,
        as_json,
        [f"{name} is done: {passed} passed on tree {entry['tree'][:8]}.", *_notes(tracker, entry)],
    )


def _tracker(name: str) -> "Tracker":
    from polydeukes.review.work import Tracker

    return Tracker(Repository.discover(Path.cwd()), name)


def _notes(tracker: "Tracker", entry: dict[str, Any]) -> list[str]:
    files = some_of(entry["edited"], 10) if entry["edited"] else ""
    edited = [f"the commands name files that were edited since: {files}"] if files else []
    accepted = [
        f"{each}; accepted by {entry['by'] or 'someone'}: {entry['why']}"
        for each in entry.get("weakened", ())
    ]
    return [f"Note: {each}" for each in tracker.work.amendments() + edited + accepted]


def _show(entry: dict[str, Any], as_json: bool, lines: list[str]) -> None:
    if as_json:
        output.show_json(entry)
    else:
        output.show("\n".join(lines))
