"""Find the faults that a well-shaped config can still have."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from pdks_core.sections import Problem, nearest
from pdks_core.yaml12 import Location
from pdks_covenant.declarations import reading
from pdks_covenant.declarations.mechanisms import FIXED_SOURCES, MECHANISMS, SHADOWABLE
from pdks_covenant.declarations.reading import HEADS, Data
from pdks_covenant.declarations.settings import CovenantSettings, RuleSettings
from pdks_covenant.rules.relations import operands
from pdks_covenant.rulings import BUILT_IN

_SCOPES = ("target.path", "pre", "post", "command", "commands")


def problems(settings: CovenantSettings) -> Iterator[Problem]:
    seen: dict[str, str] = {}
    for name, index, entry in settings.entries:
        if entry.id in seen or entry.id in BUILT_IN:
            owner = seen.get(entry.id, "a built-in covenant")
            yield (name, index, "id"), f"The id is already that of {owner}. Choose another."
        seen.setdefault(entry.id, f"{name}[{index}]")
        if misplaced := _placement(name, entry):
            yield (name, index), misplaced
        if entry.declare:
            for at, problem in _of_declaration(written(entry)):
                yield (name, index, "declare", *at), problem


def written(entry: RuleSettings) -> Data:
    assert entry.declare is not None
    return entry.declare.model_dump(by_alias=True, exclude_unset=True)


def _placement(name: str, entry: RuleSettings) -> str | None:
    if not entry.declare:
        return None if name == "disciplines" else f"is a `{entry.form}` entry: it belongs in disciplines"
    channels = reading.channels(written(entry))
    if "changes" in channels and len(channels) > 1:
        return f"reads {', '.join(channels)}: no surface has them all, so split the entry"
    homes = ["changeSetDisciplines", "disciplines"] if "changes" in channels else ["sessionDisciplines"]
    homes = homes if channels else ["disciplines"]
    read = ", ".join(channels) or "nothing that only one surface has"
    return None if name in homes else f"reads {read}: it belongs in {homes[0]}"


def _of_declaration(declaration: Data) -> Iterator[Problem]:
    yield from _of_sources(declaration)
    witness = declaration.get("witness", {"relate": []})
    for name in witness.get("extract", {}).keys() & declaration["extract"].keys():
        yield ("witness", "extract", name), "The body has a pipeline of this name. Choose another."
    seen = set()
    blocks: tuple[tuple[Location, Data, Data], ...] = (
        ((), declaration, declaration["extract"]),
        (("witness",), witness, reading.pipelines(declaration)),
    )
    for at, block, visible in blocks:
        for name, pipeline in block.get("extract", {}).items():
            for number, problem in _of_pipeline(pipeline, visible, declaration):
                yield (*at, "extract", name, number), problem
        for number, entry in enumerate(block["relate"]):
            if entry["id"] in seen:
                yield (*at, "relate", number, "id"), "Another relate entry has this id. Choose another."
            seen.add(entry["id"])
            yield from (
                ((*at, "relate", number, "relation"), it) for it in _of_operands(entry["relation"], visible)
            )
    yield from _of_cycles(declaration)
    yield from ((("mechanism",), problem) for problem in _of_mechanism(declaration))


def _source_names(declaration: Data) -> list[str]:
    return list(dict.fromkeys([*FIXED_SOURCES, *declaration.get("sources", {})]))


def _of_sources(declaration: Data) -> Iterator[Problem]:
    bindings, known = declaration.get("sources", {}), _source_names(declaration)
    for name in bindings:
        if name in FIXED_SOURCES and name not in SHADOWABLE:
            yield ("sources", name), "This is the name of a fixed source. Choose another."
    for name, policy in declaration.get("supply", {}).items():
        if name not in known:
            yield ("supply", name), f"There is no source `{name}`. {nearest(name, known, 'sources')}"
        elif (name, policy) == ("state", "empty"):
            yield ("supply", name), "`state` is a pair, which cannot be empty. Use `pass`."
    source = declaration.get("scope", {}).get("source", _SCOPES[0])
    if not ("file" in bindings[source] if source in bindings else source in _SCOPES):
        texts = [*_SCOPES, *(name for name, binding in bindings.items() if "file" in binding)]
        yield ("scope", "source"), f"`{source}` cannot be a scope. {nearest(source, texts, 'choices')}"


def _of_pipeline(pipeline: list[Data], visible: Data, declaration: Data) -> Iterator[tuple[int, str]]:
    head, known = pipeline[0], _source_names(declaration)
    if head["op"] not in HEADS:
        yield 0, f"A pipeline starts with one of {', '.join(HEADS)}."
    elif head["op"] != "source":
        yield from ((0, problem) for problem in _of_operands(head, visible))
    elif head["of"] not in known:
        yield 0, f"There is no source `{head['of']}`. {nearest(head['of'], known, 'sources')}"
    for number, step in enumerate(pipeline[1:], 1):
        if step["op"] in HEADS:
            yield number, f"`{step['op']}` can only start a pipeline. Give it one of its own."


def _of_operands(step: Data, visible: Data) -> Iterator[str]:
    names = operands(step)
    if len(set(names)) < len(names):
        yield f"`{step['op']}` needs two different pipelines."
    for name in dict.fromkeys(names):
        if name not in visible:
            yield f"There is no pipeline `{name}` here. {nearest(name, list(visible), 'pipelines')}"
        elif (visible[name][0] == {"op": "source", "of": "state"}) != (step["op"] == "unchanged"):
            yield f"`{name}` does not fit: `unchanged`, and nothing else, takes a pipeline from `state`."


def _of_cycles(declaration: Data) -> Iterator[Problem]:
    heads = {name: pipeline[0] for name, pipeline in reading.pipelines(declaration).items()}
    try:
        TopologicalSorter(
            {name: operands(head) for name, head in heads.items() if head["op"] in HEADS[1:]}
        ).prepare()
    except CycleError as error:
        yield ("extract", error.args[1][0]), f"The pipelines form a cycle: {' -> '.join(error.args[1])}."


def _of_mechanism(declaration: Data) -> Iterator[str]:
    name = declaration["mechanism"]
    mechanism, fix = MECHANISMS[name], "`custom` allows anything."
    for what, used, allowed in (
        ("axis", reading.axes(declaration), mechanism.axes.split()),
        (
            "relation",
            [entry["relation"]["op"] for entry in declaration["relate"]],
            mechanism.relations.split(),
        ),
    ):
        if stray := [each for each in used if each not in allowed]:
            yield f"`{name}` does not allow the {what} {stray[0]}, only {', '.join(allowed)}. {fix}"
    if mechanism.scopes and declaration.get("scope", {}).get("source") not in mechanism.scopes:
        yield f"`{name}` needs `scope: {{source: {mechanism.scopes[0]}}}`."
    if mechanism.needs_witness and "witness" not in declaration:
        yield f"`{name}` needs a witness block. {fix}"
