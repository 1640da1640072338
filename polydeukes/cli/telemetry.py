"""Define `pdks log` and `pdks gain`."""

import json
import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pdks_core.errors import PdksError
from pdks_core.sections import nearest
from pdks_core.telemetry import OUTCOMES, Log, LogRow
from pdks_core.text import counted, one_line
from pdks_covenant.policy import Policy
from polydeukes.cli import output
from polydeukes.cli.output import AsJson
from polydeukes.config.compiled import log_of
from polydeukes.config.discovery import find_name, project_root

LogPath = Annotated[str | None, Option("--telemetry-path", metavar="PATH", help="Read this log.")]
_MOST_SHOWN = 10
_COLUMNS = {
    "blocked": "blocked",
    "asked": "asked",
    "advised": "advised",
    "witnessed": "overridden",
    "passed": "passed",
    "skipped": "skipped",
}


def log(
    count: Annotated[int, Option("-n", metavar="N", min=0, help="How many rows; 0 for all.")] = 20,
    rule: Annotated[str | None, Option(metavar="ID", help="Only this rule's rows.")] = None,
    outcome: Annotated[list[str] | None, Option(metavar="WORD", help=f"Only {', '.join(OUTCOMES)}.")] = None,
    path: LogPath = None,
    as_json: AsJson = False,
) -> None:
    """Show the latest judgments, oldest first."""
    for word in set(outcome or ()) - set(OUTCOMES):
        raise PdksError(f"There is no outcome `{word}`.", nearest(word, list(OUTCOMES), "outcomes"))
    rows = _open(path)[0].newest_first()
    wanted = (row for row in rows if rule in (None, row.label) and row.outcome in (outcome or OUTCOMES))
    chosen = list(islice(wanted, count or None))[::-1]
    if as_json:
        output.show_json([_row_data(row) for row in chosen])
    else:
        table = [[row.at, row.outcome, row.label, row.subject, one_line(_detail(row), 100)] for row in chosen]
        output.show(output.columns(table) or "No judgment is logged yet.")


def gain(path: LogPath = None, as_json: AsJson = False) -> None:
    """Show how often each rule matched, and how the memory was used."""
    from pdks_core.redaction import Redactor
    from pdks_memory import usage
    from polydeukes.checking.gain import gain

    found, policy = _open(path)
    result = gain(found.newest_first(), policy)
    searches = usage.UsageLog(Path(project_root(os.getcwd())), Redactor(os.environ))
    try:
        result["memory"] = usage.summary(searches.newest_first())
    except OSError as error:
        raise PdksError(
            f"Cannot read {usage.LOG_FILE}: {error.strerror}.", "Allow it, or delete it."
        ) from None
    if as_json:
        return output.show_json(result)
    has_asked = any(each["asked"] for each in result["rules"])
    columns = {outcome: title for outcome, title in _COLUMNS.items() if has_asked or outcome != "asked"}
    table = [["rule", "level", *columns.values(), "last fired"]]
    for each in result["rules"]:
        counts = (f"{each[outcome]:,}" for outcome in columns)
        table.append([each["rule"], each["enforce"], *counts, (each["lastFired"] or "never")[:10]])
    output.show(f"Since {result['since'][:10]}" if result["since"] else "No judgment is logged yet.")
    if result["rules"]:
        output.show(output.columns(table))
    for key, meaning in (
        ("neverFired", "Never fired"),
        ("neverJudged", "Never even judged, so check the scope"),
    ):
        if result[key] and result["since"]:
            output.show(f"{meaning}: {', '.join(result[key])}")
    return _show_memory_use(result["memory"])


def _show_memory_use(use: dict[str, Any]) -> None:
    if use["searches"]:
        output.show(
            f"\nMemory was asked {counted(use['searches'], 'time')}; {use['foundNothing']:,} found nothing"
        )
    for key, heading in (
        ("misses", "Found nothing"),
        ("cited", "Cited by findings"),
        ("found", "Found most"),
    ):
        if rows := [
            [f"  {row['count']:,}", one_line(row.get("id") or row["query"], 100)] for row in use[key]
        ]:
            output.show(f"{heading}:\n{output.columns(rows[:_MOST_SHOWN])}")


def _open(path: str | None) -> tuple[Log, Policy | None]:
    from polydeukes.config.loading import load

    root, policy = project_root(os.getcwd()), None
    try:
        policy = load(root).policy if find_name(root) else None
    except PdksError as error:
        output.tell(f"warning: {error}")
    return log_of(root, path, policy), policy


def _row_data(row: LogRow) -> dict[str, Any]:
    data = {"time": row.at, "outcome": row.outcome, "rule": row.label, "subject": row.subject}
    with suppress(ValueError):
        if isinstance(relations := json.loads(row.detail), list):
            return {**data, "reason": None, "relations": relations}
    return {**data, "reason": row.detail or None, "relations": []}


def _detail(row: LogRow) -> str:
    try:
        first = _row_data(row)["relations"][0]
        return f"{first['witnesses'][0]['value']}" + (
            f" (+{first['total'] - 1})" if first["total"] > 1 else ""
        )
    except (LookupError, TypeError):
        return row.detail
