"""List the values of `--format`, one row for each."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from rich.text import Text

from pdks_core.errors import PdksError
from pdks_verify.verdict import Verdict
from polydeukes.reports import terminal, wording
from polydeukes.reports.diffs import FileDiff


@dataclass(frozen=True)
class ReportInput:
    """What a report is rendered from."""

    verdict: Verdict
    show_all: bool = False
    diff: Sequence[FileDiff] | None = None
    """None where the format has no use for it, or this clone lacks the commits."""
    shard: dict[str, Any] | None = None


@dataclass(frozen=True)
class Format:
    """How one format is rendered, and whether it needs the diff."""

    render: Callable[[ReportInput], Text | str]
    shows_diff: bool = False


def _from(module: str) -> Callable[[ReportInput], str]:
    """Return the module's `render`, which is loaded only when it is called."""
    return lambda subject: str(import_module(f"{__package__}.{module}").render(subject))


def json_of(verdict: Verdict) -> dict[str, Any]:
    return {"headline": wording.headline(verdict), **verdict.model_dump(mode="json")}


def _as_json(subject: ReportInput) -> str:
    shard = {"shard": subject.shard} if subject.shard else {}
    return json.dumps(json_of(subject.verdict) | shard, indent=2)


FORMATS = {
    "text": Format(lambda it: terminal.report(it.verdict, show_all=it.show_all)),
    "json": Format(_as_json),
    "markdown": Format(_from("markdown")),
    "sarif": Format(_from("sarif")),
    "html": Format(_from("page"), shows_diff=True),
    "gitlab": Format(_from("code_quality")),
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise PdksError(f"There is no format {name!r}.", f"Use one of: {', '.join(FORMATS)}.")
    return FORMATS[name]
