"""Spell out each short form as a declaration."""

from pdks_covenant.declarations.reading import Data
from pdks_covenant.declarations.settings import Evidence, RuleSettings
from pdks_covenant.patterns.globs import whole_path

_ONE_KEY = [{"op": "first"}, {"op": "keyByPattern", "re": "^()"}]
_SUCCEEDED = {"op": "filter", "when": [{"field": "succeeded", "eq": True}]}


def spell_out(entry: RuleSettings) -> Data:
    if entry.forbid:
        return _banning("added-only", "adds {value}", entry, _added(entry.forbid.added, entry))
    if entry.immutable:
        found = [_source("target.kind"), {"op": "matches", "re": "^create$", "not": True}]
        return _banning("self-absolution-ban", "cannot {value} an immutable file", entry, {"found": found})
    if entry.require_precedent:
        return _precedent(entry, entry.require_precedent)
    assert entry.forbid_command is not None
    return {
        **_banning("forbidden-command", "runs {value}", entry, _commands(**dict(entry.forbid_command))),
        "scope": {"source": "command"},
    }


def _source(name: str) -> Data:
    return {"op": "source", "of": name}


def _banning(mechanism: str, message: str, entry: RuleSettings, extract: Data) -> Data:
    include, exclude = entry.within or entry.immutable or (), entry.outside or ()
    return {
        "mechanism": mechanism,
        "scope": {
            "source": "target.path",
            "include": list(map(whole_path, include)),
            "exclude": list(map(whole_path, exclude)),
        },
        "supply": {"pre": "empty", "post": "empty", "session": "pass"},
        "extract": extract,
        "relate": [{"id": entry.form, "relation": {"op": "empty", "of": "found"}, "message": message}],
    }


def _added(pattern: str, entry: RuleSettings) -> Data:
    steps: list[Data] = [{"op": "without", "parts": entry.ignore}] if entry.ignore else []
    steps.append({"op": "allMatches", "re": pattern, "whole": True})
    return {
        "old": [_source("pre"), *steps],
        "new": [_source("post"), *steps],
        "found": [{"op": "onlyIn", "of": "new", "notIn": "old", "count": True}],
    }


def _commands(text: str | None, runs: str | None) -> Data:
    if runs:
        return {"found": [_source("commands"), {"op": "items"}, _starting_with(runs), {"op": "first"}]}
    return {
        "whole": [_source("command")],
        "lines": [_source("command"), {"op": "allMatches", "re": r"[^\r\n]+"}],
        "found": [{"op": "union", "of": ["lines", "whole"]}, {"op": "matches", "re": text}, {"op": "first"}],
    }


def _starting_with(pattern: str) -> Data:
    return {"op": "matches", "re": f"^(?:{pattern})"}


def _precedent(entry: RuleSettings, wanted: Evidence) -> Data:
    uses: Data = {"op": "toolUses"}
    if wanted.command:
        what, steps = (
            f"run a command that matches /{wanted.command}/",
            [{"op": "commands"}, _starting_with(wanted.command)],
        )
    elif wanted.tool:
        what, steps = (
            f"use a tool that matches /{wanted.tool}/",
            [{"op": "field", "name": "name"}, {"op": "matches", "re": wanted.tool}],
        )
    else:
        what, steps, uses["subagentType"] = f"run the subagent {wanted.subagent}", [], wanted.subagent
    extract = _added(entry.when, entry) if entry.when else {"found": [_source("target.path")]}
    extract["found"] += _ONE_KEY
    extract["evidence"] = [_source("session"), uses, _SUCCEEDED, *steps, *_ONE_KEY]
    relation = {"op": "implies", "of": "found", "requires": "evidence"}
    return {
        **_banning("custom", "", entry, extract),
        "sources": {"session": {"transcript": True}},
        "relate": [{"id": entry.form, "relation": relation, "message": f"first {what}, successfully"}],
    }
