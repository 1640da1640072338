"""Warn of what is valid in a config, but probably not what its author meant."""

import re
from collections.abc import Iterator, Sequence

from pdks_core.sections import Problem, nearest
from pdks_covenant.declarations import reading
from pdks_covenant.declarations.compiling import normal_entry
from pdks_covenant.declarations.reading import Data
from pdks_covenant.declarations.settings import CovenantSettings, RuleSettings
from pdks_covenant.declarations.short_forms import spell_out
from pdks_covenant.declarations.soundness import written
from pdks_covenant.gates.config.expansion import placed_gates
from pdks_covenant.gates.config.patterns import first_choices

_ABSENT_WHEN = {
    "pre": ("a file is created or renamed", "empty"),
    "post": ("a file is deleted or renamed", "empty"),
    "state": ("a file is created, deleted or renamed", "pass"),
    "transcript": ("the input has no session", "pass"),
    "sidecar": ("the host sends no sidecar", "pass"),
}
_ODD_IN_PATTERNS = {
    "\b": "holds a backspace, which is what \\b means between double quotes. Use single quotes.",
    r"(?<!\\)\\[AZ]": "has \\A or \\Z, which are plain letters in JavaScript. Use ^ or $.",
    r"(?<!\\)\\[pP]\{": "has \\p{...}, which is plain text in JavaScript without the u flag.",
    r"\[\[:\w+:\]": "has a POSIX class, which JavaScript lacks. Use \\w, \\d, \\s or a range.",
}


def warnings(settings: CovenantSettings, paths: Sequence[str]) -> Iterator[Problem]:
    """Yield the warnings for these settings. `paths` are the project's files."""
    for index, written_path in enumerate(settings.protected_paths):
        entry = normal_entry(written_path)
        if not entry.strip("./"):
            yield ("protectedPaths", index), "This protects nothing. To protect everything, write `**`."
        elif deeper := next((path for path in paths if f"/{entry}/" in f"{path}/"), None):
            fix = f"To protect it at any depth, write `**/{entry}`."
            yield (
                ("protectedPaths", index),
                f"Entries are anchored at the root, so {deeper} is not protected. {fix}",
            )
    yield from _of_gates(settings, paths)
    for name, index, rule in settings.entries:
        if not rule.draft:
            yield from (((name, index), warning) for warning in _of_entry(rule))


def _of_gates(settings: CovenantSettings, paths: Sequence[str]) -> Iterator[Problem]:
    for index, glob in enumerate(settings.guardrails.protected_files):
        yield from ((("guardrails", "protected_files", index), it) for it in _of_protected_file(glob, paths))
    for gate in placed_gates(settings):
        if {"&&", "||", "|", ";", ">", "2>&1"} & set(gate.entry["action"].get("run", {}).get("command", ())):
            yield gate.at, "A run has no shell, so its operators are arguments. Write `[sh, -c, '...']`."
        if any(
            re.search(r" (\||&&|\|\|) ", pattern) for pattern in gate.entry.get("when", {}).get("command", ())
        ):
            yield gate.at, "A pattern meets one command at a time, so it cannot span `|` or `&&`."


def _of_protected_file(glob: str, paths: Sequence[str]) -> Iterator[str]:
    before, choices, after = first_choices(glob)
    if any(choice != choice.strip() for choice in choices):
        yield "A space in braces is part of the name. Write `{a,b}`."
    for each in [before + choice + after for choice in choices] or [glob]:
        folder = each.strip("/")
        if each.endswith("/") or any(path.startswith(f"{folder}/") for path in paths):
            yield f"A folder's name covers no file. Write `{folder}/**`."


def _of_entry(entry: RuleSettings) -> Iterator[str]:
    declaration = written(entry) if entry.declare else spell_out(entry)
    yield from _of_supply(declaration)
    for key in (entry.require_precedent.model_extra or ()) if entry.require_precedent else ():
        near = nearest(key, ["command", "tool", "subagent"], "keys")
        yield f"No host gives `{key}` evidence, so the rule is always skipped. {near}"
    steps = reading.steps(reading.pipelines(declaration))
    scope = declaration.get("scope", {})
    patterns = [
        *(step["re"] for step in steps if "re" in step),
        *scope.get("include", ()),
        *scope.get("exclude", ()),
    ]
    for pattern in dict.fromkeys(patterns):
        yield from (f"{pattern!r} {why}" for odd, why in _ODD_IN_PATTERNS.items() if re.search(odd, pattern))
    for glob in (*(entry.within or ()), *(entry.outside or ()), *(entry.immutable or ())):
        if glob.endswith("/") or (glob.startswith("*.") and "/" not in glob):
            better, meaning = (
                (f"{glob}**", "no file") if glob.endswith("/") else (f"**/{glob}", "only the root")
            )
            yield f"`{glob}` matches {meaning}. Did you mean `{better}`?"


def _of_supply(declaration: Data) -> Iterator[str]:
    scope = declaration.get("scope", {}).get("source")
    read = dict.fromkeys(
        step["of"] for step in reading.steps(declaration["extract"]) if step["op"] == "source"
    )
    for name in read:
        absent = _ABSENT_WHEN.get(reading.kind_of(name, declaration))
        if absent and name != scope and name not in declaration.get("supply", {}):
            when, policy = absent
            fix = f"Add `supply: {{{name}: {policy}}}`."
            yield f"It reads `{name}` with no supply, so it blocks whenever {when}. {fix}"
