"""Read and validate `ai/rules/*.yaml`."""

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pdks_core.errors import PdksError
from pdks_core.text import squash
from pdks_core.yaml12 import parse_yaml
from pdks_covenant.gates.config.patterns import glob_regex

Data = dict[str, Any]


class InvalidRulesError(PdksError):
    """A file of rules is malformed."""


def read_rules(
    texts: Mapping[str, str | None], exists: Callable[[str], bool] = lambda path: True
) -> list[Data]:
    """Return the rules, ordered by id. Those of `retired.yaml` never apply, but their ids stay taken."""
    rules, problems, taken = [], list[str](), dict[str, str]()
    for path, text in texts.items():
        is_retired = path.endswith("/retired.yaml")
        for where, rule in _entries(path, text, problems):
            name = rule.get("id")
            found = list(_problems(rule, is_retired, exists))
            found += [f"its id is already used at {taken[str(name)]}"] if str(name) in taken and name else []
            taken.setdefault(str(name), where)
            problems += [f"{where}: {name or 'a rule'}: {problem}." for problem in found]
            if not found and not is_retired:
                scope = rule.get("scope") or []
                globs = list(map(glob_regex, [scope] if isinstance(scope, str) else scope))
                rules.append(
                    {
                        "id": str(name),
                        "description": squash(rule["description"]),
                        "scope": globs,
                        "check": rule.get("check"),
                    }
                )
    if problems:
        raise InvalidRulesError("\n".join(problems))
    return sorted(rules, key=lambda rule: str(rule["id"]))


def _entries(path: str, text: str | None, problems: list[str]) -> Iterator[tuple[str, Data]]:
    try:
        if text is None:
            raise PdksError(f"{path} is not text.", "Save it as UTF-8.")
        document = parse_yaml(text, path)
    except PdksError as error:
        problems.append(str(error))
        return
    data = document.data or {"rules": None}
    key = "retired" if isinstance(data, dict) and "retired" in data else "rules"
    listed: Any = (data.get(key, "") if isinstance(data, dict) else "") or ([] if key in data else "")
    if not isinstance(listed, list) or not all(isinstance(rule, dict) for rule in listed):
        problems.append(f"{path}:1: it should hold `rules:` with a list of mappings.")
        return
    yield from ((f"{path}:{document.line_of((key, number))}", rule) for number, rule in enumerate(listed))


def _problems(rule: Data, is_retired: bool, exists: Callable[[str], bool]) -> Iterator[str]:
    if not isinstance(rule.get("id"), str | int) or not str(rule["id"]).strip():
        yield "it needs an id"
    if is_retired:
        return
    if not isinstance(rule.get("description"), str) or not rule["description"].strip():
        yield "it needs a description"
    scope, check = rule.get("scope") or [], rule.get("check")
    if not isinstance(scope, str | list) or not all(isinstance(glob, str) and glob for glob in scope):
        yield "its scope should be a list of globs"
    if check is not None and rule.get("deterministic") is not True:
        yield "a check needs `deterministic: true`"
    if check is not None and (not isinstance(check, str) or os.path.isabs(check) or not exists(check)):
        yield f"its check, {check}, should be the path of a file from the root"
