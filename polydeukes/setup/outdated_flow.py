"""Recognise the entries that an earlier `pdks init --flow` wrote, as long as nobody has edited them."""

import re
from typing import Any

_PATTERNS = {
    "The git hooks are there to be run. Mend what they report.": (
        *("git commit --no-verify*", "git commit -n*", "git push*--no-verify*"),
        *("git commit *' --no-verify*", 'git commit *" --no-verify*'),
    ),
    "A forced push can destroy others' work. A person has to run it.": (
        *("git push*--force*", "git push* -f", "git push* -f *"),
    ),
}
_FORBIDDEN = [{"pattern": each, "reason": reason} for reason, some in _PATTERNS.items() for each in some]
_TESTS = r"(\.?venv/bin/)?python3? -m (unittest|pytest -q)|npm test|go test \./\.\.\.|cargo test --quiet"
_FORMATTER = r"((\.?venv/bin/)?ruff format|npx --no-install prettier --write|gofmt -w) \{path\}"
_FORMATTED = (["*.py"], ["*.go"], ["*.js", "*.jsx", "*.mjs", "*.cjs", "*.ts", "*.tsx"])
_AT_COMMIT = [
    {"id": name, "unless": {"verified": True}, "action": action}
    for name, action in {
        "verify": {"run": {"command": "pdks verify", "message": "Verify does not attest this change."}},
        "verified-commit": {"block": "Only content that verify has attested may be committed."},
    }.items()
]


def is_outdated(place: tuple[str, ...], entry: Any) -> bool:
    if place == ("guardrails", "forbidden_commands"):
        return entry in _FORBIDDEN
    if place == ("guardrails", "run_on_stop"):
        return _runs(entry, _TESTS, changed="**", message="The tests fail. Fix that before you stop.")
    if place == ("guardrails", "format_on_edit"):
        return any(_runs(entry, _FORMATTER, path=files) for files in _FORMATTED)
    return place == ("on", "pre_commit") and entry in _AT_COMMIT


def _runs(entry: dict[str, Any], pattern: str, **rest: object) -> bool:
    command = entry["run"]
    is_the_command = isinstance(command, list) and re.fullmatch(pattern, " ".join(command)) is not None
    return is_the_command and entry == {"run": command, **rest}
