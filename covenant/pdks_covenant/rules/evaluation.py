"""Evaluate one declaration on one call. Pipelines are lazy: one that no relation reaches never fails."""

from __future__ import annotations

from pdks_covenant.patterns.searcher import RunawayError, Texts
from pdks_covenant.rules.items import Items, UnjudgeableError
from pdks_covenant.rules.relations import combine, offenders, operands
from pdks_covenant.rules.steps import STEPS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pdks_covenant.rules.relations import Offender
    from pdks_covenant.rules.sources import CallSources


class SuppliedPassError(Exception):
    """A source is absent, and its policy is `pass`."""


class Evaluation:
    """One declaration being evaluated on one call's sources."""

    def __init__(self, declaration: dict[str, Any], call_sources: CallSources) -> None:
        self._declaration = declaration
        self._call_sources = call_sources
        self._results: dict[str, list[Items]] = {}

    def in_scope(self) -> bool:
        scope = self._declaration.get("scope")
        if scope is None:
            return True
        name = scope["source"]
        found = (
            self._source(name)
            if name in self._declaration["sources"]
            else self._call_sources.source(name, None)
        )
        if found is None:
            return False
        if scope["as"] not in found.in_scope:
            found.in_scope[scope["as"]] = self.scope_takes(found.texts if found.items else Texts([""]))
        return found.in_scope[scope["as"]]

    def scope_takes(self, texts: Texts) -> bool:
        scope, searcher = self._declaration["scope"], self._call_sources.run_sources.searcher
        try:
            if scope.get("include") and not searcher.any_in(scope["include"], texts):
                return False
            return not searcher.any_in(scope.get("exclude", ()), texts, scope.get("excludeIgnoreCase", False))
        except RunawayError as error:
            raise UnjudgeableError("scope", str(error)) from None

    def broken(self) -> list[tuple[dict[str, Any], list[Offender]]]:
        """Return each broken `relate` entry. A break outweighs a pass that another entry's supply grants."""
        found, passed = [], False
        for entry in self._declaration["relate"]:
            try:
                if offending := self._offenders(entry):
                    found.append((entry, offending))
            except SuppliedPassError:
                passed = True
        if passed and not found:
            raise SuppliedPassError
        return found

    def witness_holds(self) -> bool:
        try:
            return not any(map(self._offenders, self._declaration["witness"]))
        except (SuppliedPassError, UnjudgeableError):
            return False

    def _offenders(self, entry: dict[str, Any]) -> list[Offender]:
        relation = entry["relation"]
        return offenders(relation, [side for name in operands(relation) for side in self._pipeline(name)])

    def _pipeline(self, name: str) -> list[Items]:
        """Return the pipeline's result: one list of items, or two for `state`."""
        if name not in self._results:
            head, *steps = self._declaration["extract"][name]
            try:
                self._results[name] = [self._through(steps, items) for items in self._head(head)]
            except RunawayError as error:
                raise UnjudgeableError(name, str(error)) from None
            except RecursionError:
                raise UnjudgeableError(name, "the value is nested too deeply") from None
        return self._results[name]

    def _head(self, head: dict[str, Any]) -> list[Items]:
        if head["op"] != "source":
            (first,), (second,) = map(self._pipeline, operands(head))
            if not (first.lasting and second.lasting):
                return [Items(combine(head, first, second, self._call_sources.is_new))]
            key = (head["as"], second)
            if key not in first.derived:
                first.derived[key] = Items(
                    combine(head, first, second, self._call_sources.is_new), lasting=True
                )
            return [first.derived[key]]
        if head["of"] != "state":
            return [self._source(head["of"])]
        pre, post = self._call_sources.source("pre", None), self._call_sources.source("post", None)
        return [pre, post] if pre and post else [self._absent("state")]

    def _through(self, steps: list[dict[str, Any]], items: Items) -> Items:
        if len(steps) == 2 and steps[0]["op"] == "lines" and self._finds_nothing(steps[1], items):
            return Items([], lasting=items.lasting)
        for step in steps:
            known = items.derived.get(step["as"])
            if known is None:
                made = STEPS[step["op"]](items, step, self._call_sources.run_sources)
                known = items.derived[step["as"]] = Items(made, lasting=items.lasting)
            items = known
        return items

    def _finds_nothing(self, step: dict[str, Any], items: Items) -> bool:
        """Return whether the step is sure to match nothing, so that the files need not be cut into lines."""
        if step["op"] not in ("keyByPattern", "matches", "allMatches") or step.get("not"):
            return False
        return self._call_sources.run_sources.searcher.pattern(step["re"], step.get("i", False)).cannot_be_in(
            items.texts
        )

    def _source(self, name: str) -> Items:
        return self._call_sources.source(name, self._declaration["sources"].get(name)) or self._absent(name)

    def _absent(self, name: str) -> Items:
        policy = self._declaration["supply"].get(name)
        if policy == "empty":
            return Items([])
        if policy == "pass":
            raise SuppliedPassError
        raise UnjudgeableError(name, f"the world carries no source named '{name}'")
