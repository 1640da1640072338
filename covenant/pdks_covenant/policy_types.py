"""The shape of a compiled policy, which is plain JSON data.

Import this under `TYPE_CHECKING` wherever a hook runs: `typing` is too slow to load there.
"""

from typing import Any, Literal, NotRequired, TypedDict


class RuleData(TypedDict):
    """One discipline, with any short form spelled out as a declaration."""

    id: str
    form: str
    why: str
    enforce: str
    surfaces: list[str]
    reads: list[str]
    axes: list[str]
    needs: list[str]
    witness_needs_person: bool
    declaration: dict[str, Any]


class ProtectedEntry(TypedDict):
    """One protected path or glob."""

    entry: str
    surfaces: list[str]
    pattern: NotRequired[str]
    """A glob's regex."""
    only_pattern: NotRequired[bool]
    """The entry is matched by its pattern alone, and not also as a literal path."""
    start: NotRequired[str]
    """The folder that holds every match of the pattern."""
    depth: NotRequired[int | None]
    """How many levels below the root a match can lie. None means any number."""
    is_config: NotRequired[bool]
    unlisted: NotRequired[bool]
    """It is built in, so lists of the project's protected paths leave it out."""
    unwatched: NotRequired[bool]
    """It is not compared before and after a tool call."""


class WitnessData(TypedDict):
    """The token with which a person overrides a block, and how long an override lasts."""

    token: str
    ttlMinutes: float


class GateCondition(TypedDict):
    """One key of a gate's `when` or `unless`."""

    name: str
    value: Any
    """Globs are compiled to regexes. For `not` and `any`, it is a list of conditions."""
    scope: list[str]
    """The regexes of the files that the condition measures or waits for."""
    contains: NotRequired[str | None]
    must_decide: NotRequired[bool]
    """Only a command that decides the line's exit status counts."""


class GateData(TypedDict):
    """One gate or guardrail."""

    id: str
    """A hash of its content, by which records refer to it."""
    label: str
    is_protection: bool
    scope: list[str]
    when: list[GateCondition]
    """The cheapest to evaluate comes first."""
    unless: list[GateCondition]
    verb: str
    action: dict[str, Any]
    """The verb's arguments, as they were written."""


class GatesData(TypedDict):
    """All gates, and what lets a hook tell cheaply that none of them applies."""

    events: dict[str, list[GateData]]
    """The name of a git hook's event starts with `git:`."""
    edited_paths: str
    """A regex that a path must match for any `pre_edit` gate to apply."""
    command_starts: list[str]
    git_actions: list[str]
    shared_branches: list[str]
    reviews: list[list[Any]]
    """Pairs of a kind of subagent that some gate waits for, and the scope of its review."""
    requirements: list[str]
    vars: dict[str, str]
    weights: list[list[Any]]
    """Pairs of a path's regex and its weight in the risk score."""
    rules_folder: str
    rule_runners: list[list[Any]]
    """Pairs of a check's regex and the command that runs it."""
    retries: int


class HabitRuleData(TypedDict):
    """One adopted habit, which the history kept `holds` times out of `of`."""

    rule: str
    enforce: Literal["advise", "block"]
    holds: int | None
    of: int | None


class HabitsData(TypedDict):
    """The config's `habits`, with the rules of all its workflows in one list."""

    verify: list[str]
    not_verify: list[str]
    passed: list[str]
    failed: list[str]
    subjects: list[str]
    rules: list[HabitRuleData]


class ShapeData(TypedDict):
    """One form of command that a pack's rule is about. `packs.format.CommandShape` explains the keys."""

    run: list[str]
    options: NotRequired[list[str]]
    without: NotRequired[list[str]]
    operands: NotRequired[list[str]]
    config: NotRequired[list[str]]
    valued: NotRequired[list[str]]


class PackRuleData(TypedDict):
    """One rule of a pack. `packs.format.PackRule` explains the keys."""

    id: str
    action: str
    would: str
    instead: str
    check: str | None
    on: list[str]
    commands: list[ShapeData]
    programs: dict[str, list[str]]
    """Those that `commands` names, git with its subcommand, each with words of which a line must hold one."""
    prefixes: list[str]
    """For a name that has a `*`: what comes before it."""
    hints: list[str]
    """Pieces of lower-case text. If there are any, a step must hold one for the rule to apply."""


class PacksData(TypedDict):
    """The rules of all packs that are on, and the lists of names that their checks read."""

    rules: list[PackRuleData]
    lists: dict[str, list[str]]
    files: list[str]
    """The project's own packs, as paths from its root."""


class PolicyData(TypedDict):
    """Everything that a hook needs of the config."""

    rules: list[RuleData]
    gates: GatesData
    habits: HabitsData
    drafts: list[str]
    protected: list[ProtectedEntry]
    witness: WitnessData | None
    log_path: str | None
    git_posture: str | None
    packs: NotRequired[PacksData]
    tells_lessons: NotRequired[bool]
    """Whether an agent is told a file's lessons when it first edits it. The assembler adds this."""
