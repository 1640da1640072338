"""The config's `habits`: what counts as what here, and the workflows that were adopted."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pdks_core.sections import ConfigSection
from pdks_core.yaml12 import Location
from pdks_covenant.fields import Text, Words
from pdks_covenant.gates.config.settings import Count
from pdks_covenant.habits import thresholds
from pdks_covenant.habits.command_kinds import CommandKinds
from pdks_covenant.habits.rules import SHAPES, MinedRule


def _has_a_shape(name: str) -> str:
    if MinedRule.parse(name) is None:
        raise ValueError(f"It should be one of: {', '.join(SHAPES.values())}.")
    return name


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"It is not a regular expression: {error}.") from None
    return pattern


def milliseconds(time: str) -> float:
    moment = datetime.fromisoformat(time)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000


def _is_a_time(time: str) -> str:
    try:
        milliseconds(time)
    except ValueError:
        raise ValueError("It should be a time such as 2026-01-31T12:00:00Z.") from None
    return time


class HabitStep(ConfigSection):
    """One step of an adopted workflow."""

    do: Words
    then: Words | None = None
    on_failure: Words = "blocked"


class HabitRule(ConfigSection):
    """One rule of an adopted workflow, which the history kept `holds` times out of `of`."""

    rule: Annotated[Words, AfterValidator(_has_a_shape)]
    enforce: Literal["advise", "block"] = "advise"
    holds: Count | None = None
    of: Count | None = None


class HabitWorkflow(ConfigSection):
    """An adopted workflow: its steps and its rules."""

    id: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    mined_at: Annotated[Text, AfterValidator(_is_a_time)] | None = None
    steps: list[HabitStep]
    rules: list[HabitRule]

    def admission(self, vocabulary: CommandKinds) -> tuple[int, str]:
        """Return how many paths were walked, and why the workflow is refused if it is."""
        from pdks_covenant.habits.admission import Stage, admit

        for each in self.rules:
            if each.of and (each.holds or 0) / each.of < thresholds.OWN:
                return (
                    0,
                    f"{each.rule} held for {each.holds or 0} of {each.of}, so it is not this project's own.",
                )
        rules = filter(None, (MinedRule.parse(each.rule) for each in self.rules))
        found = admit([Stage(**step.model_dump()) for step in self.steps], list(rules), vocabulary)
        return found.paths, found.refusal


class HabitSettings(ConfigSection):
    """The config's `habits` section."""

    verify: list[Words] = []
    not_verify: list[Words] = []
    passed: list[Annotated[Text, AfterValidator(_compiles)]] = []
    failed: list[Annotated[Text, AfterValidator(_compiles)]] = []
    subjects: list[Words] = []
    workflows: list[HabitWorkflow] = []

    def vocabulary(self, *also: str) -> CommandKinds:
        return CommandKinds(self.model_dump(exclude={"workflows"}), also)

    def problems(self) -> Iterator[tuple[Location, str]]:
        for number, workflow in enumerate(self.workflows):
            if any(workflow.id == other.id for other in self.workflows[:number]):
                yield ("habits", "workflows", number, "id"), "Another workflow has this id. Choose another."
            if refusal := workflow.admission(self.vocabulary())[1]:
                yield ("habits", "workflows", number), f"The workflow is refused. {refusal}"
