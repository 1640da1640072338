"""The entry point, and the one door through which every failure leaves."""

import io
import os
import signal
import sys
import tempfile
import traceback
from typing import Annotated

import typer

from pdks_core.errors import PdksError
from pdks_core.redaction import Redactor
from polydeukes.cli import ledger, output, verify

_UNUSABLE, _INTERRUPTED = 2, 130

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(verify.app, name="verify")
app.add_typer(ledger.app, name="ledger")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        output.show(f"pdks {version('polydeukes')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Code review whose findings block only with a proof that anyone can run."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Ended like Ctrl-C, a run still stops its children and removes its copies.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        app(prog_name="pdks")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except Exception as error:
        # Python's own status for a crash is 1, which here would mean "refuted".
        output.tell(Redactor(os.environ)(f"pdks: {_explain(error)}"))
        sys.exit(_UNUSABLE)


def _explain(error: Exception) -> str:
    if isinstance(error, PdksError | OSError):
        return str(error)
    with tempfile.NamedTemporaryFile(
        "w", prefix="pdks-crash-", suffix=".log", delete=False, errors="replace"
    ) as log:
        log.write(Redactor(os.environ)("".join(traceback.format_exception(error))))
    return f"This is a bug in pdks ({type(error).__name__}: {error}). Please report it with {log.name}."
