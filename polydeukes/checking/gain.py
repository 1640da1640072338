"""Count from the log what each rule has caught."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from pdks_core.telemetry import OUTCOMES, LogRow
from pdks_covenant.policy import Policy
from pdks_covenant.rulings import ADVISED, ASKED, BLOCKED, BUILT_IN, PASSED, WITNESSED

_FIRED = (BLOCKED, ASKED, ADVISED, WITNESSED)


def gain(newest_first: Iterable[LogRow], policy: Policy | None) -> dict[str, Any]:
    levels = {rule.id: rule.data["enforce"] for rule in policy.rules} if policy else {}
    gates = [gate for each in policy.gates["events"].values() for gate in each] if policy else []
    levels |= {gate["label"]: "gate" for gate in gates if gate["verb"] in ("block", "ask", "run")}
    in_packs = {rule["id"]: rule["action"] for rule in policy.packs["rules"]} if policy else {}
    levels |= in_packs
    counts = {name: Counter[str]() for name in levels if name not in in_packs}
    last: dict[str, str] = {}
    since = None
    for row in newest_first:
        counts.setdefault(row.label, Counter())[row.outcome] += 1
        since = row.at
        if row.outcome in _FIRED:
            last.setdefault(row.label, row.at)
    rules = [
        {
            "rule": name,
            "enforce": levels.get(name)
            or ("built in" if name in BUILT_IN else "gate" if "[" in name else "retired"),
            **{outcome: found[outcome] for outcome in OUTCOMES},
            "lastFired": last.get(name),
        }
        for name, found in sorted(
            counts.items(), key=lambda item: (-sum(map(item[1].__getitem__, _FIRED)), item[0])
        )
    ]
    # What such a gate lets through leaves no row, so the log cannot tell that nothing came before it.
    unlogged = {gate["label"] for gate in gates if gate["verb"] in ("block", "ask")}
    # A pack's rule is there for a rare step, so its silence is no reason to take it out.
    silent = [name for name in levels if name not in last and name not in in_packs]
    return {
        "schema": 1,
        "since": since,
        "rules": rules,
        "neverFired": silent,
        "neverJudged": [name for name in silent if not counts[name][PASSED] and name not in unlogged],
    }
