"""Write a difference down as a test that passes on base, in the manner of one of the project's own."""

import json
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import indent

from pdks_core.git.objects import Tree
from pdks_verify.claims import ProofFile
from pdks_verify.differential.difference import Difference, DifferenceKind
from pdks_verify.differential.parts import Relation
from pdks_verify.languages.javascript.differential.steps import ScriptStep, read_step, read_steps
from pdks_verify.languages.javascript.launches import launch_for
from pdks_verify.languages.javascript.packages import TEST_NAME, imported_framework

_ASSERT = {
    True: 'import assert from "node:assert/strict"',
    False: 'const assert = require("node:assert/strict")',
}
_OPERANDS = ("call_expression", "member_expression", "subscript_expression", "identifier", "new_expression")


def subject_of(difference: Difference) -> str:
    """Return the facet that differs, as code."""
    source = difference.after.variable or difference.pair.script.steps[difference.index]
    step = read_step(source)
    if step is None or not step.is_expression or difference.facet == "§":
        return source
    subject = difference.facet.replace("§", source if "(§)" in difference.facet else _operand(source))
    return subject[1:-1] if difference.facet == "(await §)" else subject


@dataclass(frozen=True)
class ProofStyle:
    """How the test at `model`, which the project may lack, is named and written."""

    model: str
    framework: str
    uses_import: bool
    imports_framework: bool

    @classmethod
    def of(cls, model: str, tree: Tree, checks: Sequence[str] = (), *, is_module: bool) -> "ProofStyle":
        text, framework = tree.text(model) or "", launch_for(model, tree, checks).setup.framework
        uses_import = bool(re.search(r"^import\b", text, re.MULTILINE)) if text else is_module
        is_imported = framework in ("vitest", "node:test") or (
            framework == "jest" and bool(imported_framework(text))
        )
        return cls(model, framework, uses_import or framework == "vitest", is_imported)

    def path_for(self, symbol: str, number: int) -> str:
        ending = TEST_NAME.search(self.model)
        name = "-".join(re.findall(r"[A-Za-z\d]+", symbol)) or "code"
        suffix = ending[0] if ending else posixpath.splitext(self.model)[1]
        start = "test-" * posixpath.basename(self.model).startswith("test-")
        return posixpath.join(posixpath.dirname(self.model), f"{start}{name}-as-before{number or ''}{suffix}")

    def write(self, difference: Difference, symbol: str, path: str) -> ProofFile:
        steps = read_steps(difference.pair.script.steps[: difference.index])
        check = self._check(difference, subject_of(difference))
        body = "\n".join([*(_statement(it.source) for it in steps if not it.module), check])
        test = "it" if self.framework == "mocha" else "test"
        imports = [_ASSERT[self.uses_import]] if re.search(r"^(await )?assert\.", check) else []
        if difference.kind is DifferenceKind.HANG:
            imports.append(self._taking("runInNewContext", "node:vm"))
        if self.imports_framework:
            source = "@jest/globals" if self.framework == "jest" else self.framework
            imports.append(self._taking("expect, test" if check.startswith("expect") else "test", source))
        imports += [_relative(it, path) for it in steps if it.module]
        # Types are gone from the steps, and a runner may check them.
        header = ["// @ts-nocheck"] * bool(re.search(r"\.[cm]?tsx?$", path)) + [f"{it};" for it in imports]
        function = "async ()" if re.search(r"\bawait\b", body) else "()"
        inside = body if "`" in body else indent(body, "  ")
        code = f"{test}({json.dumps(f'{symbol} behaves as before')}, {function} => {{\n{inside}\n}});\n"
        return ProofFile(path=path, content="\n".join([*header, "", code]))

    def _taking(self, names: str, source: str) -> str:
        return (
            f'import {{ {names} }} from "{source}"'
            if self.uses_import
            else f'const {{ {names} }} = require("{source}")'
        )

    def _check(self, difference: Difference, subject: str) -> str:
        error, is_async = difference.before.error, re.search(r"\bawait\b", subject)
        if difference.kind is DifferenceKind.HANG:
            run = f"try {{ {subject}; }} catch {{}}" if error else f"{subject};"
            method = f"{'async ' * bool(is_async)}run() {{ {run} }}"
            return f'runInNewContext("run()", {{ {method} }}, {{ timeout: 1000 }});'
        if error:
            is_named = difference.kind is DifferenceKind.OTHER_ERROR and error.family
            which = f", {{ name: {json.dumps(error.name)} }}" if is_named else ""
            start = "await assert.rejects(async " if is_async else "assert.throws("
            return f"{start}() => {{ {subject}; }}{which});"
        if difference.kind is not DifferenceKind.VALUE:
            return f"// This must not throw.\n{_statement(subject)}"
        part, has_expect = difference.part, self.framework in ("vitest", "jest")
        subject = _operand(subject) + "".join(f"[{it}]" for it in part.path) if part.path else subject
        if part.relation is not Relation.EQUALS:
            holds = part.relation is Relation.HOLDS
            if has_expect:
                return f"expect({subject}).{'' if holds else 'not.'}toContain({part.literal});"
            return f"assert.ok({'' if holds else '!'}{_operand(subject)}.includes({part.literal}));"
        is_primitive = not re.match(r"[\[{/]|new |\w+\.from", part.literal)
        if has_expect:
            return f"expect({subject}).{'toBe' if is_primitive else 'toEqual'}({part.literal});"
        return f"assert.{'equal' if is_primitive else 'deepEqual'}({subject}, {part.literal});"


def _operand(code: str) -> str:
    step = read_step(code)
    return (
        code if step and step.is_expression and step.node.named_children[0].type in _OPERANDS else f"({code})"
    )


def _statement(source: str) -> str:
    return (
        source
        if re.match(r"(async function|function|class|for|if|while|try)\b.*\}$", source, re.DOTALL)
        else f"{source};"
    )


def _relative(step: ScriptStep, path: str) -> str:
    if not (step.module and step.module.startswith(".")):
        return step.source
    source = posixpath.relpath(step.module, posixpath.dirname(path) or ".")
    source = (
        f"{source}/"
        if re.fullmatch(r"[./]+", source)
        else source
        if source.startswith("../")
        else f"./{source}"
    )
    return step.source.replace(json.dumps(step.module), json.dumps(source))
