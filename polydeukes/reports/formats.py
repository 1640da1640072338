"""One row per `--format`."""

import json
from collections.abc import Callable

from rich.text import Text

from pdks_verify.verdict import Verdict
from polydeukes.reports import terminal

FORMATS: dict[str, Callable[[Verdict, bool], Text | str]] = {
    "text": lambda verdict, show_all: terminal.report(verdict, show_all=show_all),
    "json": lambda verdict, show_all: json.dumps(verdict.model_dump(mode="json"), indent=2),
}
