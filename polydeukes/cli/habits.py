"""Define `pdks habits`."""

import os
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from polydeukes.cli import output
from polydeukes.cli.output import AsJson
from polydeukes.config.discovery import project_root

app = typer.Typer(
    help="Find the rules that a team already follows, in its agents' journals.", no_args_is_help=True
)

Journals = Annotated[
    list[Path] | None,
    Option("--journals", metavar="DIR", help="Read these, and not the agents' own folders. Repeatable."),
]
ProjectName = Annotated[
    str | None, Option("--project", metavar="NAME", help="A project's folder or name. Default: this one.")
]


@app.command()
def audit(
    journals: Journals = None,
    project: ProjectName = None,
    every: Annotated[bool, Option("--all", help="Every project in the journals.")] = False,
    borrowed: Annotated[bool, Option("--borrowed", help="Also the rules that other projects keep.")] = False,
    show: Annotated[
        str | None,
        Option(
            metavar="FIGURE",
            help="The records behind a step, a rule, sessions, runs, calls or verifications.",
        ),
    ] = None,
    correct: Annotated[
        list[str] | None, Option(metavar="COMMAND", help="Count this as a verification from now on.")
    ] = None,
    discount: Annotated[
        list[str] | None, Option(metavar="COMMAND", help="Do not count this as one from now on.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the consequential steps that repeat, and the rules that this project's history supports."""
    from polydeukes.habits import auditing, proposing, text_forms
    from polydeukes.habits.projects import Library

    library = Library(_root(), journals or ())
    chosen = library.chosen(project)
    if correct or discount:
        proposing.correct(library.root, correct or [], discount or [])
        output.tell("The config's `habits` has the correction.")
        for pattern in (it for it in correct or () if not library.has_run(chosen, it)):
            fix = "If that is a slip, take it out of the config's `habits.verify`."
            output.tell(f"warning: no command in the journals starts with `{pattern}`. {fix}")
    if show is not None:
        _print(auditing.show(library, chosen, show), as_json, text_forms.shown)
        return
    is_elsewhere = journals and chosen not in library.projects
    projects = library.projects if (every or is_elsewhere) and library.projects else [chosen]
    _print(auditing.audit(library, projects, with_borrowed=borrowed), as_json, text_forms.audit)


@app.command()
def replay(
    rule: Annotated[str, Argument(help="A habit's name, mined or not, or the id of a rule in the config.")],
    journals: Journals = None,
    project: Annotated[
        str | None, Option("--project", metavar="NAME", help="Only this project. Default: each one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score a rule against each project's history."""
    from polydeukes.habits import replaying, text_forms
    from polydeukes.habits.projects import Library

    library = Library(_root(), journals or ())
    projects = [library.chosen(project)] if project or not library.projects else library.projects
    _print(replaying.replay(library, rule, projects), as_json, text_forms.replay)


@app.command()
def propose(
    step: Annotated[list[str], Argument(metavar="STEP", help="Such as `git push`.")],
    journals: Journals = None,
    project: ProjectName = None,
    at_once: Annotated[bool, Option("--adopt", help="Also add it to the config.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a step's workflow and its rules, with their evidence. Exits 1 if there is nothing to propose."""
    from polydeukes.habits import proposing, text_forms
    from polydeukes.habits.projects import Library

    library = Library(_root(), journals or ())
    answer = proposing.propose(library, library.chosen(project), " ".join(step))
    _print(answer, as_json, text_forms.proposal)
    if answer["workflow"] is None:
        raise typer.Exit(1)
    if at_once:
        adopt([answer["file"]])
    else:
        output.tell(f"To have the hooks advise by it: pdks habits adopt {shlex.quote(answer['step'])}")


@app.command()
def adopt(
    proposal: Annotated[list[str], Argument(metavar="STEP|FILE", help="The name of the proposal.")],
) -> None:
    """Check a proposal's every path again, and add it to the config. Exits 1 if it is refused."""
    from polydeukes.habits import proposing

    workflow, paths, refusal = proposing.adopt(_root(), " ".join(proposal))
    if refusal:
        output.tell(f"{workflow.id} is refused. {refusal}")
        raise typer.Exit(1)
    output.tell(f"Adopted {workflow.id}, whose {paths} paths keep its rules. It is in the config's `habits`.")


@app.command()
def suggest(
    steps: Annotated[
        list[str] | None,
        Argument(metavar="[COMMAND]...", help="The commands that have run. Default: the latest run."),
    ] = None,
    journals: Journals = None,
    as_json: AsJson = False,
) -> None:
    """Name the workflow that the present steps lie inside, and its next step. Silent when unsure."""
    from polydeukes.habits import suggesting

    answer = suggesting.suggest(_root(), steps or None, journals or ())
    if as_json:
        output.show_json(answer)
    else:
        (output.show if answer["matches"] else output.tell)(answer["text"])


def _root() -> Path:
    return Path(project_root(os.getcwd()))


def _print(answer: dict[str, Any], as_json: bool, as_text: Callable[[dict[str, Any]], Iterable[str]]) -> None:
    if as_json:
        output.show_json(answer)
    else:
        output.show("\n".join(as_text(answer)).strip())
