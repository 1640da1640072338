"""Define `pdks memory add`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from polydeukes.cli import output


def add(
    words: Annotated[list[str] | None, Argument(metavar="TEXT", help="What to know, and why.")] = None,
    paths: Annotated[
        list[Path] | None,
        Option("--path", metavar="FILE", help="What it is about: FILE or FILE::FUNCTION. Repeatable."),
    ] = None,
    finding: Annotated[
        str | None, Option("--from", metavar="FINDING", help="Make it from a fixed or dismissed finding.")
    ] = None,
    anyway: Annotated[bool, Option("--anyway", help="Add it though another says much the same.")] = False,
    as_json: output.AsJson = False,
) -> None:
    """Write a lesson into .lessons/. An agent is told it when it first edits one of its files."""
    from polydeukes.config.discovery import project_root
    from polydeukes.lessons.adding import LessonRequest, add_lesson

    asked = LessonRequest(" ".join(words or ()), paths or (), finding, anyway)
    added = add_lesson(Path(project_root(os.getcwd())), asked)
    if as_json:
        output.show_json(added.data())
    else:
        output.show(added.text())
