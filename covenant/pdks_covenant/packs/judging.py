"""Apply the packs' rules to one step."""

from __future__ import annotations

from itertools import islice

from pdks_core.errors import PdksError
from pdks_core.text import for_terminal
from pdks_covenant.packs.checks import check_named
from pdks_covenant.packs.relevance import may_start_another, rules_for_line
from pdks_covenant.packs.scene import Scene
from pdks_covenant.packs.steps import step_of
from pdks_covenant.rulings import ADVISED, ASKED, BLOCKED, PACK, PASSED, Ruling, Violation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.packs.scene import Surroundings
    from pdks_covenant.packs.steps import Step
    from pdks_covenant.policy_types import PackRuleData, PacksData
    from pdks_covenant.shell.findings import Analysis

_OUTCOMES = {"block": BLOCKED, "ask": ASKED, "advise": ADVISED}
_LONGEST_COMMAND = 120
_MOST_INNER_LINES = 200


def judge_line(packs: PacksData, around: Surroundings, analysis: Analysis) -> list[Ruling]:
    scenes = [Scene(around, packs["lists"])]
    scenes[0].analysis = analysis
    if analysis.unread or any(map(may_start_another, analysis.commands)):
        from pdks_covenant.packs.inner_lines import inner_lines
        from pdks_covenant.shell.analysis import analyse

        for line, cwd in islice(inner_lines(scenes[0]), _MOST_INNER_LINES):
            scenes.append(Scene(around, packs["lists"]))
            scenes[-1].analysis = analyse(line, cwd, {"HOME": scenes[0].home})
    found: dict[str, Ruling] = {}
    for scene in scenes:
        for ruling in judge_scene(rules_for_line(packs["rules"], scene.analysis), scene):
            if ruling.label not in found or found[ruling.label].outcome == PASSED:
                found[ruling.label] = ruling
    return list(found.values())


def judge_scene(rules: list[PackRuleData], scene: Scene) -> list[Ruling]:
    """Return a ruling for each rule that had something to look at."""
    return list(filter(None, (_ruling(rule, scene) for rule in rules)))


def _ruling(rule: PackRuleData, scene: Scene) -> Ruling | None:
    passed = None
    for step in _steps(rule, scene):
        subject = _subject(scene, step)
        try:
            loss = check_named(rule["check"])(scene, step) if rule["check"] else None
        except (PdksError, OSError) as error:
            loss = f"what it would affect cannot be told, since {str(error).splitlines()[0].rstrip('.')}"
        if loss != "":
            return _refusal(rule, step, subject, loss)
        passed = passed or Ruling(PASSED, rule["id"], subject)
    return passed


def _steps(rule: PackRuleData, scene: Scene) -> Iterator[Step | None]:
    """Yield each command that fits the rule; and None for the step as a whole, if the rule has `on`."""
    if rule["on"]:
        yield None
    commands = (command for command in scene.analysis.commands if command.is_reached)
    yield from filter(None, (step_of(command, rule["commands"]) for command in commands))


def _subject(scene: Scene, step: Step | None) -> str:
    """Return what the log and an override call the step. It has no operand, which could be a password."""
    if step:
        return " ".join(step.command.words[: 2 if step.command.words[0] == "git" else 1])
    paths = [*scene.reads, *(edit.path for edit in scene.edits)]
    return scene.shown(paths[0]) if paths else "-"


def _refusal(rule: PackRuleData, step: Step | None, subject: str, loss: str | None) -> Ruling:
    written = " ".join(step.command.written.split()) if step else ""
    who = f"`{written}`" if 0 < len(written) <= _LONGEST_COMMAND else f"`{subject}`" if step else "this step"
    said = for_terminal(f"{who} would {rule['would']}" + (f": {loss}" if loss else "")).replace("\n", "\\n")
    violation = Violation(said, None)
    violation.relation, violation.key, violation.value = PACK, rule["check"] or "", loss or rule["would"]
    headline = f"rule '{rule['id']}': {said}. {rule['instead']}"
    return Ruling(_OUTCOMES[rule["action"]], rule["id"], subject, headline, [violation])
