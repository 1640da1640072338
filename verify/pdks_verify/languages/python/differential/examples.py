"""Doctests, in docstrings and in the manual: scripts, and promises about their results."""

import ast
import doctest
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from pdks_core.text import squash
from pdks_verify.claims import Quote
from pdks_verify.file_kinds import is_prose
from pdks_verify.languages.python.analysis.modules import Function, Module, bound_by, parse, top_level
from pdks_verify.languages.python.analysis.targets import Targets
from pdks_verify.languages.python.differential.catalogue import Catalogue
from pdks_verify.languages.python.differential.flattening import flatten
from pdks_verify.languages.python.differential.steps import read_steps

_MOST_DOCUMENTS = 40


@dataclass(frozen=True)
class DoctestExample:
    """A doctest as steps, with the results that it promises."""

    path: str
    steps: list[str]
    promises: dict[str, tuple[str, Quote]]
    """By step: the result that is shown, and the passage that shows it."""
    is_own: bool


def examples_of(targets: Targets, catalogue: Catalogue) -> Iterator[DoctestExample]:
    snapshot = targets.snapshot
    names = {part for each in targets.entries for part in (each.owner, each.name) if part}
    for module in (module for module in targets.library if ">>>" in module.text):
        documented = (
            node for node in ast.walk(module.node) if isinstance(node, Function | ast.ClassDef | ast.Module)
        )
        for text in map(ast.get_docstring, documented):
            if text and ">>>" in text and any(name in text for name in names):
                yield _example(
                    module.path, text, snapshot.base.text(snapshot.base_path(module.path)), module, catalogue
                )
    documents = [path for path in snapshot.head.entries if is_prose(path) and "change" not in path.lower()]
    for path in sorted(documents, key=len)[:_MOST_DOCUMENTS]:
        text = snapshot.head.text(path) or ""
        if ">>>" in text and any(name in text for name in names):
            yield _example(path, text.replace("```", "\n"), snapshot.base.text(path), None, catalogue)


def _example(
    path: str, text: str, before: str | None, module: Module | None, catalogue: Catalogue
) -> DoctestExample:
    steps: list[str] = []
    promises, is_own, old = {}, False, squash(before or "")
    with suppress(ValueError):
        for example in doctest.DocTestParser().get_examples(text):
            parsed = parse(example.source)
            steps += flatten(parsed.body if parsed else [])
            quote = ">>> " + example.source.strip().replace("\n", "\n... ") + "\n" + example.want
            is_own |= squash(quote) not in old and "\\" not in quote
            if steps and example.want and doctest.SKIP not in example.options:
                promises[steps[-1]] = (example.want.strip(), Quote(path=path, quote=quote))
    if module:
        defined = {name for node in top_level(module.node.body) for name in bound_by(node)}
        used = sorted({name for step in read_steps(steps) for name in step.uses} & defined)
        homes = ((catalogue.reference(module, name).rpartition(".")[0], name) for name in used)
        steps[:0] = [f"from {home} import {name}" for home, name in homes if home]
    return DoctestExample(path, steps, promises, is_own)
