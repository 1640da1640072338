"""Walk every path of a workflow, and refuse it if one breaks a rule or cannot end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pdks_covenant.habits import thresholds
from pdks_covenant.habits.command_kinds import CommandKinds
from pdks_covenant.habits.rules import MinedRule
from pdks_covenant.habits.runs import HistoryEntry, HistoryRun, parts_of

DONE, BLOCKED = "done", "blocked"
Path = tuple[tuple[str, bool], ...]
"""Each step, and whether it succeeded."""


@dataclass(frozen=True)
class Stage:
    """One step of a workflow, and where it goes on success and on failure."""

    do: str
    then: str | None = None
    on_failure: str = BLOCKED


@dataclass(frozen=True)
class Admission:
    """How many paths of a workflow were walked, and why it is refused if it is."""

    paths: int
    refusal: str = ""


class _RefusedError(Exception):
    pass


def admit(stages: Sequence[Stage], rules: Sequence[MinedRule], vocabulary: CommandKinds) -> Admission:
    try:
        _require_well_formed(stages, rules, vocabulary)
        following = [*(stage.do for stage in stages[1:]), DONE]
        edges = {
            it.do: (it.then or usual, it.on_failure) for it, usual in zip(stages, following, strict=True)
        }
        paths = list(_walk(edges, stages[0].do, ()))
        for path, end in paths:
            for rule in (rule for rule in rules if _breaks(rule, _as_run(path, vocabulary))):
                raise _RefusedError(f"This path breaks {rule.name}: {_shown(path, end)}.")
        _require_a_way_through(paths, rules, vocabulary)
    except _RefusedError as refusal:
        return Admission(0, str(refusal))
    return Admission(len(paths))


def _require_well_formed(
    stages: Sequence[Stage], rules: Sequence[MinedRule], vocabulary: CommandKinds
) -> None:
    names = [stage.do for stage in stages]
    if not rules or not stages:
        raise _RefusedError("It has no rule or no step, so there is nothing to check.")
    for stage in stages:
        if names.count(stage.do) > 1 or stage.do in (DONE, BLOCKED):
            raise _RefusedError(f"`{stage.do}` names more than one place in it.")
        if len(parts_of(stage.do, vocabulary)) != 1:
            raise _RefusedError(f"`{stage.do}` is not one command that a hook can recognise.")
        for target in {stage.then, stage.on_failure} - {None, DONE, BLOCKED, *names}:
            raise _RefusedError(
                f"`{stage.do}` leads to `{target}`, which is not a step, {DONE} or {BLOCKED}."
            )


def _walk(edges: dict[str, tuple[str, str]], place: str, path: Path) -> Iterator[tuple[Path, str]]:
    if place in (DONE, BLOCKED):
        yield path, place
        return
    if any(place == name for name, _ in path):
        raise _RefusedError(f"This path can go round for ever: {_shown(path, place)}.")
    if len(path) >= thresholds.DEEPEST_PATH:
        raise _RefusedError(f"This path is too long to check: {_shown(path, place)}.")
    for target, succeeds in zip(edges[place], (True, False), strict=True):
        yield from _walk(edges, target, (*path, (place, succeeds)))


def _as_run(path: Path, vocabulary: CommandKinds) -> HistoryRun:
    run = HistoryRun("", vocabulary)
    for name, succeeds in path:
        run.calls.append(HistoryEntry(0, tool="Bash", line=name))
        run.calls[-1].exit = 0 if succeeds else 1
    return run


def _breaks(rule: MinedRule, run: HistoryRun) -> bool:
    if rule.is_enforceable:
        return any(rule.stops(run))
    return any(map(rule.is_about, run.steps)) and sum(map(rule.is_guard, run.steps)) != 1


def _require_a_way_through(
    paths: list[tuple[Path, str]], rules: Sequence[MinedRule], vocabulary: CommandKinds
) -> None:
    """Refuse a workflow that never reaches the guarded step: it keeps every rule, and is of no use."""
    path, end = paths[0]
    if end != DONE:
        raise _RefusedError(f"It can never finish, though every step succeeds: {_shown(path, end)}.")
    reached = {step.part.slug for step in _as_run(path, vocabulary).steps}
    for rule in (rule for rule in rules if rule.subject not in reached):
        raise _RefusedError(f"It ends without {rule.subject}, which {rule.name} guards: {_shown(path, end)}.")


def _shown(path: Path, end: str) -> str:
    return " → ".join([*(f"{name} {'succeeds' if succeeds else 'fails'}" for name, succeeds in path), end])
