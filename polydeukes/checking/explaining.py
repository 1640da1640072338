"""List the rules that apply to tool calls, commits and branches, for `pdks explain`."""

from collections.abc import Iterator

from pdks_core.text import some_of
from pdks_covenant.calls import CHANGE_SET, SESSION
from pdks_covenant.packs.compiling import rule_ids
from pdks_covenant.policy import Policy, Rule
from pdks_covenant.rulings import SELF_MOD, SHELL_MOD, SHELL_UNJUDGEABLE, TRANSCRIPT_MOD
from polydeukes.checking.gate_descriptions import explain_gates
from polydeukes.config.loading import Loaded

Row = tuple[str, str, str]
_SURFACES = {
    SESSION: ("call IR (one call, stdin)", "sessionDisciplines", " · meta: block"),
    CHANGE_SET: ("--diff (change set, stdin)", "changeSetDisciplines", ""),
}


def explain(loaded: Loaded) -> Iterator[str]:
    yield f"pdks explain — {loaded.source.name}"
    judged = [name for name, _, entry in loaded.config.entries if not entry.draft]
    for surface, (title, own_list, meta) in _SURFACES.items():
        rows = list(_rows(loaded.policy, surface))
        kinds = [kind for kind, _, _ in rows]
        counts = " · ".join(f"{kind} {kinds.count(kind)}" for kind in ("declare", "skip", "meta", "draft"))
        lists = " · ".join(f"{name} {judged.count(name)}" for name in ("disciplines", own_list))
        yield f"\ninput: {title} · {lists} · disciplines: advise unless enforce: block{meta}"
        yield f"  registrations {len(kinds) - kinds.count('draft')} · {counts}"
        width = max(len(label) for _, label, _ in rows)
        yield from (f"  {kind:<8} {label:<{width}} {text}" for kind, label, text in rows)
    yield from _explain_packs(loaded)
    yield from explain_gates(loaded.config)
    for workflow in loaded.config.habits.workflows:
        yield f"\ninput: agent hooks · workflow {workflow.id} · {' → '.join(it.do for it in workflow.steps)}"
        for each in workflow.rules:
            level = "not enforced" if each.rule.startswith("exactly-one-") else f"enforce: {each.enforce}"
            held = f" · held {each.holds} of {each.of}" if each.of else ""
            yield f"  habit    {each.rule} · {level}{held}"


def _explain_packs(loaded: Loaded) -> Iterator[str]:
    for entry, pack in loaded.packs.items():
        rules = rule_ids(pack)
        yield f"\ninput: agent hooks · pack {entry} · rules {len(rules)}"
        width = max(map(len, rules), default=0)
        for name, rule in rules.items():
            action = loaded.config.guardrails.pack_rules.get(name, rule.action)
            about = some_of(list(dict.fromkeys([*rule.on, *(run for it in rule.commands for run in it.run)])))
            yield f"  {action:<8} {name:<{width}} {about} · would {rule.would}"


def _rows(policy: Policy, surface: str) -> Iterator[Row]:
    paths = [each for each in policy.protected if surface in each["surfaces"] and not each.get("unlisted")]
    for label in (SELF_MOD, SHELL_MOD) if surface == SESSION else (SELF_MOD,):
        yield "meta", label, f"paths {len(paths)} (includes the config file itself)"
    if surface == SESSION:
        yield "meta", TRANSCRIPT_MOD, "content predicate · conditional: session.evidencePath"
    for rule in policy.rules:
        if surface in rule.surfaces:
            unseen = _unseen(rule, surface)
            yield ("skip", rule.id, unseen) if unseen else ("declare", rule.id, _describe(rule))
    if surface == SESSION:
        yield "skip", SHELL_UNJUDGEABLE, "a shell command whose write target this layer cannot determine"
    yield from (("draft", name, "unpromoted — no judgment") for name in policy.drafts)


def _unseen(rule: Rule, surface: str) -> str | None:
    if "unknown" in rule.needs:
        return "no host gives the evidence that it asks for"
    if surface == SESSION:
        return "one call does not show the whole change set" if "changes" in rule.needs else None
    return "a change set has no session" if "transcript" in rule.reads else None


def _describe(rule: Rule) -> str:
    declaration = rule.declaration
    scope = declaration.get("scope", {})
    kinds = [next(kind for kind in binding if kind != "from") for binding in declaration["sources"].values()]
    bound = ", ".join(f"{kind} {kinds.count(kind)}" for kind in dict.fromkeys(kinds))
    parts = (
        declaration["mechanism"] if rule.data["form"] == "declare" else rule.data["form"],
        ", ".join(rule.data["axes"]),
        ", ".join(f"{entry['relation']['op']} {entry['id']}" for entry in declaration["relate"]),
        f"scope {scope.get('source', 'every world')}",
        *(f"{key} {len(scope.get(key, ()))}" for key in ("include", "exclude")),
        f"sources {len(kinds)}" + (f" ({bound})" if bound else ""),
        f"valve {'✓' if 'witness' in declaration else '—'}",
        f"why {'✓' if rule.why else '—'}",
        f"enforce: {rule.data['enforce']}",
    )
    return " · ".join(parts)
