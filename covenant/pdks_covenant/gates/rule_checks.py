"""Run the checks of rules."""

import os
import posixpath
import time
from typing import Any

from pdks_covenant.gates.matching import matching
from pdks_covenant.gates.placeholders import filled_command
from pdks_covenant.gates.running import failure_of

Data = dict[str, Any]
_CHECK_SECONDS = 300


def check_rules(
    rules: list[Data], runners: list[list[Any]], root: str, seconds: float = float("inf")
) -> list[str]:
    """Run the rules' checks, and return the failures.

    Checks with the same command share a launch; if that fails, each runs alone.
    """
    deadline = time.monotonic() + seconds
    groups: dict[str, list[Data]] = {}
    for rule in (rule for rule in rules if rule["check"]):
        groups.setdefault(ascii(filled_command(_runner(rule, runners), _own_values(rule).get)), []).append(
            rule
        )
    outcomes: dict[str, str | None] = {}

    def launch(group: list[Data]) -> str | None:
        argv, variables = command_for(group, runners)
        key = ascii((argv, variables))
        if key not in outcomes:
            outcomes[key] = failure_of(
                argv, root, max(min(_CHECK_SECONDS, deadline - time.monotonic()), 0), variables
            )
        return outcomes[key]

    failures = []
    for group in groups.values():
        if together := launch(group):
            alone = [(rule, launch([rule])) for rule in group]
            failures += [pair for pair in alone if pair[1]] or [(rule, together) for rule in group]
    return [f"{rule['id']} ({rule['check']}): {rule['description']}\n{failure}" for rule, failure in failures]


def _runner(rule: Data, runners: list[list[Any]]) -> list[str]:
    found = next((argv for regex, argv in runners if matching([regex], [rule["check"]])), None)
    return list(found or [f".{os.sep}{{file}}"])


def _own_values(rule: Data) -> dict[str, str]:
    name = "".join(filter(str.isalnum, rule["id"]))
    return {
        "file": rule["check"],
        "dir": f"./{posixpath.dirname(rule['check'])}",
        "id": rule["id"],
        "name": name,
    }


def command_for(group: list[Data], runners: list[list[Any]]) -> tuple[list[str], dict[str, str]]:
    values = list(map(_own_values, group))
    many = {f"{key}s": list(dict.fromkeys(each[key] for each in values)) for key in ("file", "dir", "name")}
    argv, variables = filled_command(
        _runner(group[0], runners), {**values[0], "names": "|".join(many["names"])}.get
    )
    return [
        each for word in argv for each in (many[word[1:-1]] if word in ("{files}", "{dirs}") else [word])
    ], variables
