"""Make calls of the changed functions from their declared types, for what no test calls."""

from collections.abc import Iterator

from pdks_core.languages import text_of
from pdks_verify.differential.script import Realism, Script
from pdks_verify.languages.javascript.differential.change import ScriptChange
from pdks_verify.languages.javascript.differential.changed_functions import ChangedFunction
from pdks_verify.languages.javascript.differential.declared_types import DeclaredTypes, Signature
from pdks_verify.languages.javascript.differential.invention import Inventor
from pdks_verify.languages.javascript.differential.steps import ImportedName
from pdks_verify.languages.javascript.differential.syntax import NAME, ancestors

_CALLS_EACH = 12


def typed_calls(
    change: ScriptChange, function: ChangedFunction, types: DeclaredTypes, inventor: Inventor
) -> Iterator[Script]:
    """Yield calls of an exported function, or of a public method on a new object of an exported class."""
    path, (name, *method) = function.new.path, function.symbol.symbol.split(".")
    statement = next((it for it in ancestors(function.new.node) if it.type == "export_statement"), None)
    modifiers = {text_of(it) for it in function.new.node.children if it.end_byte - it.start_byte < 10}
    is_hidden = (
        len(method) > 1
        or modifiers & {"private", "protected", "get", "set"}
        or any(it[0] in "_#" for it in (name, *method))
    )
    if statement is None or is_hidden or not NAME.fullmatch(name) or name == "default":
        return
    exported = "default" if any(it.type == "default" for it in statement.children) else name
    if function.symbol.is_new or not change.modules.is_public(path, exported):
        return
    imported = change.shared_imports.of(ImportedName(name, exported, change.source_for(path)), path).step
    is_class = function.new.node.type == "method_definition"
    for _ in range(_CALLS_EACH):
        own = _arguments(types.signatures(name) or [Signature(())], inventor)
        call = (
            name
            if method and (not is_class or "static" in modifiers)
            else own and f"{'new ' * is_class}{name}{own}"
        )
        if call and method and method != ["constructor"]:
            given = _arguments(types.signatures(method[0]), inventor)
            call = given and f"{call}.{method[0]}{given}"
        if call:
            yield Script((imported, call), Realism.ALIKE)


def _arguments(signatures: list[Signature], inventor: Inventor) -> str | None:
    if not signatures:
        return None
    signature = inventor.random.choice(signatures)
    unions = [*signature.parameters, *[signature.rest or ()] * inventor.random.randint(0, 2)]
    values = [inventor.of_type(it) for it in unions]
    while values and (
        values[-1] == "undefined" or (values[-1] is None and len(values) > len(signature.parameters))
    ):
        values.pop()
    return f"({', '.join(map(str, values))})" if all(values) else None
