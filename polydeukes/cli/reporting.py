"""Send a verdict where the flags ask, in the form that they ask for."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from pdks_core.errors import PdksError
from pdks_core.git.repository import Repository
from polydeukes.cli import output

if TYPE_CHECKING:
    from pdks_verify.verdict import Verdict

EXIT_CODES = {"attested": 0, "refuted": 1, "inconclusive": 2}

FormatName = Annotated[
    str | None,
    Option("--format", metavar="FORM", help="text (the default), json, markdown, sarif, html or gitlab."),
]
OutputFile = Annotated[Path | None, Option("--output", metavar="FILE", help="Write the report here.")]
ShowAll = Annotated[bool, Option("--all", help="Show rebutted and dismissed findings too.")]


class Outlet:
    """The destination and format of a verdict.

    It is made before the run, so that a mistyped flag costs no time.
    """

    def __init__(self, format_name: str, file: Path | None, show_all: bool) -> None:
        from polydeukes.reports.formats import format_named

        if file and (file.is_dir() or not file.parent.is_dir()):
            raise PdksError(f"Cannot write {file}.", "Name a file in a folder that exists.")
        self._format, self._file, self._show_all = format_named(format_name), file, show_all

    def deliver(self, verdict: "Verdict", shard: dict[str, Any] | None = None) -> int:
        """Return the exit code."""
        from polydeukes.reports.diffs import judged_diff
        from polydeukes.reports.formats import ReportInput

        diff = None
        if self._format.shows_diff:
            with suppress(PdksError):
                diff = judged_diff(Repository.discover(Path.cwd()), verdict)
        report = self._format.render(ReportInput(verdict, self._show_all, diff, shard))
        if self._file:
            output.save(report, self._file)
            output.tell(f"{verdict.verdict}: the report is in {self._file}")
        else:
            output.show(report)
        return EXIT_CODES[verdict.verdict]
