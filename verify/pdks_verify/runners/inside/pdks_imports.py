"""Try the imports that look broken. A failure for any other reason is no answer."""

from __future__ import annotations

from importlib import import_module
from importlib.util import resolve_name
from typing import Any

from pdks_questions import answer_each


def try_import(question: dict[str, Any]) -> dict[str, Any]:
    module_name, name = resolve_name(question["module"], question["package"]), question["name"]
    try:
        module = import_module(module_name)
        if name not in ("", "*") and not hasattr(module, name):
            import_module(f"{module_name}.{name}")
    except ModuleNotFoundError as error:
        if not f"{module_name}.{name}.".startswith(f"{error.name}."):
            raise
        return {"result": "missing"}
    return {"result": "works"}


if __name__ == "__main__":
    answer_each(try_import)
