"""Read a SARIF 2.1.0 log as claims."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from pdks_core.text import one_line

_SEVERITIES = {"error": "high", "warning": "medium"}


def findings_in_sarif(log: dict[str, Any], root: str) -> list[dict[str, Any]]:
    """Return the log's results as the fields of claims.

    `root` is the project's folder as the tool saw it. Raises ValueError.
    """
    try:
        return [finding for run in log["runs"] for finding in _of_run(run, root)]
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"it is not valid SARIF ({error!r})") from error


def _of_run(run: dict[str, Any], root: str) -> Iterator[dict[str, Any]]:
    if any(invocation.get("executionSuccessful") is False for invocation in run.get("invocations", ())):
        raise ValueError("its SARIF says that the tool failed")
    for result in run["results"]:
        if result.get("suppressions") or result.get("kind", "fail") not in ("fail", "review", "open"):
            continue
        place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
        artifact = place.get("artifactLocation", {})
        if "uri" not in artifact and "index" in artifact:
            artifact = run["artifacts"][artifact["index"]]["location"]
        message = result["message"].get("text") or result["message"].get("markdown") or ""
        yield {
            "title": one_line(": ".join(filter(None, (result.get("ruleId"), message)))) or "(no message)",
            "path": unquote(artifact.get("uri", ".")).removeprefix("file://").removeprefix(f"{root}/"),
            "line": place.get("region", {}).get("startLine", 1),
            "severity": _SEVERITIES.get(result.get("level", "warning"), "low"),
            "explanation": message if len(message) > 150 else "",
        }
