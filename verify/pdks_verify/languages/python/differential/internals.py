"""What a refactor may alter without going back on its word, though it has no underscore."""

import re
from functools import cached_property

from pdks_verify.differential.difference import Difference
from pdks_verify.file_kinds import is_prose, is_test
from pdks_verify.languages.python.analysis.modules import Definition, bound_by, last_name
from pdks_verify.languages.python.analysis.targets import Targets
from pdks_verify.languages.python.differential.catalogue import Catalogue
from pdks_verify.languages.python.differential.steps import read_steps

_ATTRIBUTE = re.compile(r"§\)*\.(\w+)$")
_MOST_FILES_READ = 600


class Internals:
    """Tells the project's helpers from the code that its users call."""

    def __init__(self, targets: Targets, catalogue: Catalogue) -> None:
        self._targets, self._catalogue = targets, catalogue

    def doubt(self, difference: Difference) -> str:
        steps = read_steps(difference.pair.script.steps)
        called = {last_name(call) for step in steps for call in step.calls}
        if helpers := sorted(called & self._reworked_helpers):
            return f"{helpers[0]} looks like a helper, whose callers were changed with it"
        attribute = _ATTRIBUTE.search(difference.facet)
        if attribute and not self._is_declared(attribute[1]) and not self._is_written_about(attribute[1]):
            return f"no test, document or declaration names the attribute {attribute[1]}"
        return "it shows only in a repr" if difference.facet.startswith("repr(") else ""

    @cached_property
    def _reworked_helpers(self) -> set[str]:
        wanted = {(it.path, it.symbol) for it in self._targets.all if not it.cause}
        everything = (each for module in self._targets.library for each in module.definitions)
        changed = [each for each in everything if (each.module.path, each.qualified) in wanted]
        return {
            name
            for each in changed
            for name in [each.owner if each.name == "__init__" else each.name]
            if any(name in other.mentions for other in changed if other is not each)
            and not (self._is_exported(each) or self._is_written_about(name))
        }

    def _is_exported(self, definition: Definition) -> bool:
        module, name = definition.module, definition.name
        is_listed = re.search(rf"^__all__[^\])]*['\"]{name}['\"]", module.text, re.MULTILINE)
        is_passed_on = self._catalogue.reference(module, name) not in ("", f"{module.name}.{name}")
        return not definition.owner and bool(is_listed or is_passed_on)

    def _is_declared(self, attribute: str) -> bool:
        members = (node for _, owner in self._catalogue.classes.values() for node in owner.body)
        return any(attribute in bound_by(node) for node in members)

    def _is_written_about(self, name: str) -> bool:
        """Return whether a test or a document that the change left alone names it."""
        snapshot, word = self._targets.snapshot, re.compile(rf"\b{re.escape(name)}\b")
        paths = [it for it in snapshot.head.entries if is_prose(it) or (is_test(it) and it.endswith(".py"))]
        untouched = (path for path in paths[:_MOST_FILES_READ] if not snapshot.change_at(path))
        return any(word.search(snapshot.head.text(path) or "") for path in untouched)
