"""Tell whether the present steps lie inside a known workflow, or lead to one. When in doubt, say nothing."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from pdks_covenant.habits import thresholds
from pdks_covenant.habits.runs import FAILED, NOT_RUN, HistoryRun, HistoryStep

_BOOKKEEPING = frozenset(("Bash", "TodoWrite", "TaskCreate", "TaskUpdate", "ToolSearch"))
_ONLY_LOOKS = _BOOKKEEPING | {
    *("git status", "git diff", "git log", "git show", "git branch", "git rev-parse", "git tag --list"),
    *("Read", "Grep", "Glob"),
}
_ANY_VERIFICATION = "a verification"


@dataclass(frozen=True)
class Workflow:
    """A known workflow, as the kinds of its steps."""

    name: str
    kinds: tuple[str, ...]
    verifications: frozenset[str] = frozenset()


@dataclass(frozen=True)
class WorkflowMatch:
    """Where the present steps stand in a workflow, and how often earlier runs went on from there."""

    workflow: Workflow
    position: int
    """How many of its steps are done."""
    went_on: int
    of: int
    """The earlier runs that stood here, of which `went_on` reached the last step."""
    is_lead_in: bool = False
    """The latest steps are not the workflow's first ones, but what usually comes before its last."""

    @property
    def next(self) -> str:
        return self.workflow.kinds[self.position]

    @property
    def is_sure(self) -> bool:
        """Return whether enough earlier runs went on from here.

        Few runs must agree the more, so this adds two that went on and two that did not.
        """
        floor = thresholds.SURE_OF_A_LEAD_IN if self.is_lead_in else thresholds.OWN
        return self.of >= thresholds.FEWEST_INSTANCES and (self.went_on + 2) / (self.of + 4) >= floor


def recognise(
    steps: Sequence[HistoryStep],
    workflows: Collection[Workflow],
    earlier: Sequence[HistoryRun],
    *,
    has_verified: bool,
) -> list[WorkflowMatch]:
    """Return the workflows that the steps match. More than one is ambiguous.

    `has_verified` says that a verification passed in an earlier run of the session.
    """
    likely = list(_inside(steps, workflows, earlier))
    likely = likely or list(_leading_to(steps, workflows, earlier, has_verified=has_verified))
    widest = [match for match in likely if all(_leads_into(other, match) for other in likely)]
    return widest[:1] or likely


def _inside(
    steps: Sequence[HistoryStep], workflows: Iterable[Workflow], earlier: Sequence[HistoryRun]
) -> Iterator[WorkflowMatch]:
    """Yield the workflows that the steps have begun. With no earlier runs, the steps alone decide."""
    for workflow in workflows:
        if position := _position(_kinds(steps, workflow), workflow):
            trails = (_kinds(run.steps, workflow) for run in earlier)
            sequels = list(_sequels(list(workflow.kinds[:position]), trails))
            match = WorkflowMatch(
                workflow, position, sum(workflow.kinds[-1] in it for it in sequels), len(sequels)
            )
            if match.is_sure or match.of == match.went_on:
                yield match


def _leading_to(
    steps: Sequence[HistoryStep],
    workflows: Iterable[Workflow],
    earlier: Sequence[HistoryRun],
    *,
    has_verified: bool,
) -> Iterator[WorkflowMatch]:
    """Yield the workflows that usually follow these steps.

    Agents often give a whole workflow as one line, so only the steps before it can announce it.
    """
    lead_in = _commands(steps)[-thresholds.FEWEST_STEPS_TO_RECOGNISE :]
    if len(lead_in) < thresholds.FEWEST_STEPS_TO_RECOGNISE or "" in lead_in:
        return
    sequels = list(_sequels(lead_in, (_commands(run.steps) for run in earlier)))
    has_verified = has_verified or any(step.is_a_pass for step in steps)
    for workflow in workflows:
        position = _steps_done(steps, workflow, has_verified=has_verified)
        went_on = sum(workflow.kinds[-1] in it for it in sequels)
        if (match := WorkflowMatch(workflow, position, went_on, len(sequels), is_lead_in=True)).is_sure:
            yield match


def _kinds(steps: Sequence[HistoryStep], workflow: Workflow) -> list[str]:
    """Return the kinds of the steps, for lining up.

    A failed step matches nothing, and a repeat adds nothing.
    """
    kinds = ("" if step.outcome == FAILED else step.part.kind for step in steps if step.outcome != NOT_RUN)
    return _without_repeats(kind for kind in kinds if kind not in _ONLY_LOOKS or kind in workflow.kinds)


def _commands(steps: Sequence[HistoryStep]) -> list[str]:
    """Return the commands that the steps ran.

    Looking counts here, as `git status` and `git diff` announce a commit. Another tool breaks the sequence.
    """
    ran = (step for step in steps if step.outcome != NOT_RUN and step.part.kind not in _BOOKKEEPING)
    return _without_repeats(map(_command, ran))


def _command(step: HistoryStep) -> str:
    if step.outcome == FAILED or not step.part.is_command:
        return ""
    return _ANY_VERIFICATION if step.part.verifies else step.part.kind


def _without_repeats(kinds: Iterable[str]) -> list[str]:
    return [kind for kind, _ in groupby(kinds)]


def _position(kinds: list[str], workflow: Workflow) -> int:
    lengths = range(len(workflow.kinds) - 1, thresholds.FEWEST_STEPS_TO_RECOGNISE - 1, -1)
    return next((length for length in lengths if tuple(kinds[-length:]) == workflow.kinds[:length]), 0)


def _steps_done(steps: Sequence[HistoryStep], workflow: Workflow, *, has_verified: bool) -> int:
    """Count the steps done since the workflow last ended.

    As for the gate, any passed verification will do.
    """
    ran = (step for step in reversed(steps) if step.outcome not in (FAILED, NOT_RUN))
    done = set(takewhile(workflow.kinds[-1].__ne__, (step.part.kind for step in ran)))
    done = done | workflow.verifications if has_verified else done - workflow.verifications
    return len(list(takewhile(done.__contains__, workflow.kinds[:-1])))


def _sequels(start: list[str], trails: Iterable[list[str]]) -> Iterator[list[str]]:
    """Yield, for each run that took these steps, what came after the first time."""
    for kinds in trails:
        places = (at for at in range(len(kinds)) if kinds[at : at + len(start)] == start)
        if (first := next(places, None)) is not None:
            yield kinds[first + len(start) :]


def _leads_into(one: WorkflowMatch, other: WorkflowMatch) -> bool:
    return one.next == other.next and one.workflow.kinds[-1] in other.workflow.kinds
