"""Word the answers of `pdks habits` for a person."""

import shlex
from collections.abc import Iterator

from pdks_core.text import counted, one_line
from pdks_covenant.habits import thresholds
from polydeukes.habits.records import Json
from polydeukes.tables import columns


def audit(answer: Json) -> Iterator[str]:
    for project in answer["projects"]:
        sizes = ", ".join(counted(project[f"{it}s"], it) for it in ("session", "run", "call"))
        yield f"{one_line(project['project'])}: {sizes}"
        for subject in project["subjects"]:
            yield from _subject(subject)
        yield ""
        yield from (line for rule in project["adopted"] for line in _upkeep(rule["rule"], rule))
        if project["subjects"] and not project["hasVerifications"]:
            few = f"Fewer than {thresholds.FEWEST_VERIFICATIONS} verifications were recognised"
            yield f"{few}. If this project has one, name it with --correct COMMAND."
        worth = [shlex.quote(subject["step"]) for subject in project["subjects"] if subject["proposable"]]
        yield from (f"Worth proposing: pdks habits propose {step}" for step in worth)
        if not worth:
            yield "Nothing to propose: " + _why_nothing(project)
        yield from (*project["notes"], "")


def _why_nothing(project: Json) -> str:
    if not project["sessions"]:
        return (
            "no journal is about this project. See the others with --all, or name a folder with --journals."
        )
    if all(subject["underFloor"] for subject in project["subjects"]):
        return f"no consequential step occurs {thresholds.FEWEST_INSTANCES} times."
    return "this history supports no rule."


def _subject(subject: Json) -> Iterator[str]:
    short = f", and {subject['inShortRuns']} in runs too short to count" if subject["inShortRuns"] else ""
    floor = f", under the floor of {thresholds.FEWEST_INSTANCES}" if subject["underFloor"] else ""
    yield f"\n{subject['step']}: {counted(subject['instances'], 'time')}{floor}{short}"
    rows = [
        ["", rule["name"], f"{rule['holds']} of {rule['of']}", rule["provenance"], _remark(rule)]
        for rule in subject["rules"]
    ]
    yield from [columns(rows)] if rows else []


def _remark(rule: Json) -> str:
    broken, stops = rule["wouldBlock"], len(rule["stops"])
    stopped = f"would have stopped {broken}" if stops else f"broken {counted(broken, 'time')}"
    if stops > broken:
        stopped += f", {counted(stops, 'call')} in all"
    in_run = rule.get("runSupport", {"holds": rule["holds"]})["holds"]
    within = f"{in_run} within the same run" if in_run != rule["holds"] else ""
    return "; ".join(filter(None, (stopped if broken or stops else "", within)))


def shown(answer: Json) -> Iterator[str]:
    marks = {True: "holds", False: "breaks", None: "not counted"}
    for record in answer["records"]:
        stopped = ", stopped" if record.get("stopped") else ""
        mark = f" · {marks[record['holds']]}{stopped}" if "holds" in record else ""
        run = "" if record["run"] is None else f" · run {record['run']}"
        yield f"{record['at']} · {one_line(record['id'])}{run}{mark}"
        yield f"  {record['command']} ({record['outcome']})"
        yield from [f"  after: {', '.join(record['before'])}"] if record["before"] else []
    yield f"{counted(len(answer['records']), 'record')} behind {answer['figure']}."


def replay(answer: Json) -> Iterator[str]:
    rows, keys = answer["projects"], ("holds", "of", "provenance", "wouldBlock", "blockedThenClean")
    head = ["holds", "of", "verdict", "would block", "blocked then clean", "project"]
    table = [
        [
            *(str(row[key]) for key in keys),
            one_line(row["project"]) + (" (under the floor)" if row["underFloor"] else ""),
        ]
        for row in rows
    ]
    kept = sum(row["provenance"] == "own" for row in rows)
    yield from (
        answer["rule"],
        columns([head, *table]),
        "",
        f"Kept in {kept} of {counted(len(rows), 'project')}.",
    )
    if not answer["enforceable"]:
        yield "It can be judged only when a run has ended, so no hook enforces it."
    for row in rows:
        if (more := len(row["stops"]) - row["wouldBlock"]) > 0:
            calls = f"{counted(more, 'more call')} in {one_line(row['project'])}"
            yield f"The gate would also stop {calls}: in runs too short to count, or again in one run."
        yield from _upkeep(answer["rule"], row) if "live" in row else ()
        yield from row["notes"]


def _upkeep(name: str, state: Json) -> Iterator[str]:
    since, live = state["since"], state["live"]
    span = f"since {state['minedAt'][:10]}" if state.get("minedAt") else "lately"
    yield f"{name} held {since['holds']} of {since['of']} times {span}: {state['freshness']}."
    if state["oftenOverridden"]:
        yield f"It is often overridden: let through {live['witnessed']} times, blocked {live['blocked']}."
    if state["oftenOverridden"] or state["freshness"] == "stale":
        yield "To retire it, remove it from the config."


def proposal(answer: Json) -> Iterator[str]:
    workflow = answer["workflow"]
    if workflow is None:
        yield f"Nothing to propose: {answer['why']}"
        return
    yield f"{workflow['id']}: {' → '.join(step['do'] for step in workflow['steps'])}"
    yield columns([["", rule["rule"], f"{rule['holds']} of {rule['of']}"] for rule in workflow["rules"]])
    yield f"Admitted: all {answer['paths']} paths keep these rules. The proposal is in {answer['file']}"
