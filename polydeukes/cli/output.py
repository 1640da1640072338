"""Print results to stdout, and progress and errors to stderr."""

import json
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.console import Console
from rich.text import Text
from typer import Option

from pdks_core.errors import PdksError
from pdks_core.text import for_log, for_terminal, one_line
from polydeukes.tables import columns as columns

if TYPE_CHECKING:
    from pdks_verify.protocols import Progress

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def show(result: Text | str) -> None:
    if isinstance(result, str) or for_log(result.plain) != result.plain:
        print(for_log(str(result)), flush=True)
    else:
        Console(soft_wrap=True).print(result)


def show_json(data: object) -> None:
    show(json.dumps(data, indent=2))


def tell(message: str) -> None:
    print(for_log(message), file=sys.stderr, flush=True)


def save(result: Text | str, path: Path) -> None:
    try:
        path.write_text(f"{result}\n", encoding="utf-8")
    except OSError as error:
        raise PdksError(
            f"Cannot write {path}: {error.strerror}.", "The verdict is in `pdks ledger list`."
        ) from None


class _Log:
    def working(self, task: str) -> AbstractContextManager[object]:
        tell(f"{one_line(task)} ...")
        return nullcontext()

    def say(self, message: str) -> None:
        tell(message)


class _Spinners:
    def __init__(self) -> None:
        from rich import progress

        description = progress.TextColumn("{task.description}", markup=False)
        parts = (progress.SpinnerColumn(), description, progress.TimeElapsedColumn())
        self.display = progress.Progress(*parts, console=Console(stderr=True), transient=True)

    @contextmanager
    def working(self, task: str) -> Iterator[None]:
        row = self.display.add_task(for_terminal(one_line(task, 100)), total=None)
        try:
            yield
        finally:
            self.display.remove_task(row)

    def say(self, message: str) -> None:
        self.display.console.print(Text(for_terminal(message), "dim"))


@contextmanager
def live_progress() -> Iterator["Progress"]:
    if not sys.stderr.isatty():
        yield _Log()
        return
    spinners = _Spinners()
    with spinners.display:
        yield spinners
